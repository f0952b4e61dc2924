// nvcc reads this with _OPENMP on both sides.
#if defined(_OPENMP) || !defined(__NVCC__)
#include <omp.h>
#endif
#include <algorithm>
#include <complex>

int threads() {
  int count = 0;
#pragma omp parallel reduction(max : count)
  count = omp_get_num_threads();
  return count;
}

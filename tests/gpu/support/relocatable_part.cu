__device__ int table_elsewhere[8];
__device__ void store_elsewhere(int *p, int i) { p[i] = 1; }

struct Range {
  long first, end;
};
__device__ int sum_elsewhere(Range range, const int *p) {
  int sum = 0;
  for (long i = range.first; i < range.end; ++i) sum += p[i];
  return sum;
}

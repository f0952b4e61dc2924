// The other file of relocatable.cu.
__device__ double series(double x, const double *terms, int count) {
  double total = 0;
  for (int k = 0; k < count; ++k) total = total * x + terms[k];
  return total;
}

// Another shared library with its own static cudart.
static __global__ void mark_in_second(int *p, int i) { p[i] = 7; }

void launch_in_library(int *p, int i) { mark_in_second<<<1, 1>>>(p, i); }

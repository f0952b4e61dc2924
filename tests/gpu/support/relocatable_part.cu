__device__ int table_elsewhere[8];
__device__ void store_elsewhere(int *p, int i) { p[i] = 1; }

extern "C" __global__ void step(int *p, int i) { p[i] = 1; }

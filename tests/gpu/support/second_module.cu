// Its site lies where the first module's did.
extern "C" __global__ void step(int *p, int i) { p[i] = 2; }

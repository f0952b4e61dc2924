// Code that GCC's flags would change, if they reached the device.
enum Small { ONE };

__global__ void calculate(float *f, int *i, char *c) {
  f[0] = f[1] + f[2] - f[2] + 0.0f;
  f[3] = f[4] / 3.0f + fdividef(f[5], f[6]) + f[7] * 0.1;
  i[0] = isnan(f[8]) + c[0] + sizeof(Small) + (i[1] + 1 > i[1]);
}

// Two files in one: the program, and with -DLIBRARY the function that it calls.
int sign(int number);

#ifdef LIBRARY
__global__ void fill(int *out) { *out = 1; }

int sign(int number) {
  if (number < 0) {
    fill<<<1, 1>>>(nullptr);
    return -1;
  }
  return number > 0;
}
#else
int main() { return sign(0) + sign(0); }
#endif

// What the generated kernels are written in. They are compiled twice: for the GPU with the plugin, and
// as plain C in which every access asks the oracle.
#pragma once

typedef struct {
  int *p;
  int k;
  int member[4];
  int z;
} Options;

#define PARAMETERS                                                                                           \
  int *a, short *b, const int *picks, int *const *rows, int n, int m, unsigned u, long w, Options s,         \
      long *result

enum { OBJECT_A, OBJECT_B, OBJECT_PICKS, OBJECT_ROWS, OBJECT_P, OBJECT_ROW, OBJECT_DYNAMIC, BUFFERS };
enum { TILE = 24, OWN = 8, THREADS = 12 };

#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) >= (y) ? (x) : (y))

#ifdef __CUDA__

#define KERNEL(name) extern "C" __attribute__((global)) void name(PARAMETERS)
#define SHARED __attribute__((shared))
#define REGISTER(name) ((unsigned)__nvvm_read_ptx_sreg_##name())
extern SHARED int dynamic[];

template <class T> __attribute__((device)) T &element(T *start, long index) { return start[index]; }

__attribute__((device)) inline unsigned machine_lane() {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

__attribute__((device)) inline unsigned machine_field(unsigned value, unsigned start, unsigned length) {
  unsigned field = 0;
  asm("bfe.u32 %0, %1, %2, %3;" : "=r"(field) : "r"(value), "r"(start), "r"(length));
  return field;
}

#define READ(object, start, index) (start)[index]
#define READ_BY_CALL(object, start, index) element(start, index)
#define READ_WIDE(object, start, index) *(const long *)((start) + (index))
#define READ_WORD(object, element, word) *(const unsigned *)(word)
#define WRITE(object, start, index) (start)[index] = 7
#define TOUCH(array, count, index) (void)*(volatile int *)&(array)[index]
#define STEP
#define BARRIER __nvvm_bar_sync(0)

#else

#define KERNEL(name) void oracle_##name(PARAMETERS)
#define SHARED static
#define REGISTER(name) register_##name()

unsigned register_tid_x(void), register_tid_y(void), register_ctaid_x(void), register_ntid_x(void),
    register_ntid_y(void), register_nctaid_x(void);
unsigned machine_lane(void), machine_field(unsigned value, unsigned start, unsigned length);
extern int dynamic[];

// These return whether the access is legal, and note its line if not.
int oracle_allows(int line, int object, const void *start, long index, int stride, int width);
int oracle_allows_index(int line, long index, int count);
void oracle_step(void), nvvm_barrier_cta_sync_aligned_all(void);

#define ALLOWS(object, start, index, width)                                                                  \
  oracle_allows(__LINE__, object, start, index, sizeof *(start), width)
#define READ(object, start, index) (ALLOWS(object, start, index, sizeof *(start)) ? (start)[index] : 0)
#define READ_BY_CALL READ
#define READ_WIDE(object, start, index)                                                                      \
  (ALLOWS(object, start, index, sizeof(long)) ? *(const long *)((start) + (index)) : 0)
#define READ_WORD(object, element, word)                                                                     \
  (ALLOWS(object, element, 0, sizeof *(element)) ? *(const unsigned *)(word) : 0)
#define WRITE(object, start, index) (ALLOWS(object, start, index, sizeof *(start)) ? (start)[index] = 7 : 0)
#define TOUCH(array, count, index) oracle_allows_index(__LINE__, index, count)
#define STEP oracle_step();
#define BARRIER nvvm_barrier_cta_sync_aligned_all()

#endif

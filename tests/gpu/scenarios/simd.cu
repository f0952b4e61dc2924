// The SIMD intrinsics against their definitions in CUDA's Math API, lane by lane.
#include "scenario.h"

// A lane of each operand, with and without its sign.
struct Lane {
  int a, b, s, t, least, most, all;
  __device__ int saturate(int x) const { return max(least, min(most, x)); }
};

template <int Bits, bool Sums, class Rule> __device__ unsigned by_lanes(unsigned a, unsigned b, Rule rule) {
  const int all = (1 << Bits) - 1, most = all / 2;
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += Bits) {
    const int x = int(a >> shift) & all, y = int(b >> shift) & all;
    const int value = rule(Lane{x, y, x > most ? x - all - 1 : x, y > most ? y - all - 1 : y, -most - 1, most, all});
    result += Sums ? value : unsigned(value & all) << shift;
  }
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `operands` is a list.
#define AGREES(name, operands, sums, rule)                                                                             \
  if (name##2 operands != by_lanes<16, sums>(a, b, [](Lane l) { return int(rule); }) ||                                \
      name##4 operands != by_lanes<8, sums>(a, b, [](Lane l) { return int(rule); }))                                   \
  *line = __LINE__
// NOLINTEND(bugprone-macro-parentheses)
#define UNARY(name, rule) AGREES(name, (a), false, rule)
#define BINARY(name, rule) AGREES(name, (a, b), false, rule)
#define TEST(name, rule)                                                                                               \
  BINARY(__vset##name, rule);                                                                                          \
  BINARY(__vcmp##name, -(rule))

// Each pair of bytes comes in each lane, beside random ones or its own copies.
__global__ void compare(int *line) {
  const unsigned noise = (blockIdx.x * 256 + threadIdx.x + 1) * 2654435761U;
  const unsigned shift = blockIdx.y % 4 * 8, others = ~(0xffU << shift);
  const unsigned a = (blockIdx.x << shift) | ((blockIdx.y < 4 ? noise : blockIdx.y < 8 ? 0 : ~0U) & others);
  const unsigned b = (threadIdx.x << shift) | ((blockIdx.y < 4       ? noise * noise >> 3
                                                : blockIdx.y % 8 < 4 ? ~0U
                                                                     : 0) &
                                               others);
  UNARY(__vabs, abs(l.s));
  UNARY(__vabsss, l.saturate(abs(l.s)));
  UNARY(__vneg, -l.s);
  UNARY(__vnegss, l.saturate(-l.s));
  BINARY(__vadd, l.a + l.b);
  BINARY(__vsub, l.a - l.b);
  BINARY(__vaddus, min(l.a + l.b, l.all));
  BINARY(__vsubus, max(l.a - l.b, 0));
  BINARY(__vaddss, l.saturate(l.s + l.t));
  BINARY(__vsubss, l.saturate(l.s - l.t));
  BINARY(__vhaddu, (l.a + l.b) / 2);
  BINARY(__vavgu, (l.a + l.b + 1) / 2);
  BINARY(__vavgs, (l.s + l.t + (l.s + l.t >= 0)) >> 1);
  BINARY(__vmaxu, max(l.a, l.b));
  BINARY(__vmaxs, max(l.s, l.t));
  BINARY(__vminu, min(l.a, l.b));
  BINARY(__vmins, min(l.s, l.t));
  BINARY(__vabsdiffu, abs(l.a - l.b));
  BINARY(__vabsdiffs, abs(l.s - l.t));
  AGREES(__vsadu, (a, b), true, abs(l.a - l.b));
  AGREES(__vsads, (a, b), true, abs(l.s - l.t));
  TEST(eq, l.a == l.b);
  TEST(ne, l.a != l.b);
  TEST(gtu, l.a > l.b);
  TEST(geu, l.a >= l.b);
  TEST(ltu, l.a < l.b);
  TEST(leu, l.a <= l.b);
  TEST(gts, l.s > l.t);
  TEST(ges, l.s >= l.t);
  TEST(lts, l.s < l.t);
  TEST(les, l.s <= l.t);
}
SCENARIO(intrinsics_by_lanes) {
  Buffer<int> line(1);
  compare<<<dim3(256, 16), 256>>>(line);
  if (line.read()[0]) printf("wrong at line %d\n", line.read()[0]);
  REQUIRE(!line.read()[0]);
}

#include "opcodes.h"

#include "common/site.h"
#include "ir/ir.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { READS = 0, WRITES = SITE_WRITES, UPDATES = SITE_WRITES | SITE_ATOMIC };

// The first row that matches counts. An opcode's state spaces come in the order of its addresses.
static const Opcode opcodes[] = {
    {"ld", {{ROLE_TYPED, READS}}},
    {"ldu", {{ROLE_TYPED, READS}}},
    {"st.bulk", {{ROLE_COPIED, WRITES}}},
    {"st", {{ROLE_TYPED, WRITES}, {ROLE_BARRIER, UPDATES}}},
    {"atom", {{ROLE_TYPED, UPDATES}}},
    {"red", {{ROLE_TYPED, UPDATES}, {ROLE_BARRIER, UPDATES}}},
    {"multimem.ld_reduce", {{ROLE_TYPED, READS}}},
    {"multimem.st", {{ROLE_TYPED, WRITES}}},
    {"multimem.red", {{ROLE_TYPED, UPDATES}}},
    {"ldmatrix", {{ROLE_ROW, READS}}},
    {"stmatrix", {{ROLE_ROW, WRITES}}},
    {"mbarrier.test_wait", {{ROLE_BARRIER, READS}}},
    {"mbarrier.try_wait", {{ROLE_BARRIER, READS}}},
    {"mbarrier", {{ROLE_BARRIER, UPDATES}}},
    {"cp.async.mbarrier", {{ROLE_BARRIER, UPDATES}}},
    {"cp.async.ca", {{ROLE_COPIED, WRITES}, {ROLE_SOURCE, READS}}},
    {"cp.async.cg", {{ROLE_COPIED, WRITES}, {ROLE_SOURCE, READS}}},
    {"cp.async.bulk.prefetch", {{ROLE_HINT, READS}}},
    {"cp.async.bulk.tensor", {{ROLE_TILE, WRITES}, {ROLE_TILE, READS}, {ROLE_BARRIER, UPDATES}}},
    {"cp.async.bulk", {{ROLE_COPIED, WRITES}, {ROLE_COPIED, READS}, {ROLE_BARRIER, UPDATES}}},
    {"cp.reduce.async.bulk.tensor", {{ROLE_TILE, UPDATES}, {ROLE_TILE, READS}}},
    {"cp.reduce.async.bulk", {{ROLE_COPIED, UPDATES}, {ROLE_COPIED, READS}, {ROLE_BARRIER, UPDATES}}},
    {"tcgen05.commit", {{ROLE_BARRIER, UPDATES}}},
    {"tex", {{ROLE_DESCRIPTOR, READS}}},
    {"tld4", {{ROLE_DESCRIPTOR, READS}}},
    {"txq", {{ROLE_HINT, READS}}},
    {"suld", {{ROLE_DESCRIPTOR, READS}}},
    {"sust", {{ROLE_DESCRIPTOR, WRITES}}},
    {"sured", {{ROLE_DESCRIPTOR, UPDATES}}},
    {"suq", {{ROLE_HINT, READS}}},
    {"prefetch", {{ROLE_HINT, READS}}},
    {"prefetchu", {{ROLE_HINT, READS}}},
    {"applypriority", {{ROLE_HINT, READS}}},
    {"createpolicy", {{ROLE_HINT, READS}}},
    {"discard", {{ROLE_HINT, READS}}},
    {"fence", {{ROLE_HINT, READS}}},
};

const Opcode *find_opcode(PtxText opcode) {
  for (size_t i = 0; i < sizeof opcodes / sizeof *opcodes; ++i)
    if (ptx_starts_with(opcode, opcodes[i].prefix)) return &opcodes[i];
  return NULL;
}

// A type is a few letters and its bits, or `eXmY` for 8 bits, and `xN` packs several.
uint32_t width_of(PtxText opcode) {
  uint32_t lanes = 1;
  uint32_t bits = 0;
  for (const char *dot = opcode.start; dot < opcode.end; ++dot) {
    const char *digits = dot + 1 + strspn(dot + 1, "befsuv");
    if (*dot != '.' || digits == dot + 1 || !isdigit((unsigned char)*digits)) continue;
    char *end = NULL;
    uint32_t number = strtoul(digits, &end, 10);
    if (dot[1] == 'e' && *end == 'm' && strtoul(end + 1, &end, 10)) number = 8;
    if (dot[1] == 'v')
      lanes = number;
    else
      bits = *end == 'x' ? number * strtoul(end + 1, NULL, 10) : number;
  }
  return lanes * bits / 8;
}

int space_of(PtxText opcode, unsigned position) {
  static const struct {
    const char *name;
    int space;
  } spaces[] = {{"global", 0},
                {"shared", ADDRESS_SPACE_SHARED},
                {"const", ADDRESS_SPACE_CONSTANT},
                {"local", ADDRESS_SPACE_LOCAL},
                {"param", -1}};
  int first = 0;
  unsigned count = 0;
  for (const char *dot = opcode.start; dot < opcode.end; ++dot)
    for (size_t i = 0; *dot == '.' && i < sizeof spaces / sizeof *spaces; ++i) {
      if (!ptx_starts_with((PtxText){dot + 1, opcode.end}, spaces[i].name)) continue;
      if (count == position) return spaces[i].space;
      if (!count++) first = spaces[i].space;
    }
  return first; // An mbarrier lies in the space of the destination.
}

DescriptorKind descriptor_kind_of(PtxText opcode) {
  if (ptx_has(opcode, "tensor")) return DESCRIPTOR_TENSOR_MAP;
  return *opcode.start == 's' ? DESCRIPTOR_SURFACE : DESCRIPTOR_TEXTURE;
}

unsigned rows_of(PtxText opcode) {
  unsigned matrices = ptx_has(opcode, "x4") ? 4 : ptx_has(opcode, "x2") ? 2 : 1;
  return matrices * (ptx_has(opcode, "m16n16") ? 16 : 8);
}

// K always takes 32 bytes, and twice that in the B of a sparse product. Only 16-bit types can be transposed.
MatrixOperand matrix_operand(const PtxStatement *product, unsigned index) {
  enum { M = 64, N_STEP = 8, N_LIMIT = 256, K_BYTES = 32 };
  static const char shape[] = ".m64n";
  PtxText opcode = product->opcode;
  const char *found = memmem(opcode.start, opcode.end - opcode.start, shape, strlen(shape));
  unsigned long n = found ? strtoul(found + strlen(shape), NULL, 10) : 0;
  if (!n || n % N_STEP || n > N_LIMIT) return (MatrixOperand){0};
  bool is_b = index == 2;
  bool has_16_bits = ptx_has(opcode, "f16.f16") || ptx_has(opcode, "bf16.bf16");
  return (MatrixOperand){is_b ? n : M, K_BYTES << (is_b && ptx_has(opcode, "sp")),
                         has_16_bits ? product->operands[arrlen(product->operands) - 2 + is_b]
                                     : (PtxText){0}};
}

// Matrix instructions only need their warp, which the program must have brought together already.
bool may_wait_or_end(PtxText opcode) {
  static const char *const waiting[] = {"bar",
                                        "barrier",
                                        "mbarrier.test_wait",
                                        "mbarrier.try_wait",
                                        "griddepcontrol.wait",
                                        "setmaxnreg",
                                        "shfl",
                                        "vote",
                                        "match",
                                        "redux",
                                        "elect",
                                        "tcgen05.alloc",
                                        "bra",
                                        "brx",
                                        "call",
                                        "trap",
                                        "exit",
                                        "ret",
                                        "brkpt"};
  for (size_t i = 0; i < sizeof waiting / sizeof *waiting; ++i)
    if (ptx_starts_with(opcode, waiting[i])) return true;
  return false;
}

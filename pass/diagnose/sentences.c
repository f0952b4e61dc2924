#include "sentences.h"

#include "common/site.h"
#include "ir/shim.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_bytes(FILE *out, int64_t count) {
  fprintf(out, "%" PRId64 " byte%s", count, count == 1 ? "" : "s");
}

static void write_pointee(FILE *out, const Pointee *pointee) {
  char *name = pointee->name ? shim_demangle(pointee->name) : NULL;
  const char *scope = name ? strrchr(name, ':') : NULL;
  bool is_block = pointee->allocation || pointee->kind == OBJECT_HEAP_BLOCK;
  if (pointee->kind == OBJECT_DYNAMIC_SHARED)
    fputs("the dynamic shared memory", out);
  else if (name)
    fprintf(out, "'%s'", scope ? scope + 1 : name);
  else
    fputs(is_block ? "its block" : "a variable", out);
  free(name);
}

static void write_offset(FILE *out, Range offset) {
  bool is_before = offset.hi < 0;
  if (is_before || offset.lo > INT64_MIN)
    fprintf(out, " at offset %" PRId64 "%s", is_before ? offset.hi : offset.lo,
            range_is_single(offset) ? ""
            : is_before             ? " or less"
                                    : " or more");
}

static void write_fault(FILE *out, const Finding *finding) {
  const Pointee *pointee = &finding->pointee;
  switch (finding->kind) {
  case FAULT_OUT_OF_BOUNDS:
    write_offset(out, finding->offset);
    fputs(" leaves ", out);
    write_pointee(out, pointee);
    if (pointee->size == UNKNOWN_SIZE) break;
    fputs(", which has ", out);
    write_bytes(out, pointee->size);
    break;
  case FAULT_MISALIGNED:
    fputs(" in ", out);
    write_pointee(out, pointee);
    fprintf(out, " needs an offset that is a multiple of %" PRIu32 ", but misses one by %" PRId64,
            finding->alignment, finding->offset.lo & (finding->alignment - 1));
    break;
  case FAULT_USE_AFTER_SCOPE:
    fputs(" uses ", out);
    write_pointee(out, pointee);
    fputs(" after its scope has ended", out);
    break;
  case FAULT_USE_AFTER_FREE: fputs(" uses a block that was freed", out); break;
  case FAULT_DOUBLE_FREE: fputs(" frees a block that was freed before", out); break;
  case FAULT_INVALID_FREE:
    fputs(" gets a pointer", out);
    write_offset(out, finding->offset);
    fputs(" in its block, instead of the start", out);
    break;
  default:
    if (range_is_single(finding->offset))
      fprintf(out, " at address 0x%" PRIx64 ", which no object has", finding->offset.lo);
    else
      fputs(finding->kind == FAULT_NULL_POINTER ? " through a null pointer" : " through a constant address",
            out);
  }
}

static void write_witness(FILE *out, const Witness *witness) {
  const int64_t *thread = witness->thread;
  const int64_t *block = witness->block;
  if (witness->has_thread)
    fprintf(out,
            ", by thread (%" PRId64 ",%" PRId64 ",%" PRId64 ") in block (%" PRId64 ",%" PRId64 ",%" PRId64
            ")",
            thread[0], thread[1], thread[2], block[0], block[1], block[2]);
  if (witness->iteration) fprintf(out, ", in iteration %" PRId64 " of its loop", witness->iteration);
}

char *describe_finding(const Finding *finding) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (!out) abort();
  if (finding->kind == FAULT_DOUBLE_FREE || finding->kind == FAULT_INVALID_FREE) {
    fputs(finding->function, out);
  } else {
    fputs(finding->flags & SITE_WRITES ? "write" : "read", out);
    if (finding->width > 0) fputs(" of ", out), write_bytes(out, finding->width);
    if (finding->function) fprintf(out, " by %s", finding->function);
  }
  write_fault(out, finding);
  write_witness(out, &finding->witness);
  fclose(out);
  return text;
}

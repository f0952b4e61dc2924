#include "wording.h"

#include "symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

const char *space_name(Space space) {
  return (const char *const[]){"__global__", "__shared__", "__local__", "__constant__"}[space];
}

const char *direction_name(uint32_t site_flags) {
  if (site_flags & SITE_ATOMIC) return "atomic";
  return site_flags & SITE_WRITES ? "write" : "read";
}

const char *object_kind_name(ObjectKind kind) {
  static const char *const names[OBJECT_UNKNOWN + 1] = {
      [OBJECT_BLOCK] = "block",
      [OBJECT_HEAP_BLOCK] = "block of the device heap",
      [OBJECT_VARIABLE] = "variable",
      [OBJECT_MEMBER] = "member array",
      [OBJECT_DYNAMIC_SHARED] = "block of dynamic shared memory",
      [OBJECT_PARAMETER] = "parameter",
      [OBJECT_FREED_BLOCK] = "block that was freed",
      [OBJECT_FREED_HEAP_BLOCK] = "block of the device heap that was freed",
      [OBJECT_FREED_ARRAY] = "array that was freed",
      [OBJECT_RELEASED_BLOCK] = "block that was freed",
      [OBJECT_PEER_BLOCK] = "block on another GPU, without peer access",
      [OBJECT_OUT_OF_SCOPE] = "variable whose scope has ended",
  };
  return names[kind];
}

char *object_name(const Error *error) {
  if (!error->variable) return NULL;
  char *name = demangle(error->variable);
  const char *scope = strrchr(name, ':');
  if (scope) memmove(name, scope + 1, strlen(scope + 1) + 1);
  return name;
}

void write_headline(FILE *out, const Error *error) {
  switch (error->kind) {
  case FAULT_LEAK:
    fprintf(out, "Leaked %" PRIu64 " bytes at 0x%" PRIx64, error->size, error->address);
    if (error->count > 1)
      fprintf(out, " and in %" PRIu64 " more allocation%s", error->count - 1, plural(error->count - 1));
    break;
  case FAULT_INVALID_FREE:
    fprintf(out, "Malloc/Free error encountered: Invalid pointer passed to %s", error->function);
    break;
  case FAULT_DOUBLE_FREE:
    fprintf(out, "Malloc/Free error encountered: Double free by %s", error->function);
    break;
  case FAULT_API_ERROR:
    fprintf(out, "Program hit %s (error %d)", error->result_name, error->result);
    if (error->result_text) fprintf(out, " due to \"%s\"", error->result_text);
    fprintf(out, " on CUDA API call to %s", error->function);
    break;
  default:
    fprintf(out, "Invalid %s %s of size %" PRIu64 " byte%s", space_name(error->object.space),
            direction_name(error->flags), error->size, plural(error->size));
    if (error->function) fprintf(out, " by %s", error->function);
  }
}

static void write_thread(FILE *out, const Error *error) {
  Index3 thread = error->thread;
  Index3 block = error->block;
  fprintf(out, "by thread (%u,%u,%u) in block (%u,%u,%u)", thread.x, thread.y, thread.z, block.x, block.y,
          block.z);
  if (error->count > 1)
    fprintf(out, ", and %" PRIu64 " more thread%s", error->count - 1, plural(error->count - 1));
  fputc('\n', out);
}

static int64_t offset_of(const Error *error) { return (int64_t)(error->address - error->object.base); }
static bool starts_inside(const Error *error) { return (uint64_t)offset_of(error) < error->object.size; }

static void write_position(FILE *out, const Error *error) {
  uint64_t offset = offset_of(error);
  uint64_t size = error->object.size;
  char *name = object_name(error);
  if (offset_of(error) < 0)
    fprintf(out, "%" PRIu64 " byte%s before", -offset, plural(-offset));
  else if (starts_inside(error))
    fprintf(out, "%" PRIu64 " byte%s inside", offset, plural(offset));
  else
    fprintf(out, "%" PRIu64 " byte%s after", offset - size, plural(offset - size));
  fprintf(out, " %s %" PRIu64 "-byte %s", name ? "the" : "a", size, object_kind_name(error->object.kind));
  if (name) fprintf(out, " '%s'", name);
  free(name);
  uint64_t excess = error->size - (size - offset);
  if (starts_inside(error) && error->kind == FAULT_OUT_OF_BOUNDS)
    fprintf(out, ", and the access ends %" PRIu64 " byte%s after it", excess, plural(excess));
}

static void write_address(FILE *out, const Error *error) {
  ObjectKind kind = error->object.kind;
  if (object_kind_name(kind) && !error->object.base)
    fputs("The address is ", out); // A kernel's parameter has none.
  else
    fprintf(out, "Address 0x%" PRIx64 " is ", error->address);
  if (error->kind == FAULT_MISALIGNED)
    fprintf(out, "misaligned: it must be a multiple of %u, but is only one of %" PRIu64 ".\nIt is ",
            error->alignment, error->address & -error->address);
  if (kind == OBJECT_NULL)
    fputs("derived from a null pointer", out);
  else if (kind == OBJECT_WILD)
    fputs("not in any memory that this GPU can access", out);
  else if (kind == OBJECT_UNKNOWN)
    fputs("not in any known block", out);
  else
    write_position(out, error);
  fputc('\n', out);
}

// The object is a bar, and the access an X in it or beside it. Dots stand for a gap.
static void write_picture(FILE *out, const Error *error) {
  enum { BAR = 24 };
  char bar[BAR + 1] = {0};
  int64_t offset = offset_of(error);
  int64_t width = (int64_t)error->size;
  int64_t size = (int64_t)error->object.size;
  memset(bar, object_is_live(error->object) ? '=' : '-', BAR);
  if (starts_inside(error)) bar[(int)((double)offset / (double)size * BAR)] = 'X';
  const char *before = offset >= -width ? "X" : "X...";
  const char *after = offset <= size ? "X" : "...X";
  fprintf(out, "%s[%s]%s", offset < 0 ? before : "", bar, offset >= 0 && offset > size - width ? after : "");
  if (!error->function && offset % width == 0)
    fprintf(out, "  element %" PRId64 " of %" PRId64, offset / width, size / width);
  fputc('\n', out);
}

void write_details(FILE *out, const Error *error) {
  if (error->kind == FAULT_LEAK || error->kind == FAULT_API_ERROR) return;
  if (error->is_unordered)
    fputs("by a kernel that the free does not wait for\n", out);
  else if (error->is_on_device)
    write_thread(out, error);
  write_address(out, error);
  if (object_kind_name(error->object.kind) && (int64_t)error->size > 0 && !error->is_unordered)
    write_picture(out, error);
}

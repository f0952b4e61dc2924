#include "text.h"

#include "common/array.h"
#include "symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DETAIL REPORT_PREFIX "    "

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static void print_frame(FILE *out, const Frame *frame) {
  char *name = short_name(frame->function ? frame->function : "???");
  fputs(name, out);
  free(name);
  if (frame->file)
    fprintf(out, " in %s:%u", frame->file, frame->line);
  else if (frame->module)
    fprintf(out, " in %s+0x%" PRIxPTR, frame->module, frame->offset);
  if (frame->column) fprintf(out, ":%u", frame->column);
  fputc('\n', out);
}

// Leads with the user's own line, and leaves out the frames of libraries where there is one.
static void print_stack(FILE *out, const char *title, const Frame *frames) {
  bool has_own = false;
  FOR_EACH(frame, frames) has_own |= !frame->is_library;
  const char *lead = title;
  FOR_EACH(frame, frames) {
    if (frame->is_library && (has_own || frame != frames)) continue;
    fprintf(out, DETAIL "%s ", lead);
    print_frame(out, frame);
    lead = "    called from";
  }
}

static void print_trace(FILE *out, const char *title, const Trace *trace) {
  Frame *frames = trace ? frames_of_trace(trace) : NULL;
  print_stack(out, title, frames);
  frames_free(frames);
}

static void print_headline(FILE *out, const Error *error) {
  static const char *const spaces[] = {"__global__", "__shared__", "__local__", "__constant__"};
  const char *access = error->flags & SITE_ATOMIC ? "atomic" : error->flags & SITE_WRITES ? "write" : "read";
  fputs(REPORT_PREFIX, out);
  switch (error->kind) {
  case FAULT_LEAK:
    fprintf(out, "Leaked %" PRIu64 " byte%s in %" PRIu64 " allocation%s", error->size, plural(error->size),
            error->count, plural(error->count));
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
    fprintf(out, "Invalid %s %s of size %" PRIu64 " byte%s", spaces[error->object.space], access, error->size,
            plural(error->size));
    if (error->function) fprintf(out, " by %s", error->function);
  }
  fprintf(out, " [%s]\n", fault_name(error->kind));
}

static void print_thread(FILE *out, const Error *error) {
  Index3 thread = error->thread;
  Index3 block = error->block;
  fprintf(out, DETAIL "by thread (%u,%u,%u) in block (%u,%u,%u)", thread.x, thread.y, thread.z, block.x,
          block.y, block.z);
  if (error->count > 1)
    fprintf(out, ", and %" PRIu64 " more thread%s", error->count - 1, plural(error->count - 1));
  fputc('\n', out);
}

static void print_object(FILE *out, const Error *error) {
  static const char *const kinds[] = {
      [OBJECT_BLOCK] = "block",
      [OBJECT_HEAP_BLOCK] = "block of the device heap",
      [OBJECT_VARIABLE] = "variable",
      [OBJECT_MEMBER] = "member array",
      [OBJECT_DYNAMIC_SHARED] = "block of dynamic shared memory",
      [OBJECT_PARAMETER] = "parameter",
      [OBJECT_FREED_BLOCK] = "block that was freed",
      [OBJECT_FREED_HEAP_BLOCK] = "block of the device heap that was freed",
      [OBJECT_OUT_OF_SCOPE] = "variable whose scope has ended",
  };
  bool is_named = error->variable && error->object.kind != OBJECT_DYNAMIC_SHARED;
  fprintf(out, "%s %" PRIu64 "-byte %s", is_named ? "the" : "a", error->object.size,
          kinds[error->object.kind]);
  if (!is_named) return;
  char *name = demangle(error->variable);
  const char *scope = strrchr(name, ':');
  fprintf(out, " '%s'", scope ? scope + 1 : name);
  free(name);
}

static void print_position(FILE *out, const Error *error) {
  Object object = error->object;
  int64_t offset = (int64_t)(error->address - object.base);
  bool is_inside = offset >= 0 && (uint64_t)offset < object.size;
  uint64_t distance = offset < 0 ? -(uint64_t)offset : is_inside ? (uint64_t)offset : offset - object.size;
  fprintf(out, "%" PRIu64 " byte%s %s ", distance, plural(distance),
          offset < 0  ? "before"
          : is_inside ? "inside"
                      : "after");
  print_object(out, error);
  if (is_inside && error->kind == FAULT_OUT_OF_BOUNDS) {
    uint64_t excess = error->size - (object.size - offset);
    fprintf(out, ", and the access ends %" PRIu64 " byte%s after it", excess, plural(excess));
  }
}

static void print_address(FILE *out, const Error *error) {
  ObjectKind kind = error->object.kind;
  if (kind < OBJECT_NULL && !error->object.base)
    fputs(DETAIL "The address is ", out); // A kernel's parameter has none.
  else
    fprintf(out, DETAIL "Address 0x%" PRIx64 " is ", error->address);
  if (error->kind == FAULT_MISALIGNED)
    fprintf(out, "misaligned: it must be a multiple of %u.\n" DETAIL "It is ", error->alignment);
  if (kind == OBJECT_NULL)
    fputs("derived from a null pointer", out);
  else if (kind == OBJECT_WILD)
    fputs("not in any memory that this GPU can access", out);
  else if (kind == OBJECT_UNKNOWN)
    fputs("not in any known block", out);
  else
    print_position(out, error);
  fputc('\n', out);
}

void render_error(FILE *out, const Error *error) {
  print_headline(out, error);
  print_stack(out, "at", error->frames);
  if (error->is_unordered)
    fputs(DETAIL "by a kernel that the free on another stream does not wait for\n", out);
  else if (error->is_on_device && error->kind != FAULT_LEAK)
    print_thread(out, error);
  if (error->kind != FAULT_LEAK && error->kind != FAULT_API_ERROR) print_address(out, error);
  print_trace(out, "Allocated at", error->allocation);
  print_trace(out, "Freed at", error->release);
  print_trace(out, "Launched at", error->launch);
}

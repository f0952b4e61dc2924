#include "memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// Past this many, stores are forgotten, which keeps branches cheap.
enum { CELL_LIMIT = 1024 };

static const AbstractValue top = {NULL, {INT64_MIN, INT64_MAX}};

HostObject *new_object(HostObjects *objects, HostObjectKind kind, Value origin, int64_t size) {
  HostObject *object = malloc(sizeof *object);
  if (!object) abort();
  *object = (HostObject){.kind = kind, .id = arrlenu(objects->all), .origin = origin, .size = size};
  arrput(objects->all, object);
  return object;
}

void objects_destroy(HostObjects *objects) {
  FOR_EACH(object, objects->all) {
    arrfree((*object)->initial);
    free(*object);
  }
  arrfree(objects->all);
  arrfree(objects->escaped);
}

static bool is_own_code(Value constant) {
  if (LLVMIsAFunction(constant))
    return !has_text_attribute(constant, LIBRARY_ATTRIBUTE) || !LLVMIsDeclaration(constant);
  return starts_with(name_of(constant), "_ZTV") &&
         !LLVMIsDeclaration(constant); // A table of virtual functions.
}

void escape(HostObjects *objects, AbstractValue value) {
  HostObject *object = object_of(value);
  if (object && object->kind == HOST_CONSTANT) objects->has_callbacks |= is_own_code(object->origin);
  if (!object || object->has_escaped || object->kind == HOST_CONSTANT || object->kind == HOST_BLOCK) return;
  object->has_escaped = true;
  arrput(objects->escaped, object);
}

// The one cell of a block says where it was freed.
static void escape_cell(HostObjects *objects, const Cell *cell) {
  if (cell->object->kind != HOST_BLOCK) escape(objects, cell->value);
}

// The position of the object's first cell that ends after `offset`, or of where that would be.
static size_t find(Memory memory, const HostObject *object, int64_t offset) {
  size_t first = 0;
  for (size_t end = arrlenu(memory); first < end;) {
    size_t middle = (first + end) / 2;
    const Cell *cell = &memory[middle];
    if (cell->object == object ? cell->offset + cell->size <= offset : cell->object->id < object->id)
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

static bool starts_before(Memory memory, size_t at, const HostObject *object, int64_t end) {
  return at < arrlenu(memory) && memory[at].object == object && memory[at].offset < end;
}

static bool is_exact(AbstractValue pointer, int64_t size) {
  const int64_t limit = INT64_C(1) << 48;
  return pointer.base && object_of(pointer)->kind != HOST_BLOCK && range_is_single(pointer.range) &&
         range_contains((Range){0, limit}, pointer.range) && size >= 0 && size < limit;
}

static Memory contents(Memory memory, const HostObject *object) {
  return object->kind == HOST_CONSTANT ? object->initial : memory;
}

Memory cells_within(Memory memory, AbstractValue pointer, int64_t size) {
  if (!is_exact(pointer, size)) return NULL;
  HostObject *object = object_of(pointer);
  int64_t start = pointer.range.lo;
  int64_t end = start + size;
  Memory cells = NULL;
  memory = contents(memory, object);
  for (size_t at = find(memory, object, start); starts_before(memory, at, object, end); ++at) {
    Cell cell = memory[at];
    Range common =
        range_apply(RANGE_MEET, (Range){cell.offset, cell.offset + cell.size}, (Range){start, end});
    if (common.hi - common.lo == cell.size || abstract_equals(cell.value, abstract_number(0)))
      arrput(cells, ((Cell){object, common.lo, common.hi - common.lo, cell.value}));
  }
  return cells;
}

// An inexact read may yield any of the pointers that the object holds.
static void escape_contents(HostObjects *objects, Memory memory, AbstractValue pointer) {
  HostObject *object = object_of(pointer);
  if (!object) return;
  for (size_t at = find(memory, object, INT64_MIN); starts_before(memory, at, object, INT64_MAX); ++at)
    escape_cell(objects, &memory[at]);
}

static AbstractValue assemble_bytes(Memory memory, const HostObject *object, int64_t start, int64_t size) {
  uint64_t bits = 0;
  for (int64_t offset = start + size - 1; offset >= start; --offset) {
    size_t at = find(memory, object, offset);
    if (!starts_before(memory, at, object, offset + 1) || !is_single_number(memory[at].value)) return top;
    int64_t position = offset - memory[at].offset; // Only a run of zeros is longer than a number.
    bits = bits << 8 | (position < 8 ? (uint64_t)memory[at].value.range.lo >> 8 * position & 0xff : 0);
  }
  return abstract_number((int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size));
}

AbstractValue read_memory(HostObjects *objects, Memory memory, AbstractValue pointer, int64_t size) {
  HostObject *object = object_of(pointer);
  if (!is_exact(pointer, size) || !size || size > 8) {
    escape_contents(objects, memory, pointer);
    return top;
  }
  memory = contents(memory, object);
  size_t at = find(memory, object, pointer.range.lo);
  bool is_whole = starts_before(memory, at, object, pointer.range.lo + 1) &&
                  memory[at].offset == pointer.range.lo && memory[at].size == size;
  return is_whole ? memory[at].value : assemble_bytes(memory, object, pointer.range.lo, size);
}

static void insert(Memory *memory, Cell cell) {
  size_t at = find(*memory, cell.object, cell.offset);
  assert(cell.size > 0 && !starts_before(*memory, at, cell.object, cell.offset + cell.size));
  arrins(*memory, at, cell);
}

// What is left of a run of zeros stays known.
static void erase(HostObjects *objects, Memory *memory, HostObject *object, int64_t start, int64_t end) {
  size_t at = find(*memory, object, start);
  while (starts_before(*memory, at, object, end)) {
    Cell cell = (*memory)[at];
    int64_t cell_end = cell.offset + cell.size;
    arrdel(*memory, at);
    if (cell.offset < start || cell_end > end) escape_cell(objects, &cell);
    if (!abstract_equals(cell.value, abstract_number(0))) continue;
    if (cell_end > end) insert(memory, (Cell){object, end, cell_end - end, cell.value});
    if (cell.offset < start)
      insert(memory, (Cell){object, cell.offset, start - cell.offset, cell.value}), ++at;
  }
}

void clobber(HostObjects *objects, Memory *memory, AbstractValue pointer, int64_t size) {
  HostObject *object = object_of(pointer);
  if (!object) {
    forget_escaped(objects, memory, false);
  } else if (is_exact(pointer, size)) {
    erase(objects, memory, object, pointer.range.lo, pointer.range.lo + size);
  } else if (object->kind != HOST_BLOCK) {
    escape_contents(objects, *memory, pointer);
    erase(objects, memory, object, INT64_MIN, INT64_MAX);
  }
}

void write_memory(HostObjects *objects, Memory *memory, AbstractValue pointer, int64_t size,
                  AbstractValue value) {
  clobber(objects, memory, pointer, size);
  if (is_exact(pointer, size) && size && arrlen(*memory) < CELL_LIMIT &&
      (value.base || range_is_single(value.range)))
    insert(memory, (Cell){object_of(pointer), pointer.range.lo, size, value});
  else
    escape(objects, value);
}

void copy_memory(HostObjects *objects, Memory *memory, AbstractValue to, AbstractValue from, int64_t size) {
  Memory cells = cells_within(*memory, from, size);
  if (!is_exact(from, size)) escape_contents(objects, *memory, from);
  clobber(objects, memory, to, size);
  FOR_EACH(cell, cells)
    write_memory(objects, memory, moved(to, cell->offset - from.range.lo), cell->size, cell->value);
  arrfree(cells);
}

void forget_escaped(HostObjects *objects, Memory *memory, bool with_globals) {
  for (size_t seen = SIZE_MAX; seen != arrlenu(objects->escaped);) {
    seen = arrlenu(objects->escaped);
    size_t kept = 0;
    FOR_EACH(cell, *memory) {
      if (cell->object->has_escaped || (with_globals && cell->object->kind == HOST_GLOBAL))
        escape_cell(objects, cell);
      else
        (*memory)[kept++] = *cell;
    }
    arrsetlen(*memory, kept);
  }
}

void forget_locals(Memory *memory, unsigned first_id, const HostObject *kept) {
  size_t count = 0;
  FOR_EACH(cell, *memory)
    if (cell->object->kind != HOST_LOCAL || cell->object->id < first_id || cell->object == kept)
      (*memory)[count++] = *cell;
  arrsetlen(*memory, count);
}

void mark_released(Memory *memory, HostObject *block, const Stack *release) {
  if (arrlen(*memory) < CELL_LIMIT) insert(memory, (Cell){block, 0, 1, abstract_address(release)});
}

const Stack *release_of(Memory memory, HostObject *block) {
  size_t at = find(memory, block, 0);
  return block->kind == HOST_BLOCK && starts_before(memory, at, block, 1) ? memory[at].value.base : NULL;
}

Memory duplicate_memory(Memory memory) {
  Memory copy = NULL;
  if (arrlen(memory)) memcpy(arraddnptr(copy, arrlen(memory)), memory, arrlenu(memory) * sizeof *memory);
  return copy;
}

static bool holds(Memory memory, const Cell *cell) {
  size_t at = find(memory, cell->object, cell->offset);
  return starts_before(memory, at, cell->object, cell->offset + 1) && memory[at].offset == cell->offset &&
         memory[at].size == cell->size &&
         (cell->object->kind == HOST_BLOCK || abstract_equals(memory[at].value, cell->value));
}

bool join_memory(HostObjects *objects, Memory *memory, Memory other) {
  size_t before = arrlenu(*memory);
  size_t kept = 0;
  FOR_EACH(cell, other)
    if (cell->value.base && !holds(*memory, cell)) escape_cell(objects, cell);
  FOR_EACH(cell, *memory) {
    if (holds(other, cell))
      (*memory)[kept++] = *cell;
    else
      escape_cell(objects, cell);
  }
  arrsetlen(*memory, kept);
  return kept < before;
}

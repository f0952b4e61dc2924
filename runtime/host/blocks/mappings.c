#include "mappings.h"

#include "common/array.h"
#include "identify.h"
#include "quarantine.h"
#include "table.h"

static bool is_live_piece(const Block *block, Source source) {
  return block && block->source == source && !is_freed(block);
}

static Block *add_piece(Block like, uint64_t start, uint64_t end) {
  if (start >= end) return NULL;
  return blocks_add((Block){.object = block_object(start, end - start, 0),
                            .source = like.source,
                            .context = like.context,
                            .allocation = like.allocation,
                            .buffer_id = buffer_id_at(start)});
}

// Pieces that touch make one buffer, which kernels may run through from end to end.
void map_piece(Block like, uint64_t start, uint64_t end) {
  const Block *before = block_at(start - 1);
  const Block *after = block_at(end);
  add_piece(like, is_live_piece(before, like.source) ? before->object.base : start,
            is_live_piece(after, like.source) ? after->object.limit : end);
  publish_to_running_kernels(false);
}

void unmap_piece(Source source, uint64_t start, uint64_t end, const Trace *release) {
  const Block *block = block_at(start);
  if (!is_live_piece(block, source)) return;
  Block like = *block;
  Block *removed = add_piece(like, start, end);
  add_piece(like, like.object.base, start);
  add_piece(like, end, like.object.limit);
  Context *context = like.context ? like.context : current_context();
  if (removed && context)
    quarantine_add(context, removed, release, NULL, false);
  else if (removed)
    blocks_remove(removed);
}

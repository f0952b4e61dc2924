// Memory that is mapped or registered in pieces. The caller holds the lock.
#pragma once

#include "blocks.h"

// The source, context and trace of `like` describe the new piece.
void map_piece(Block like, uint64_t start, uint64_t end);
void unmap_piece(Source source, uint64_t start, uint64_t end, const Trace *release);

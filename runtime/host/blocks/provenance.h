// Which block a pointer was derived from, as far as the host's arithmetic has shown it. No CUDA here.
//
// A pointer that has left its block gets a note, which the device's table carries too. Notes go by a
// pointer's value, so one is binding only while the program is not known to have another reason to hold that
// value.
#pragma once

#include "blocks.h"

// These two are the same, but the first needs no lock, and returns false if it cannot do without.
bool note_usual_derivation(uint64_t base, uint64_t pointer);
void note_derivation(uint64_t base, uint64_t pointer, bool may_be_distance);

// The caller holds the lock for the rest.
typedef enum {
  ORIGIN_IN_PLACE, // It is the start of the block that it lies in, or was derived from that.
  ORIGIN_ANCHORED, // It belongs to the block at `home`.
  ORIGIN_UNKNOWN,  // It may be another block's pointer, shifted by its lower bound.
  ORIGIN_DOUBTED,  // It has been seen to be one.
} OriginKind;

typedef struct {
  OriginKind kind;
  uint64_t home; // An address in the block that is most likely meant.
} Origin;

Origin origin_of(uint64_t pointer);
// A quick test, which errs towards true.
bool may_have_note(uint64_t pointer);

// Whether a pointer may have been moved past its block.
bool any_overshoot(void);
// These bytes go into GPU memory.
void note_stored(const void *bytes, size_t size);

// There is evidence that the pointer belongs to the block that it lies in.
void trust_in_place(uint64_t pointer);
// Tells the device of that too.
void anchor_in_place(uint64_t pointer);
// The pointer has been used for the block at `home`.
void note_crossing(uint64_t pointer, uint64_t home);

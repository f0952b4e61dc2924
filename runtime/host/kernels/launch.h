// What has to be done around work that runs checked kernels: one launch, or one context's part of a graph.
// The caller holds the lock.
#pragma once

#include "kernels.h"

typedef struct {
  Context *context;
  uint32_t flags;           // Of the plans of the forms that run.
  uint32_t gates;           // See waivers.h.
  bool is_suspect;          // See progress.h.
  uint64_t *doubtful_roots; // An array: see trials.h.
  Context *home;            // Of the stream.
  CUstream stream;
} Launch;

// Makes ready what a form with these flags needs of its module and its context, now or later in a graph.
void prepare_kernel(Kernel *kernel, uint32_t flags);

// Call the first before the work is sent. It returns whether the second has to be called afterwards.
bool begin_launch(const Launch *launch);
void end_launch(const Launch *launch);

// From now on the context's checked kernels may be launched at any time, without a word.
void expect_unseen_launches(Context *context);

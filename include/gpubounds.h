// Optional annotations for gpubounds. Without the plugin they compile to nothing.
#ifndef GPUBOUNDS_H
#define GPUBOUNDS_H

#include <stddef.h>

// Leaves the accesses of a device function or kernel unchecked, and without warnings.
#if defined(__GPUBOUNDS__) || defined(__GPUBOUNDS_WARNINGS_ONLY__)
#define GPUBOUNDS_UNCHECKED __attribute__((disable_sanitizer_instrumentation))
#else
#define GPUBOUNDS_UNCHECKED
#endif

#ifdef __GPUBOUNDS__

#ifdef __cplusplus
extern "C" {
#endif
int gpuboundsSliceAllocated(const void *start, size_t size);
int gpuboundsSliceFreed(const void *start);
int gpuboundsExpectFailures(int change);
#ifdef __cplusplus
}
#endif

// A caching allocator calls these when it hands out a part of a block, and when it gets the part back.
#define gpubounds_slice_allocated(start, size) ((void)gpuboundsSliceAllocated(start, size))
#define gpubounds_slice_freed(start) ((void)gpuboundsSliceFreed(start))

// Between these, the CUDA calls that fail in this thread are not reported. They nest.
#define gpubounds_expect_failures_begin() ((void)gpuboundsExpectFailures(1))
#define gpubounds_expect_failures_end() ((void)gpuboundsExpectFailures(-1))

#else

#define gpubounds_slice_allocated(start, size) ((void)(start), (void)(size))
#define gpubounds_slice_freed(start) ((void)(start))
#define gpubounds_expect_failures_begin() ((void)0)
#define gpubounds_expect_failures_end() ((void)0)

#endif
#endif

// Clang includes cuda.h into every CUDA file, and nvcc does not. This is found before a project's own header
// of that name, and gives Clang the toolkit's: only its folder has crt/.
#if defined(__CLANG_CUDA_RUNTIME_WRAPPER_H__) && !defined(__GPUBOUNDS_NVCC_COMPATIBILITY_H) &&               \
    __has_include(<crt/../cuda.h>)
#include <crt/../cuda.h>
// The plugin includes this too, but takes no part in -E and -M.
#include <nvcc_prelude.h>
#else
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-include-next"
#include_next <cuda.h>
#pragma clang diagnostic pop
#endif

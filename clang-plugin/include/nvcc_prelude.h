// What must be defined before Clang's CUDA headers read the toolkit's.

// The headers of CUDA 13.2 need this, and the first releases of Clang 22 lack it.
#ifndef _NV_RSQRT_SPECIFIER
#define _NV_RSQRT_SPECIFIER
#endif

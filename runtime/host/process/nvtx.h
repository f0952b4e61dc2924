// Receives the memory annotations of nvToolsExtMem.h, which CUPTI does not pass on.
#pragma once

// Offers this library to NVTX, unless a profiler has the place.
void offer_nvtx_injection(void);

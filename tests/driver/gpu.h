// What the generator and the directed tests share: contexts with the kernels loaded, and a transcript.
#pragma once

#include "mailbox.h"

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

enum Kernel { SCALE, GATHER, FOLLOW, RECURSE, RESIDE, KERNELS };

inline thread_local std::string transcript;

inline void note(const std::string &what, unsigned long long value) {
  transcript += what + " " + std::to_string(value) + "\n";
}

// All calls are correct, so nothing that follows a failure would mean much.
inline void check(const char *call, CUresult result) {
  note(std::string(call, strcspn(call, "(")), result);
  if (!result) return;
  (void)fprintf(stderr, "%s failed with %d\n", call, result);
  _Exit(EXIT_FAILURE);
}
#define CALL(call) check(#call, call)

struct Context {
  CUcontext handle = nullptr;
  CUcontext owner = nullptr; // Of its memory: itself, or a green context's primary.
  CUgreenCtx green = nullptr;
  CUdevice device = 0;
  CUfunction kernels[KERNELS] = {};

  void make_current() const { CALL(cuCtxSetCurrent(handle)); }

  CUstream create_stream(unsigned flags = CU_STREAM_NON_BLOCKING) const {
    CUstream stream = nullptr;
    make_current();
    if (green)
      CALL(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    else
      CALL(cuStreamCreate(&stream, flags));
    return stream;
  }

  template <class... Arguments>
  void launch(Kernel kernel, CUstream stream, unsigned threads, unsigned block,
              Arguments... arguments) const {
    void *pointers[] = {&arguments...};
    CALL(cuLaunchKernel(kernels[kernel], (threads + block - 1) / block, 1, 1, block, 1, 1, 0, stream,
                        pointers, nullptr));
  }

  // Returns once the kernel runs.
  void start_resident(CUstream stream, volatile Mailbox *mailbox) const {
    mailbox->target = nullptr;
    mailbox->state = RESIDENT_QUEUED;
    launch(RESIDE, stream, 1, 1, mailbox);
    while (mailbox->state == RESIDENT_QUEUED) std::this_thread::yield();
  }
};

inline Context open_context(CUdevice device, bool is_primary, const char *ptx) {
  static const char *const names[KERNELS] = {"scale", "gather", "follow", "recurse", "reside"};
  Context context;
  CUmodule module = nullptr;
  if (is_primary)
    CALL(cuDevicePrimaryCtxRetain(&context.handle, device));
  else
    CALL(cuCtxCreate(&context.handle, nullptr, 0, device));
  context.owner = context.handle;
  context.device = device;
  context.make_current();
  CALL(cuModuleLoad(&module, ptx));
  for (int i = 0; i < KERNELS; ++i) CALL(cuModuleGetFunction(&context.kernels[i], module, names[i]));
  return context;
}

inline Context green_context_of(Context context) {
  CUdevResource all = {};
  CUdevResource part = {};
  CUdevResourceDesc description = nullptr;
  unsigned groups = 1;
  CALL(cuDeviceGetDevResource(context.device, &all, CU_DEV_RESOURCE_TYPE_SM));
  CALL(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, all.sm.smCount / 2));
  CALL(cuDevResourceGenerateDesc(&description, &part, 1));
  CALL(cuGreenCtxCreate(&context.green, description, context.device, CU_GREEN_CTX_DEFAULT_STREAM));
  CALL(cuCtxFromGreenCtx(&context.handle, context.green));
  return context;
}

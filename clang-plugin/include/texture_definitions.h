// The second half of texture_declarations.h. It is read last, but with the macros from before the program's
// first line.

// The program's using-directives must not make these names ambiguous.
#define __GPUBOUNDS_VECTORS(type)                                                                            \
  using ::type##1;                                                                                           \
  using ::type##2;                                                                                           \
  using ::type##4;
namespace {
namespace __cuda_tex {
__GPUBOUNDS_VECTORS(char)
__GPUBOUNDS_VECTORS(uchar)
__GPUBOUNDS_VECTORS(short)
__GPUBOUNDS_VECTORS(ushort)
__GPUBOUNDS_VECTORS(int)
__GPUBOUNDS_VECTORS(uint)
__GPUBOUNDS_VECTORS(longlong)
__GPUBOUNDS_VECTORS(ulonglong)
__GPUBOUNDS_VECTORS(float)
} // namespace __cuda_tex
} // namespace

#undef __nv_tex_surf_handler
#undef __CLANG_CUDA_TEXTURE_INTRINSICS_H__
#include <__clang_cuda_texture_intrinsics.h>

template <class __Operation, class __Result, class... __Arguments>
static inline
    __attribute__((device, always_inline, nodebug)) void __gpubounds_texture(__Result *__result,
                                                                             __Arguments... __arguments) {
  __nv_tex_surf_handler(__Operation::__name(), __result, __arguments...);
}

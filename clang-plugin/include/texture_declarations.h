// Stands in for Clang's texture header, which takes a third of the time of a small file. The toolkit's
// texture and surface functions all end in the template below. If a file instantiates it, the plugin has
// Clang read texture_definitions.h after the file's last line.
#if __cplusplus >= 201103L
#define __CLANG_CUDA_TEXTURE_INTRINSICS_H__

template <class __Operation, class __Result, class... __Arguments>
static inline __attribute__((device, always_inline, nodebug)) void __gpubounds_texture(__Result *,
                                                                                       __Arguments...)
#ifdef __CUDA_ARCH__
    ;
#else
{
}
#endif

// The local class carries a string into the template.
#define __nv_tex_surf_handler(operation, ...)                                                                \
  __extension__({                                                                                            \
    struct __Operation {                                                                                     \
      static constexpr const char *__name() { return operation; }                                            \
    };                                                                                                       \
    ::__gpubounds_texture<__Operation>(__VA_ARGS__);                                                         \
  })
#endif

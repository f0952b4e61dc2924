// The device functions of nvcc that Clang lacks, or has for some types only. Part of nvcc_compatibility.h.

#define __GPUBOUNDS_DEVICE static __device__ __forceinline__

namespace __gpubounds {
template <class _Type> struct __same {
  typedef _Type __type;
};
// A value as the registers of a PTX instruction hold it.
template <class _Type> union __bits {
  _Type __value;
  unsigned short __half;
  unsigned __word;
  unsigned long long __wide[2];
  __device__ __forceinline__ __bits() : __wide() {}
  __device__ __forceinline__ explicit __bits(const _Type &__from) : __wide() {
    __builtin_memcpy(__wide, &__from, sizeof __from);
  }
  static_assert(sizeof(_Type) <= 16 && alignof(_Type) == sizeof(_Type),
                "one instruction cannot move this type");
};
} // namespace __gpubounds

__GPUBOUNDS_DEVICE int __signbit(double __x) { return __builtin_signbit(__x); }
extern "C" __device__ inline unsigned __nv_isGridConstant_impl(const void *__at) {
  unsigned __result;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(__result) : "l"(__at));
  return __result;
}
#if CUDA_VERSION >= 12080
__GPUBOUNDS_DEVICE float __tanhf(float __x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(__x));
  return __x;
}
#endif

// An operand takes its type from the address.
#define __GPUBOUNDS_OPERAND typename __gpubounds::__same<_Type>::__type

#define __GPUBOUNDS_LOAD(hint)                                                                               \
  template <class _Type> __GPUBOUNDS_DEVICE _Type __ld##hint(const _Type *__at) {                            \
    __gpubounds::__bits<_Type> __b;                                                                          \
    if constexpr (sizeof(_Type) == 1)                                                                        \
      asm volatile("ld.global." #hint ".b8 %0, [%1];" : "=h"(__b.__half) : "l"(__at) : "memory");            \
    if constexpr (sizeof(_Type) == 2)                                                                        \
      asm volatile("ld.global." #hint ".b16 %0, [%1];" : "=h"(__b.__half) : "l"(__at) : "memory");           \
    if constexpr (sizeof(_Type) == 4)                                                                        \
      asm volatile("ld.global." #hint ".b32 %0, [%1];" : "=r"(__b.__word) : "l"(__at) : "memory");           \
    if constexpr (sizeof(_Type) == 8)                                                                        \
      asm volatile("ld.global." #hint ".b64 %0, [%1];" : "=l"(__b.__wide[0]) : "l"(__at) : "memory");        \
    if constexpr (sizeof(_Type) == 16)                                                                       \
      asm volatile("ld.global." #hint ".v2.b64 {%0, %1}, [%2];"                                              \
                   : "=l"(__b.__wide[0]), "=l"(__b.__wide[1])                                                \
                   : "l"(__at)                                                                               \
                   : "memory");                                                                              \
    return __b.__value;                                                                                      \
  }
#define __GPUBOUNDS_STORE(hint)                                                                              \
  template <class _Type> __GPUBOUNDS_DEVICE void __st##hint(_Type *__at, __GPUBOUNDS_OPERAND __value) {      \
    const __gpubounds::__bits<_Type> __b(__value);                                                           \
    if constexpr (sizeof(_Type) == 1)                                                                        \
      asm volatile("st.global." #hint ".b8 [%0], %1;" ::"l"(__at), "h"(__b.__half) : "memory");              \
    if constexpr (sizeof(_Type) == 2)                                                                        \
      asm volatile("st.global." #hint ".b16 [%0], %1;" ::"l"(__at), "h"(__b.__half) : "memory");             \
    if constexpr (sizeof(_Type) == 4)                                                                        \
      asm volatile("st.global." #hint ".b32 [%0], %1;" ::"l"(__at), "r"(__b.__word) : "memory");             \
    if constexpr (sizeof(_Type) == 8)                                                                        \
      asm volatile("st.global." #hint ".b64 [%0], %1;" ::"l"(__at), "l"(__b.__wide[0]) : "memory");          \
    if constexpr (sizeof(_Type) == 16)                                                                       \
      asm volatile("st.global." #hint ".v2.b64 [%0], {%1, %2};" ::"l"(__at), "l"(__b.__wide[0]),             \
                   "l"(__b.__wide[1])                                                                        \
                   : "memory");                                                                              \
  }
__GPUBOUNDS_LOAD(ca)
__GPUBOUNDS_LOAD(cg)
__GPUBOUNDS_LOAD(cs)
__GPUBOUNDS_LOAD(lu)
__GPUBOUNDS_LOAD(cv)
__GPUBOUNDS_STORE(wb)
__GPUBOUNDS_STORE(cg)
__GPUBOUNDS_STORE(cs)
__GPUBOUNDS_STORE(wt)

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__GPUBOUNDS_DEVICE int __reduce_add_sync(unsigned __mask, int __value) {
  return (int)__reduce_add_sync(__mask, (unsigned)__value);
}
#endif

// Atomics of 16 bytes.
#define __GPUBOUNDS_WIDE_ATOMICS(suffix, scope)                                                              \
  template <class _Type, char (*)[sizeof(_Type) == 16 ? 1 : -1] = nullptr>                                   \
  __GPUBOUNDS_DEVICE _Type atomicCAS##suffix(_Type *__at, _Type __expected, _Type __value) {                 \
    __gpubounds::__bits<_Type> __old, __e(__expected), __v(__value);                                         \
    asm volatile("{.reg .b128 e, v; mov.b128 e, {%3, %4}; mov.b128 v, {%5, %6};"                             \
                 "atom" scope ".cas.b128 v, [%2], e, v; mov.b128 {%0, %1}, v;}"                              \
                 : "=l"(__old.__wide[0]), "=l"(__old.__wide[1])                                              \
                 : "l"(__at), "l"(__e.__wide[0]), "l"(__e.__wide[1]), "l"(__v.__wide[0]), "l"(__v.__wide[1]) \
                 : "memory");                                                                                \
    return __old.__value;                                                                                    \
  }                                                                                                          \
  template <class _Type, char (*)[sizeof(_Type) == 16 ? 1 : -1] = nullptr>                                   \
  __GPUBOUNDS_DEVICE _Type atomicExch##suffix(_Type *__at, _Type __value) {                                  \
    __gpubounds::__bits<_Type> __old, __v(__value);                                                          \
    asm volatile("{.reg .b128 v; mov.b128 v, {%3, %4}; atom" scope                                           \
                 ".exch.b128 v, [%2], v; mov.b128 {%0, %1}, v;}"                                             \
                 : "=l"(__old.__wide[0]), "=l"(__old.__wide[1])                                              \
                 : "l"(__at), "l"(__v.__wide[0]), "l"(__v.__wide[1])                                         \
                 : "memory");                                                                                \
    return __old.__value;                                                                                    \
  }
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__GPUBOUNDS_WIDE_ATOMICS(, "")
__GPUBOUNDS_WIDE_ATOMICS(_block, ".cta")
__GPUBOUNDS_WIDE_ATOMICS(_system, ".sys")
#endif

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

__GPUBOUNDS_DEVICE void __nv_atomic_thread_fence(int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  if (__order == __NV_ATOMIC_RELAXED) return;
  if (__scope <= __NV_THREAD_SCOPE_BLOCK)
    __threadfence_block();
  else if (__scope <= __NV_THREAD_SCOPE_DEVICE)
    __threadfence();
  else
    __threadfence_system();
}

namespace __gpubounds {
// A relaxed atomic between two full fences has every order.
struct __fenced {
  int __order, __scope;
  __device__ __forceinline__ __fenced(int __o, int __s) : __order(__o), __scope(__s) {
    __nv_atomic_thread_fence(__o, __s);
  }
  __device__ __forceinline__ ~__fenced() { __nv_atomic_thread_fence(__order, __scope); }
};
} // namespace __gpubounds

#define __GPUBOUNDS_ATOMIC(Result, name, operation, ...)                                                     \
  template <class _Type>                                                                                     \
  __GPUBOUNDS_DEVICE Result __nv_atomic_##name(_Type *__at, ##__VA_ARGS__, int __order,                      \
                                               int __scope = __NV_THREAD_SCOPE_SYSTEM) {                     \
    const __gpubounds::__fenced __fence(__order, __scope);                                                   \
    return operation;                                                                                        \
  }
// Of Clang's updates, only compare-and-exchange reaches beyond the device.
#define __GPUBOUNDS_UPDATE(name, builtin, formula)                                                           \
  template <class _Type>                                                                                     \
  __GPUBOUNDS_DEVICE _Type __nv_atomic_##name(_Type *__at, __GPUBOUNDS_OPERAND __value, int __order,         \
                                              int __scope = __NV_THREAD_SCOPE_SYSTEM) {                      \
    const __gpubounds::__fenced __fence(__order, __scope);                                                   \
    if (__scope != __NV_THREAD_SCOPE_SYSTEM) return builtin(__at, __value, __ATOMIC_RELAXED);                \
    __remove_cv(_Type) __old, __new;                                                                         \
    __atomic_load(__at, &__old, __ATOMIC_RELAXED);                                                           \
    do __new = formula;                                                                                      \
    while (!__atomic_compare_exchange(__at, &__old, &__new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));     \
    return __old;                                                                                            \
  }
#define __GPUBOUNDS_ARITHMETIC(name, formula)                                                                \
  __GPUBOUNDS_UPDATE(fetch_##name, __atomic_fetch_##name, formula)                                           \
  __GPUBOUNDS_ATOMIC(void, name, (void)__nv_atomic_fetch_##name(__at, __value, 0, __scope),                  \
                     __GPUBOUNDS_OPERAND __value)
// clang-format off
__GPUBOUNDS_ARITHMETIC(add, __old + __value)
__GPUBOUNDS_ARITHMETIC(sub, __old - __value)
__GPUBOUNDS_ARITHMETIC(and, __old & __value)
__GPUBOUNDS_ARITHMETIC(or, __old | __value)
__GPUBOUNDS_ARITHMETIC(xor, __old ^ __value)
__GPUBOUNDS_ARITHMETIC(min, __value < __old ? __value : __old)
__GPUBOUNDS_ARITHMETIC(max, __value > __old ? __value : __old)
// clang-format on
__GPUBOUNDS_UPDATE(exchange_n, __atomic_exchange_n, __value)
__GPUBOUNDS_ATOMIC(_Type, load_n, __atomic_load_n(__at, __ATOMIC_RELAXED))
__GPUBOUNDS_ATOMIC(void, load, __atomic_load(__at, __result, __ATOMIC_RELAXED), __remove_cv(_Type) *__result)
__GPUBOUNDS_ATOMIC(void, store_n, __atomic_store_n(__at, __value, __ATOMIC_RELAXED),
                   __GPUBOUNDS_OPERAND __value)
__GPUBOUNDS_ATOMIC(void, store, __atomic_store(__at, __value, __ATOMIC_RELAXED), _Type *__value)
__GPUBOUNDS_ATOMIC(void, exchange, (void)(*__result = __nv_atomic_exchange_n(__at, *__value, 0, __scope)),
                   _Type *__value, _Type *__result)

template <class _Type>
__GPUBOUNDS_DEVICE bool __nv_atomic_compare_exchange(_Type *__at, _Type *__expected, _Type *__value, bool,
                                                     int __success, int __failure,
                                                     int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  const __gpubounds::__fenced __fence(__success | __failure, __scope);
  return __atomic_compare_exchange(__at, __expected, __value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
template <class _Type>
__GPUBOUNDS_DEVICE bool
__nv_atomic_compare_exchange_n(_Type *__at, _Type *__expected, __GPUBOUNDS_OPERAND __value, bool __is_weak,
                               int __success, int __failure, int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange(__at, __expected, &__value, __is_weak, __success, __failure, __scope);
}

#undef __GPUBOUNDS_ARITHMETIC
#undef __GPUBOUNDS_UPDATE
#undef __GPUBOUNDS_ATOMIC
#undef __GPUBOUNDS_WIDE_ATOMICS
#undef __GPUBOUNDS_STORE
#undef __GPUBOUNDS_LOAD
#undef __GPUBOUNDS_OPERAND
#undef __GPUBOUNDS_DEVICE

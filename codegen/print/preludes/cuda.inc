typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#if defined(MDH_INDEX_BITS) && MDH_INDEX_BITS == 32
typedef int index_t;
#else
typedef long index_t;
#endif
static_assert(sizeof(long) == 8, "mdh needs a 64-bit target");

#define MDH_INLINE __device__ __forceinline__
#define MDH_KERNEL(name, items) extern "C" __global__ void __launch_bounds__(items, 1) name
#define MDH_UNROLL _Pragma("unroll")
#define MDH_INFINITY __int_as_float(0x7f800000)
#define MDH_NAN __int_as_float(0x7fc00000)
#define mdh_barrier() __syncthreads()
#define mdh_global_barrier() __syncthreads()
#define mdh_shuffle_xor(T, x, distance) ((T)__shfl_xor_sync(0xffffffffu, +(x), distance))
#define mdh_atomic_add atomicAdd
#define mdh_atomic_min atomicMin
#define mdh_atomic_max atomicMax
#define mdh_atomic_and atomicAnd
#define mdh_atomic_or atomicOr
#define mdh_atomic_xor atomicXor
#define mdh_popcount(T, x) (sizeof(T) == 4 ? __popc(x) : __popcll(x))
#define mdh_clz(T, x) (sizeof(T) == 4 ? __clz(x) : __clzll(x))
#define mdh_ctz(T, x) ((sizeof(T) == 4 ? __ffs(x) : __ffsll(x)) - 1)

template <class To, class From> MDH_INLINE To mdh_copy_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
#define mdh_bitcast(To, From, x) mdh_copy_bits<To, From>(x)

// A run is loaded with one instruction, which needs it aligned.
template <class T, int count> struct alignas(sizeof(T) * count) mdh_run { T elements[count]; };
template <class T, int count> MDH_INLINE void mdh_load_run(T* to, const T* from) {
  const mdh_run<T, count> run = *reinterpret_cast<const mdh_run<T, count>*>(from);
  MDH_UNROLL for (int at = 0; at < count; ++at) to[at] = run.elements[at];
}
#define mdh_is_aligned(element, run) ((ulong)&(element) % ((run) * sizeof(element)) == 0)
#define mdh_copy_run(T, to, from, run) mdh_load_run<T, run>(&(to), &(from))

#ifndef MDH_CUDA_EMULATOR // It has its own.
MDH_INLINE float mdh_half_value(ushort bits) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
MDH_INLINE ushort mdh_half_bits(float x) { ushort bits; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); return bits; }
#endif

// The CUDA language for g++, as far as the generated kernels use it. It follows link.h at the head of every module.

#define __device__
#define __host__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time. The section keeps g++ from assuming that the array starts as zeros.
#define __shared__ static __attribute__((section(".bss.shared")))

#define MDH_EMULATOR_EXPORT extern "C" __attribute__((visibility("default")))
#define MDH_EMULATOR_UNCHECKED __attribute__((noinline, no_sanitize("thread", "undefined")))
#define MDH_EMULATOR_HOOK extern "C" __attribute__((used)) MDH_EMULATOR_UNCHECKED void

MDH_EMULATOR_EXPORT mdh::emulator::Link mdh_emulator_link;
mdh::emulator::Link mdh_emulator_link;

// -fsanitize=thread puts one of these calls before each access. No sanitizer library is linked.
#define MDH_EMULATOR_ACCESS(bytes) \
  MDH_EMULATOR_HOOK __tsan_read##bytes(void* at) { mdh_emulator_link.access(at, bytes, false); } \
  MDH_EMULATOR_HOOK __tsan_write##bytes(void* at) { mdh_emulator_link.access(at, bytes, true); }
MDH_EMULATOR_ACCESS(1) MDH_EMULATOR_ACCESS(2) MDH_EMULATOR_ACCESS(4) MDH_EMULATOR_ACCESS(8) MDH_EMULATOR_ACCESS(16)
MDH_EMULATOR_HOOK __tsan_read_range(void* at, long bytes) { mdh_emulator_link.access(at, bytes, false); }
MDH_EMULATOR_HOOK __tsan_write_range(void* at, long bytes) { mdh_emulator_link.access(at, bytes, true); }
MDH_EMULATOR_HOOK __tsan_init() {}

namespace mdh::emulator {

struct Place {
  const char* file;
  int line, column;
};

MDH_EMULATOR_UNCHECKED static Dim3 dimensions(Dim3 Link::*which) { return mdh_emulator_link.*which; }
MDH_EMULATOR_UNCHECKED static unsigned lane() {
  const Dim3 &at = mdh_emulator_link.thread, &size = mdh_emulator_link.blockSize;
  return ((at.z * size.y + at.y) * size.x + at.x) % 32;
}

template <class T> MDH_EMULATOR_UNCHECKED T shuffle(int line, unsigned mask, T value, unsigned source) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "a shuffle moves 4 or 8 bytes");
  unsigned long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = mdh_emulator_link.shuffle(line, mask, bits, source < 32 ? source : lane());
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <int... positions> struct Positions {};
template <class... Parameters, int... positions>
MDH_EMULATOR_UNCHECKED void unpack(void (*kernel)(Parameters...), void** values, Positions<positions...>) {
  kernel(*static_cast<Parameters*>(values[positions])...);
}
template <class... Parameters> constexpr unsigned long parameterBytes() {
  unsigned long bytes = 0;
  ((bytes = (bytes + alignof(Parameters) - 1) / alignof(Parameters) * alignof(Parameters) + sizeof(Parameters)), ...);
  return bytes;
}
template <class... Parameters> void call(void (*kernel)(Parameters...), void** values) {
  static_assert(parameterBytes<Parameters...>() <= 4096, "a kernel's parameters may take at most 4096 bytes");
  unpack(kernel, values, Positions<__integer_pack(sizeof...(Parameters))...>());
}
template <auto kernel> void run(void** values) { call(kernel, values); }
template <class... Parameters> constexpr unsigned long sizes[] = {sizeof(Parameters)..., 0};
template <class... Parameters> constexpr const unsigned long* sizesOf(void (*)(Parameters...)) {
  return sizes<Parameters...>;
}
constexpr long threadBound(long threads = 1024, long = 0, long = 0) { return threads; }

} // namespace mdh::emulator

// -fsanitize=bounds,alignment calls these. Their data start with a place.
MDH_EMULATOR_HOOK __ubsan_handle_out_of_bounds_abort(void* data, void* index) {
  mdh_emulator_link.fault(static_cast<mdh::emulator::Place*>(data)->line,
                          "uses a shared or private array out of bounds, at index", (long)index);
}
MDH_EMULATOR_HOOK __ubsan_handle_type_mismatch_v1_abort(void* data, void* address) {
  mdh_emulator_link.fault(static_cast<mdh::emulator::Place*>(data)->line,
                          "makes a misaligned access; modulo 256 its address is", (long)address & 255);
}

#define threadIdx mdh::emulator::dimensions(&mdh::emulator::Link::thread)
#define blockIdx mdh::emulator::dimensions(&mdh::emulator::Link::block)
#define blockDim mdh::emulator::dimensions(&mdh::emulator::Link::blockSize)
#define gridDim mdh::emulator::dimensions(&mdh::emulator::Link::gridSize)
constexpr int warpSize = 32;

MDH_EMULATOR_UNCHECKED static void __syncthreads(int line = __builtin_LINE()) { mdh_emulator_link.barrier(line); }
inline void __syncwarp(unsigned mask = ~0u, int line = __builtin_LINE()) { mdh::emulator::shuffle(line, mask, 0, 0); }
// The line is a `Line`, so that a width, which is not emulated, does not compile.
namespace mdh::emulator {
enum class Line : int {};
}
#define MDH_EMULATOR_SHUFFLE(name, source) \
  template <class T> \
  T name(unsigned mask, T value, unsigned n, mdh::emulator::Line line = mdh::emulator::Line(__builtin_LINE())) { \
    return mdh::emulator::shuffle(int(line), mask, value, source); \
  }
MDH_EMULATOR_SHUFFLE(__shfl_sync, n % 32)
MDH_EMULATOR_SHUFFLE(__shfl_xor_sync, mdh::emulator::lane() ^ n % 32)
MDH_EMULATOR_SHUFFLE(__shfl_down_sync, mdh::emulator::lane() + n % 32)
MDH_EMULATOR_SHUFFLE(__shfl_up_sync, mdh::emulator::lane() - n % 32)

#define MDH_EMULATOR_ATOMIC(name, value) \
  template <class T> MDH_EMULATOR_UNCHECKED T name(T* at, T term) { \
    static_assert(sizeof(T) == 4, "only atomics on 4 bytes are emulated"); \
    mdh_emulator_link.access(at, sizeof(T), true); \
    const T old = *at; \
    *at = value; \
    return old; \
  }
MDH_EMULATOR_ATOMIC(atomicAdd, T(unsigned(old) + unsigned(term)))
MDH_EMULATOR_ATOMIC(atomicMin, term < old ? term : old) MDH_EMULATOR_ATOMIC(atomicMax, term > old ? term : old)
MDH_EMULATOR_ATOMIC(atomicAnd, old & term) MDH_EMULATOR_ATOMIC(atomicOr, old | term)
MDH_EMULATOR_ATOMIC(atomicXor, old ^ term)

// The C library's would escape the checks.
#define memcpy mdh_emulator_memcpy
__attribute__((always_inline)) inline void* memcpy(void* to, const void* from, unsigned long bytes) {
  if (__builtin_constant_p(bytes) && (bytes == 4 || bytes == 8))
    return __builtin_memcpy(to, from, bytes);
  for (unsigned long at = 0; at < bytes; ++at)
    static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
  return to;
}

template <class T> T __ldg(const T* from) { return *from; }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
// The kernels' prelude spells these two in PTX.
inline float mdh_half_value(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short mdh_half_bits(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
__attribute__((noinline, const)) inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long bytes = (unsigned long)high << 32 | low;
  unsigned result = 0;
  for (int at = 0; at < 4; ++at)
    result |= (bytes >> (selector >> 4 * at & 7) * 8 & 255) << 8 * at;
  return result;
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

#define MDH_EMULATOR_1(name) extern "C" double name(double); extern "C" float name##f(float);
#define MDH_EMULATOR_2(name) extern "C" double name(double, double); extern "C" float name##f(float, float);
MDH_EMULATOR_1(exp) MDH_EMULATOR_1(exp2) MDH_EMULATOR_1(exp10) MDH_EMULATOR_1(expm1) MDH_EMULATOR_1(log)
MDH_EMULATOR_1(log2) MDH_EMULATOR_1(log10) MDH_EMULATOR_1(log1p) MDH_EMULATOR_1(logb) MDH_EMULATOR_1(sqrt)
MDH_EMULATOR_1(cbrt) MDH_EMULATOR_1(sin) MDH_EMULATOR_1(cos) MDH_EMULATOR_1(tan) MDH_EMULATOR_1(asin)
MDH_EMULATOR_1(acos) MDH_EMULATOR_1(atan) MDH_EMULATOR_1(sinh) MDH_EMULATOR_1(cosh) MDH_EMULATOR_1(tanh)
MDH_EMULATOR_1(asinh) MDH_EMULATOR_1(acosh) MDH_EMULATOR_1(atanh) MDH_EMULATOR_1(erf) MDH_EMULATOR_1(erfc)
MDH_EMULATOR_1(tgamma) MDH_EMULATOR_1(lgamma) MDH_EMULATOR_1(fabs) MDH_EMULATOR_1(floor) MDH_EMULATOR_1(ceil)
MDH_EMULATOR_1(trunc) MDH_EMULATOR_1(round) MDH_EMULATOR_1(rint) MDH_EMULATOR_1(nearbyint)
MDH_EMULATOR_2(pow) MDH_EMULATOR_2(hypot) MDH_EMULATOR_2(atan2) MDH_EMULATOR_2(fmod) MDH_EMULATOR_2(remainder)
MDH_EMULATOR_2(fmin) MDH_EMULATOR_2(fmax) MDH_EMULATOR_2(fdim) MDH_EMULATOR_2(copysign) MDH_EMULATOR_2(nextafter)
extern "C" double ldexp(double, int), fma(double, double, double);
extern "C" float ldexpf(float, int), fmaf(float, float, float);

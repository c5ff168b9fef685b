typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long index_t;
#define bool _Bool
_Static_assert(sizeof(int) == 4 && sizeof(long) == 8 && sizeof(void*) == 8, "mdh needs a 64-bit target");

// Not static: Clang 19 would infer a result's range from the one place that calls it, keep that range while it moves the
// call out of its condition, and so lose the lower bound of `x < a ? a : min(b, x)`.
#define MDH_INLINE extern inline __attribute__((always_inline, gnu_inline))
#define MDH_HIDDEN __attribute__((visibility("hidden")))
#define MDH_UNUSED __attribute__((unused))
/* For a function that is not worth the optimiser's time. */
#ifdef __clang__
#define MDH_SELDOM __attribute__((optnone, noinline))
#else
#define MDH_SELDOM __attribute__((cold))
#endif
#define MDH_QUOTE_(x) #x
#define MDH_QUOTE(x) MDH_QUOTE_(x)
#ifdef __clang__
#define MDH_COMPILER "clang-" MDH_QUOTE(__clang_major__)
#else
#define MDH_COMPILER "gcc-" MDH_QUOTE(__GNUC__)
#endif
#define MDH_INFINITY __builtin_inff()
#define MDH_NAN __builtin_nanf("")
#define mdh_bitcast(To, From, x) ((union { From from; To to; }){x}.to)
#define mdh_popcount(T, x) ((T)__builtin_popcountl(x))
#define mdh_clz(T, x) ((T)(__builtin_clzl(x) - (64 - 8 * sizeof(T))))
#define mdh_ctz(T, x) ((T)__builtin_ctzl(x))

// Between the bits of a half and a float, without branches: F and I are float and int, or vectors of them.
#define MDH_PICK(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
#define MDH_HALF_VALUE(F, I, bits) __extension__({ \
    const I mdh_h = bits, mdh_m = (mdh_h & 0x7fff) << 13; \
    const I mdh_small = mdh_bitcast(I, F, mdh_bitcast(F, I, mdh_m + 0x38800000) - 6.103515625e-5f); \
    const I mdh_large = mdh_m + 0x38000000 + ((0x0f7fffff - mdh_m) >> 31 & 0x38000000); \
    mdh_bitcast(F, I, MDH_PICK((mdh_m - 0x800000) >> 31, mdh_small, mdh_large) | (-(mdh_h >> 15) & ~0x7fffffff)); })
#define MDH_HALF_BITS(F, I, x) __extension__({ \
    const I mdh_f = mdh_bitcast(I, F, x), mdh_m = mdh_f & 0x7fffffff; \
    const I mdh_small = mdh_bitcast(I, F, mdh_bitcast(F, I, mdh_m) + 0.5f) - 0x3f000000; \
    const I mdh_normal = (mdh_m - 0x37fff001 + (mdh_m >> 13 & 1)) >> 13; \
    const I mdh_beyond = 0x7c00 | ((0x7f800000 - mdh_m) >> 31 & (0x200 | (mdh_m >> 13 & 0x3ff))); \
    const I mdh_large = MDH_PICK((mdh_m - 0x47800000) >> 31, mdh_normal, mdh_beyond); \
    MDH_PICK((mdh_m - 0x38800000) >> 31, mdh_small, mdh_large) | (mdh_f >> 16 & 0x8000); })
#if defined(__F16C__) && defined(__FLT16_MAX__)
#define MDH_NATIVE_HALF
MDH_INLINE float mdh_half_value(ushort bits) { return __extension__ mdh_bitcast(_Float16, ushort, bits); }
MDH_INLINE ushort mdh_half_bits(float x) { return __extension__ mdh_bitcast(ushort, _Float16, (_Float16)x); }
#else
MDH_INLINE float mdh_half_value(ushort bits) { return MDH_HALF_VALUE(float, int, bits); }
MDH_INLINE ushort mdh_half_bits(float x) { return (ushort)MDH_HALF_BITS(float, int, x); }
#endif

// The kernel for mdh1_share that runs a function. SSE2 has no instructions for the extremes of 32-bit integers.
#define MDH_PASS_FOR(name, isa, target) \
  target static void name##_##isa(const mdh_value* values, void* const* data, long long part, MDH_UNUSED void* local) { \
    name(values, data, part); \
  }
#ifdef __x86_64__
#define MDH_PASS(name) MDH_PASS_FOR(name, baseline, ) MDH_PASS_FOR(name, avx2, __attribute__((target("avx2")))) \
  static mdh_cpu_kernel* const name##_kernel[MDH_ISA_COUNT] = {name##_baseline, name##_avx2, 0};
#else
#define MDH_PASS(name) MDH_PASS_FOR(name, baseline, ) \
  static mdh_cpu_kernel* const name##_kernel[MDH_ISA_COUNT] = {name##_baseline, 0, 0};
#endif


// Masks on x86, in C and in an OpenCL that Clang compiles for the host. They move bits, so there is
// one function for each size of element and number of lanes, such as mdh_read_int16.
#if defined(__AVX2__) && defined(__x86_64__) && (defined(__clang__) || !defined(__OPENCL_C_VERSION__))
#define MDH_X86_LANES
#ifdef __OPENCL_C_VERSION__
typedef long mdh_long;
#define MDH_X86_INLINE static inline __attribute__((always_inline))
#define MDH_SAME_BITS(V, x) __builtin_astype(x, V)
#define MDH_ADDRESS(element) ((void*)(size_t)&(element))
#else
typedef long long mdh_long;
#define MDH_X86_INLINE MDH_INLINE
#define MDH_SAME_BITS(V, x) ((V)(x))
#define MDH_ADDRESS(element) ((void*)&(element))
#endif
typedef char mdh_char;
typedef short mdh_short;
typedef int mdh_int;
#define MDH_BITS(T, n) typedef mdh_##T mdh_##T##n __attribute__((vector_size(sizeof(T) * n)));
#define MDH_ALL_BITS(T) MDH_BITS(T, 2) MDH_BITS(T, 4) MDH_BITS(T, 8) MDH_BITS(T, 16)
MDH_ALL_BITS(char) MDH_ALL_BITS(short) MDH_ALL_BITS(int) MDH_ALL_BITS(long)
#define MDH_BITS_charv char
#define MDH_BITS_scharv char
#define MDH_BITS_ucharv char
#define MDH_BITS_shortv short
#define MDH_BITS_ushortv short
#define MDH_BITS_intv int
#define MDH_BITS_uintv int
#define MDH_BITS_floatv int
#define MDH_BITS_longv long
#define MDH_BITS_ulongv long
#define MDH_BITS_doublev long
#define MDH_FOR(prefix, V) MDH_PASTE(prefix, MDH_PASTE(MDH_BITS_##V, LANES))
#define MDH_TO_BITS(V, x) MDH_SAME_BITS(MDH_FOR(mdh_, V), x)

#define MDH_READ(B) MDH_X86_INLINE mdh_##B mdh_read_##B(void* at, mdh_##B mask, mdh_##B rest)
#define MDH_WRITE(B) MDH_X86_INLINE void mdh_write_##B(void* at, mdh_##B mask, mdh_##B x)
#define MDH_ANY(B) MDH_X86_INLINE int mdh_any_##B(mdh_##B mask)
#define MDH_PAIR(Whole, Half) union { mdh_##Whole whole; mdh_##Half halves[2]; }
#define MDH_HALF_OF(B, Whole) \
  MDH_READ(B) { \
    MDH_PAIR(Whole, B) m = {.halves = {mask}}, v = {.halves = {rest}}; \
    v.whole = mdh_read_##Whole(at, m.whole, v.whole); \
    return v.halves[0]; \
  } \
  MDH_ANY(B) { MDH_PAIR(Whole, B) m = {.halves = {mask}}; return mdh_any_##Whole(m.whole); } \
  MDH_WRITE(B) { MDH_PAIR(Whole, B) m = {.halves = {mask}}, v = {.halves = {x}}; mdh_write_##Whole(at, m.whole, v.whole); }
#define MDH_TWO_OF(B, Half) \
  MDH_READ(B) { \
    MDH_PAIR(B, Half) m = {mask}, v = {rest}; \
    v.halves[0] = mdh_read_##Half(at, m.halves[0], v.halves[0]); \
    v.halves[1] = mdh_read_##Half((char*)at + sizeof mask / 2, m.halves[1], v.halves[1]); \
    return v.whole; \
  } \
  MDH_ANY(B) { MDH_PAIR(B, Half) m = {mask}; return mdh_any_##Half(m.halves[0] | m.halves[1]); } \
  MDH_WRITE(B) { \
    MDH_PAIR(B, Half) m = {mask}, v = {x}; \
    mdh_write_##Half(at, m.halves[0], v.halves[0]); \
    mdh_write_##Half((char*)at + sizeof mask / 2, m.halves[1], v.halves[1]); \
  }
#define MDH_FIRST_LANES(V, count) \
  ((MDH_FOR(mdh_, V))((MDH_FOR(mdh_, V)){MDH_PASTE(MDH_FROM, LANES)(0)} < (MDH_BITS_##V)(count)))
#define MDH_MASK_FOR(V, mask) __builtin_convertvector(mask, MDH_FOR(mdh_, V))
#define MDH_X86_LOAD_SOME(V, element, count) MDH_SAME_BITS(V, MDH_FOR(mdh_read_, V)( \
    MDH_ADDRESS(element), MDH_FIRST_LANES(V, count), MDH_TO_BITS(V, mdh_splat(V, (&(element))[(count) - 1]))))
#define MDH_X86_LOAD_WHERE(V, element, mask) \
  MDH_SAME_BITS(V, MDH_FOR(mdh_read_, V)(MDH_ADDRESS(element), MDH_MASK_FOR(V, mask), MDH_TO_BITS(V, mdh_splat(V, 0))))
#define MDH_X86_WRITE(V, element, x, mask) MDH_FOR(mdh_write_, V)(MDH_ADDRESS(element), mask, MDH_TO_BITS(V, x))

#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define MDH_NATIVE(B, mode, size, bits) \
  MDH_READ(B) { return __builtin_ia32_loaddqu##mode##bits##_mask(at, rest, __builtin_ia32_cvt##size##2mask##bits(mask)); } \
  MDH_ANY(B) { return __builtin_ia32_cvt##size##2mask##bits(mask) != 0; } \
  MDH_WRITE(B) { __builtin_ia32_storedqu##mode##bits##_mask(at, x, __builtin_ia32_cvt##size##2mask##bits(mask)); }
MDH_NATIVE(char16, qi, b, 128) MDH_HALF_OF(char8, char16) MDH_HALF_OF(char4, char8) MDH_HALF_OF(char2, char4)
MDH_NATIVE(short16, hi, w, 256) MDH_NATIVE(short8, hi, w, 128) MDH_HALF_OF(short4, short8) MDH_HALF_OF(short2, short4)
MDH_NATIVE(int16, si, d, 512) MDH_NATIVE(int8, si, d, 256) MDH_NATIVE(int4, si, d, 128)
MDH_NATIVE(long8, di, q, 512) MDH_NATIVE(long4, di, q, 256) MDH_NATIVE(long2, di, q, 128)
#define MDH_IF_MASKABLE(V, native, portable) native
#define MDH_X86_STORE_WHERE(T, M, V, element, x, mask) MDH_X86_WRITE(V, element, x, MDH_MASK_FOR(V, mask))
#define mdh_store_some(T, V, element, x, count) MDH_X86_WRITE(V, element, x, MDH_FIRST_LANES(V, count))
#else
#define MDH_NATIVE(B, suffix, Real, signs) \
  MDH_ANY(B) { return __builtin_ia32_movmsk##signs(MDH_SAME_BITS(Real __attribute__((vector_size(sizeof mask))), mask)) != 0; } \
  MDH_READ(B) { return __builtin_ia32_maskload##suffix(at, mask) | (rest & ~mask); } \
  MDH_WRITE(B) { __builtin_ia32_maskstore##suffix(at, mask, x); }
MDH_NATIVE(int8, d256, float, ps256) MDH_NATIVE(int4, d, float, ps) MDH_TWO_OF(int16, int8)
MDH_NATIVE(long4, q256, double, pd256) MDH_NATIVE(long2, q, double, pd) MDH_TWO_OF(long8, long4)
#define MDH_IF_MASKABLE(V, native, portable) MDH_PASTE(MDH_MASKABLE_, MDH_BITS_##V)(native, portable)
#define MDH_MASKABLE_char(native, portable) portable
#define MDH_MASKABLE_short(native, portable) portable
#define MDH_MASKABLE_int(native, portable) native
#define MDH_MASKABLE_long(native, portable) native
// Before Zen 4, AMD's masked stores take over ten cycles. So whole vectors and counted lanes go without them.
#define MDH_X86_STORE_WHERE(T, M, V, element, x, mask) do { \
    if (mdh_all(mask)) mdh_store(V, element, x); else MDH_X86_WRITE(V, element, x, MDH_MASK_FOR(V, mask)); \
  } while (0)
#define mdh_store_some MDH_STORE_SOME
#endif
MDH_HALF_OF(int2, int4) MDH_TWO_OF(long16, long8)
#undef mdh_any
#undef mdh_all
#define mdh_any(mask) (sizeof(maskv) == 4 * LANES ? MDH_FOR(mdh_any_, intv)(MDH_MASK_FOR(intv, mask)) \
                                                  : MDH_FOR(mdh_any_, longv)(MDH_MASK_FOR(longv, mask)))
#define mdh_all(mask) (!mdh_any(~(mask)))
#else
#define MDH_IF_MASKABLE(V, native, portable) portable
#define mdh_store_some MDH_STORE_SOME
#endif

// Keeps Clang from joining loads into a gather instruction, which the microcode against Downfall makes slow.
#if defined(__AVX2__) && defined(__x86_64__) && defined(__clang__)
MDH_X86_INLINE long mdh_single(long index) { __asm__("" : "+r"(index)); return index; }
#else
#define mdh_single(index) (index)
#endif

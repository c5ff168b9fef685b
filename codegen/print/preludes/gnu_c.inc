#ifndef MDH_ISA
#define MDH_ISA baseline
#endif
#define MDH_KERNEL(name) MDH_HIDDEN void MDH_PASTE(name##_, MDH_ISA)
#ifdef __clang__
#define MDH_UNROLL _Pragma("unroll")
#else
#define MDH_UNROLL _Pragma("GCC unroll 64")
#endif
#define mdh_prefetch(element) __builtin_prefetch(&(element), 1)
#define mdh_is_aligned(element, run) ((ulong)&(element) % ((run) * sizeof(element)) == 0)

// gcc 12 would turn `a & b` on masks of 64-bit lanes into a choice that it cannot always compile without SSE4.1.
#if __GNUC__ == 12 && !defined(__clang__) && defined(__SSE2__) && !defined(__SSE4_1__)
#pragma GCC optimize("no-tree-forwprop")
#endif

// Vectors have LANES elements. A mask has all bits set in the lanes that are true.
#define MDH_VECTOR(T, name) typedef T name __attribute__((vector_size(sizeof(T) * LANES), aligned(1), unused))
#define mdh_lane(T, vector, lane) (vector)[lane]
#define mdh_splat(V, x) ((x) - (V){0})
#define mdh_lane_numbers(V) ((V){MDH_PASTE(MDH_FROM, LANES)(0)})
// Doubles divide 32-bit integers exactly, and no instruction divides vectors of those.
#if defined(__AVX512VL__) && !defined(__clang__) // gcc 12 fails to widen 16 integers that it keeps on the stack.
#define MDH_IN_REGISTER(x) ({ __auto_type mdh_held = x; __asm__("" : "+v"(mdh_held)); mdh_held; })
#else
#define MDH_IN_REGISTER(x) (x)
#endif
#define MDH_DOUBLES(x) __builtin_convertvector(MDH_IN_REGISTER(x), double __attribute__((vector_size(8 * LANES))))
#define mdh_divide_lanes(T, V, a, b) __builtin_convertvector(MDH_DOUBLES(a) / MDH_DOUBLES(b), V)
#define mdh_convert(T, V, x) __builtin_convertvector(x, V)
#define mdh_reinterpret(T, V, x) ((V)(x))
#define mdh_load(V, element) (*(const V*)&(element))
#define mdh_store(V, element, x) (*(V*)&(element) = (x))
#ifdef __SSE2__
// In pieces of 16 bytes, since malloc aligns no further.
typedef long long mdh_piece __attribute__((vector_size(16)));
#ifdef __clang__
#define MDH_STREAM_PIECE(to, x) __builtin_nontemporal_store(x, to)
#else
#define MDH_STREAM_PIECE(to, x) __builtin_ia32_movntdq(to, x)
#endif
#define mdh_stream(V, element, x, bypasses) do { \
    const union { V whole; mdh_piece pieces[(sizeof(V) + 15) / 16]; } mdh_x = {x}; \
    if (!(bypasses) || sizeof(V) < 16 || (ulong)&(element) % 16 != 0) { mdh_store(V, element, mdh_x.whole); break; } \
    MDH_UNROLL for (int mdh_p = 0; mdh_p < (int)(sizeof(V) / 16); ++mdh_p) \
      MDH_STREAM_PIECE((mdh_piece*)&(element) + mdh_p, mdh_x.pieces[mdh_p]); \
  } while (0)
#define mdh_stream_fence() __builtin_ia32_sfence()
#else
#define mdh_stream(V, element, x, bypasses) mdh_store(V, element, x)
#define mdh_stream_fence()
#endif
#define mdh_select(V, M, mask, a, b) ((V)(((mask) & (M)(a)) | (~(mask) & (M)(b))))
#define MDH_EACH_LANE(V, value) \
  ({ V mdh_r = {0}; MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) mdh_r[mdh_l] = value; mdh_r; })
#define mdh_map1(V, f, a) ({ const V mdh_a = a; MDH_EACH_LANE(V, f(mdh_a[mdh_l])); })
#define mdh_map2(V, f, a, b) \
  ({ const V mdh_a = a; const __auto_type mdh_b = b; MDH_EACH_LANE(V, f(mdh_a[mdh_l], mdh_b[mdh_l])); })
// Partial vectors, where the processor has no instructions for them.
#define MDH_LOAD_SOME(V, element, count) \
  ((count) == LANES ? mdh_load(V, element) : MDH_EACH_LANE(V, (&(element))[mdh_min(mdh_l, (count) - 1)]))
#define MDH_LOAD_WHERE(V, element, mask) \
  (mdh_all(mask) ? mdh_load(V, element) : MDH_EACH_LANE(V, (mask)[mdh_l] ? (&(element))[mdh_l] : 0))
// One piece for each bit of the count.
#define MDH_STORE_SOME(T, V, element, x, count) do { \
    if ((count) == LANES) { mdh_store(V, element, x); break; } \
    const V mdh_x = x; \
    MDH_UNROLL for (int mdh_n = LANES / 2; mdh_n > 0; mdh_n /= 2) \
      if ((count) & mdh_n) \
        __builtin_memcpy(&(element) + ((count) & -2 * mdh_n), (const T*)&mdh_x + ((count) & -2 * mdh_n), mdh_n * sizeof(T)); \
  } while (0)
// A lane that is false writes to the stack, which costs less than a branch that cannot be predicted.
#define MDH_STORE_WHERE(T, M, V, element, x, mask) do { \
    if (mdh_all(mask)) { mdh_store(V, element, x); break; } \
    if (!mdh_any(mask)) break; \
    T mdh_sink[LANES]; \
    MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) ((mask)[mdh_l] ? &(element) : mdh_sink)[mdh_l] = (x)[mdh_l]; \
  } while (0)
#define mdh_all(mask) (!mdh_any(~(mask)))
#ifdef __clang__
#define mdh_any(mask) (__builtin_reduce_or((mask) < 0) != 0)
#define mdh_map3(V, f, a, b, c) __builtin_elementwise_fma(a, b, c) // Only fma has three operands.
#else
// gcc 12 does not find these instructions by itself. A vector of another width or type takes the portable way.
#if defined(__AVX512BW__) && MDH_VECTOR_BYTES == 64
#define MDH_NATIVE_BYTES 64
#define MDH_NATIVE_EXTREME(op, suffix, a, b) __builtin_ia32_##op##suffix##512_mask(a, b, b, -1, 4)
#define MDH_NATIVE_FMA(op, suffix, a, b, c) __builtin_ia32_##op##suffix##512_mask(a, b, c, -1, 4)
#elif defined(__AVX2__) && defined(__FMA__)
#define MDH_NATIVE_BYTES 32
#define MDH_NATIVE_EXTREME(op, suffix, a, b) __builtin_ia32_##op##suffix##256(a, b)
#define MDH_NATIVE_FMA(op, suffix, a, b, c) __builtin_ia32_##op##suffix##256(a, b, c)
#elif defined(__SSE2__)
#define MDH_NATIVE_BYTES 16
#define MDH_NATIVE_EXTREME(op, suffix, a, b) __builtin_ia32_##op##suffix(a, b)
#endif
#define MDH_ANY_LANE(m) \
  ({ long mdh_bits = 0; MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) mdh_bits |= m[mdh_l]; mdh_bits < 0; })
#ifdef MDH_NATIVE_BYTES
typedef float mdh_ps __attribute__((vector_size(MDH_NATIVE_BYTES)));
typedef double mdh_pd __attribute__((vector_size(MDH_NATIVE_BYTES)));
typedef char mdh_pb __attribute__((vector_size(MDH_NATIVE_BYTES)));
// The branch that is not chosen must compile too.
#define MDH_AS(To, x) ((To)__builtin_choose_expr(sizeof(x) == sizeof(To), x, (To){0}))
#define MDH_BY_TYPE(V, native, op, portable) \
  _Generic((char(*)[sizeof(V)])0, default: portable, char(*)[MDH_NATIVE_BYTES]: _Generic(mdh_a[0], default: portable, \
           float: ({ const mdh_ps mdh_n = native(op, ps); MDH_AS(V, mdh_n); }), \
           double: ({ const mdh_pd mdh_n = native(op, pd); MDH_AS(V, mdh_n); })))
#define MDH_EXTREME_OF(op, s) MDH_NATIVE_EXTREME(op, s, MDH_AS(mdh_##s, mdh_b), MDH_AS(mdh_##s, mdh_a))
#define MDH_FMA_OF(op, s) MDH_NATIVE_FMA(op, s, MDH_AS(mdh_##s, mdh_a), MDH_AS(mdh_##s, mdh_b), MDH_AS(mdh_##s, mdh_c))
#define mdh_min_lanes(V, M, a, b) \
  MDH_WITH(V, a, b, (V){0}, MDH_BY_TYPE(V, MDH_EXTREME_OF, min, mdh_select(V, M, mdh_b < mdh_a, mdh_b, mdh_a)))
#define mdh_max_lanes(V, M, a, b) \
  MDH_WITH(V, a, b, (V){0}, MDH_BY_TYPE(V, MDH_EXTREME_OF, max, mdh_select(V, M, mdh_a < mdh_b, mdh_b, mdh_a)))
#endif
#if MDH_NATIVE_BYTES == 16
#define mdh_any(mask) \
  ({ const maskv mdh_m = mask; sizeof mdh_m == 16 ? __builtin_ia32_pmovmskb128(MDH_AS(mdh_pb, mdh_m)) != 0 : MDH_ANY_LANE(mdh_m); })
#else
#define mdh_any(mask) ({ const maskv mdh_m = mask; MDH_ANY_LANE(mdh_m); })
#endif
#define MDH_WITH(V, a, b, c, value) ({ MDH_UNUSED const V mdh_a = a, mdh_b = b, mdh_c = c; value; })
#define MDH_LANE_FMA(V, f) MDH_EACH_LANE(V, f(mdh_a[mdh_l], mdh_b[mdh_l], mdh_c[mdh_l]))
#ifdef MDH_NATIVE_FMA
#define mdh_map3(V, f, a, b, c) MDH_WITH(V, a, b, c, MDH_BY_TYPE(V, MDH_FMA_OF, vfmadd, MDH_LANE_FMA(V, f)))
#else
#define mdh_map3(V, f, a, b, c) MDH_WITH(V, a, b, c, MDH_LANE_FMA(V, f))
#endif
#endif

#define mdh_round_to_odd_lanes(x) \
  ({ const ulongv mdh_d = (ulongv)(x); __builtin_convertvector((doublev)MDH_STICKY(mdh_d), floatv); })
#define MDH_HALF_VALUES(bits) MDH_HALF_VALUE(floatv, intv, __builtin_convertvector(bits, intv))
#define MDH_HALVES(x) __builtin_convertvector(MDH_HALF_BITS(floatv, intv, x), ushortv)
#if defined(MDH_NATIVE_HALF) && defined(__clang__)
#define MDH_HALF_VECTOR _Float16 __attribute__((vector_size(2 * LANES)))
#define mdh_half_value_lanes(bits) __builtin_convertvector((MDH_HALF_VECTOR)(bits), floatv)
#define mdh_half_bits_lanes(x) ((ushortv)__builtin_convertvector(x, MDH_HALF_VECTOR))
#elif defined(MDH_NATIVE_HALF) && MDH_NATIVE_BYTES >= 32
typedef short mdh_ph __attribute__((vector_size(MDH_NATIVE_BYTES / 2)));
#if MDH_NATIVE_BYTES == 64
#define MDH_NATIVE_WIDEN(bits) __builtin_ia32_vcvtph2ps512_mask(bits, (mdh_ps){0}, -1, 4)
#define MDH_NATIVE_NARROW(x) __builtin_ia32_vcvtps2ph512_mask(x, 4, (mdh_ph){0}, -1)
#else
#define MDH_NATIVE_WIDEN(bits) __builtin_ia32_vcvtph2ps256(bits)
#define MDH_NATIVE_NARROW(x) __builtin_ia32_vcvtps2ph256(x, 4)
#endif
#define mdh_half_value_lanes(bits) ({ const ushortv mdh_u = bits; \
    __builtin_choose_expr(sizeof mdh_u == sizeof(mdh_ph), MDH_NATIVE_WIDEN(MDH_AS(mdh_ph, mdh_u)), MDH_HALF_VALUES(mdh_u)); })
#define mdh_half_bits_lanes(x) ({ const floatv mdh_v = x; \
    (ushortv)__builtin_choose_expr(sizeof mdh_v == sizeof(mdh_ps), MDH_NATIVE_NARROW(MDH_AS(mdh_ps, mdh_v)), MDH_HALVES(mdh_v)); })
#else
#define mdh_half_value_lanes MDH_HALF_VALUES
#define mdh_half_bits_lanes MDH_HALVES
#endif

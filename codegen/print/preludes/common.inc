// A NaN in b is skipped.
#define MDH_EXTREMES(T) \
  MDH_INLINE T mdh_min_##T(T a, T b) { return b < a ? b : a; } \
  MDH_INLINE T mdh_max_##T(T a, T b) { return b > a ? b : a; }
MDH_EXTREMES(int) MDH_EXTREMES(uint) MDH_EXTREMES(long) MDH_EXTREMES(ulong) MDH_EXTREMES(float)
#ifndef MDH_NO_DOUBLE
MDH_EXTREMES(double)
#endif
MDH_INLINE index_t mdh_min(index_t a, index_t b) { return b < a ? b : a; }
MDH_INLINE index_t mdh_max(index_t a, index_t b) { return b > a ? b : a; }
#ifndef mdh_min_lanes
#define mdh_min_lanes(V, M, a, b) mdh_select(V, M, (b) < (a), b, a)
#define mdh_max_lanes(V, M, a, b) mdh_select(V, M, (a) < (b), b, a)
#endif

#ifndef MDH_VECTOR_BYTES
#define MDH_VECTOR_BYTES 32
#endif
#if MDH_VECTOR_BYTES == 16
#define MDH_BY_WIDTH(for16, for32, for64) for16
#elif MDH_VECTOR_BYTES == 32
#define MDH_BY_WIDTH(for16, for32, for64) for32
#else
#define MDH_BY_WIDTH(for16, for32, for64) for64
#endif
#define MDH_PASTE_(a, b) a##b
#define MDH_PASTE(a, b) MDH_PASTE_(a, b)

// A bfloat is the upper half of a float. A NaN is not rounded, which could carry it away, but made quiet.
#define MDH_NAN_MASK(u) (0u - ((0x7f800000u - ((u) & 0x7fffffffu)) >> 31))
#define MDH_BFLOAT_BITS(u) ((((u) + (~MDH_NAN_MASK(u) & (0x7fffu + ((u) >> 16 & 1u)))) >> 16) | (MDH_NAN_MASK(u) & 0x40u))
MDH_INLINE float mdh_bfloat_value(ushort bits) { return mdh_bitcast(float, uint, (uint)bits << 16); }
MDH_INLINE ushort mdh_bfloat_bits(float x) { const uint u = mdh_bitcast(uint, float, x); return (ushort)MDH_BFLOAT_BITS(u); }
#define mdh_bfloat_value_lanes(bits) mdh_reinterpret(float, floatv, mdh_convert(uint, uintv, bits) << 16)
#ifdef __OPENCL_C_VERSION__
#define MDH_BFLOATS(n) \
  MDH_INLINE ushort##n mdh_bfloat_bits##n(float##n x) { return convert_ushort##n(MDH_BFLOAT_BITS(as_uint##n(x))); }
MDH_BFLOATS(2) MDH_BFLOATS(4) MDH_BFLOATS(8) MDH_BFLOATS(16)
#define mdh_bfloat_bits_lanes(x) MDH_PASTE(mdh_bfloat_bits, LANES)(x)
#else
#define mdh_bfloat_bits_lanes(x) ({ const uintv mdh_w = (uintv)(x); mdh_convert(ushort, ushortv, MDH_BFLOAT_BITS(mdh_w)); })
#endif

// A double on its way to a half keeps 13 bits, and the others only set the last of these, so it is rounded once. That is
// two more than any half has, and few enough for a subnormal float to hold them wherever a bfloat is not zero.
#define MDH_STICKY(bits) (((bits) | (((bits) & 0xfffffffffful) + 0xfffffffffful)) & ~0xfffffffffful)
#ifndef MDH_NO_DOUBLE
MDH_INLINE float mdh_round_to_odd(double x) {
  return (float)mdh_bitcast(double, ulong, MDH_STICKY(mdh_bitcast(ulong, double, x)));
}
#ifdef __OPENCL_C_VERSION__
#define MDH_ROUND_TO_ODD(n) \
  MDH_INLINE float##n mdh_round_to_odd##n(double##n x) { return convert_float##n(as_double##n(MDH_STICKY(as_ulong##n(x)))); }
MDH_ROUND_TO_ODD(2) MDH_ROUND_TO_ODD(4) MDH_ROUND_TO_ODD(8) MDH_ROUND_TO_ODD(16)
#endif
#endif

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

// A double on its way to a half: what a float would lose only sets its last bit, so the number is rounded once.
#define MDH_STICKY(bits) (((bits) | (((bits) & 0x1ffffffful) + 0x1ffffffful)) & ~0x1ffffffful)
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

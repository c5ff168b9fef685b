
// Functions of <math.h> on vectors. Each is written for the processor's own width, and a kernel's vector is cut or
// repeated to fit, so a lane's result depends neither on its place, nor on its neighbours, nor on LANES.
#if !defined(__OPENCL_C_VERSION__) || (defined(__clang__) && defined(__x86_64__))
#if defined(__AVX512DQ__) && MDH_VECTOR_BYTES == 64
#define MDH_MATH_BYTES 64
#define MDH_MATH_ZEROS 0, 0, 0, 0, 0, 0, 0, 0 // OpenCL wants every element of an initialiser.
#elif defined(__AVX2__) && defined(__FMA__)
#define MDH_MATH_BYTES 32
#define MDH_MATH_ZEROS 0, 0, 0, 0
#else
#define MDH_MATH_BYTES 16
#define MDH_MATH_ZEROS 0, 0
#endif
typedef long mdh_math_longs __attribute__((vector_size(MDH_MATH_BYTES)));
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
#define MDH_MATH_FUSES
#endif
#define MDH_MATH static inline __attribute__((always_inline, unused))
#define MDH_MATH_RARE static __attribute__((noinline, cold, unused))
#define MDH_USUALLY(condition) __builtin_expect(condition, 1)

#define MDH_FITTING(part, whole) (int)((sizeof(whole) + sizeof(part) - 1) / sizeof(part))
#define MDH_PIECES(V, Piece, name, value) \
  union { V copies[MDH_FITTING(V, Piece)]; Piece pieces[MDH_FITTING(Piece, V)]; } name; \
  name.copies[0] = value; \
  MDH_UNROLL for (int mdh_p = 1; mdh_p < MDH_FITTING(V, Piece); ++mdh_p) name.copies[mdh_p] = name.copies[0];
#define MDH_EACH_PIECE(V, Piece, value) \
  MDH_UNROLL for (int mdh_p = 0; mdh_p < MDH_FITTING(Piece, V); ++mdh_p) mdh_first.pieces[mdh_p] = value; \
  mdh_first.copies[0];
#define mdh_math1(V, T, f, a) ({ MDH_PIECES(V, mdh_##T##_vector, mdh_first, a) \
    MDH_EACH_PIECE(V, mdh_##T##_vector, mdh_##T##_##f(mdh_first.pieces[mdh_p])) })
#define mdh_math2(V, T, f, a, b) ({ MDH_PIECES(V, mdh_##T##_vector, mdh_first, a) \
    MDH_PIECES(V, mdh_##T##_vector, mdh_second, b) \
    MDH_EACH_PIECE(V, mdh_##T##_vector, mdh_##T##_##f(mdh_first.pieces[mdh_p], mdh_second.pieces[mdh_p])) })
// A kernel that calls a function on vectors takes it for single numbers too, so that equal operands give equal results.
#define mdh_scalar_math(T, f) mdh_##T##_one_##f
// The name is pasted at once, since a driver may define it as a macro.
#define MDH_SCALAR_MATH static __attribute__((noinline, const, unused))
#define MDH_SCALAR_MATH1(T, f) MDH_SCALAR_MATH T mdh_##T##_one_##f(T a) { return mdh_##T##_##f(mdh_##T##_all(a))[0]; }
#define MDH_SCALAR_MATH2(T, f) \
  MDH_SCALAR_MATH T mdh_##T##_one_##f(T a, T b) { return mdh_##T##_##f(mdh_##T##_all(a), mdh_##T##_all(b))[0]; }
#define mdh_small_power(V, a, n) ({ const V mdh_a = a, mdh_square = mdh_a * mdh_a; \
    n == 2 ? mdh_square : mdh_square * (n == 3 ? mdh_a : mdh_square); })

#ifdef __OPENCL_C_VERSION__
#define MDH_MATH_TABLE static __constant
#else
#define MDH_MATH_TABLE MDH_UNUSED static const
#endif
#define mdh_float_or(forFloat, forDouble) forFloat
#define mdh_double_or(forFloat, forDouble) forDouble
#else
#define mdh_math1(V, T, f, a) f(a)
#define mdh_math2(V, T, f, a, b) f(a, b)
#define mdh_scalar_math(T, f) f
#define mdh_small_power(V, a, n) pown(a, n)
#endif

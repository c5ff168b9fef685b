// The instructions that the other functions are made of, and the functions whose results are exact.
typedef $or(float, double) $real;
typedef $or(uint, ulong) $word;
typedef $real $vector __attribute__((vector_size(MDH_MATH_BYTES)));
typedef $word $bits __attribute__((vector_size(MDH_MATH_BYTES)));
enum { $lanes = MDH_MATH_BYTES / sizeof($real), $fraction_bits = $or(23, 52), $bias = $or(127, 1023) };
#define $all(x) (($real)(x) - ($vector)(mdh_math_longs){MDH_MATH_ZEROS})
#define $sign_bit (($word)1 << $or(31, 63))
#define $x86(name, tail) $or(__builtin_ia32_##name##ps##tail, __builtin_ia32_##name##pd##tail)
#define $by_lane(value) ({ $vector all = $all(0); for (int l = 0; l < $lanes; ++l) all[l] = value; all; })
#ifdef __OPENCL_C_VERSION__
#define $library(name) name
#else
#define $library(name) $or(__builtin_##name##f, __builtin_##name)
#endif

#define $select(condition, a, b) $blend(($bits)(condition), a, b)
MDH_MATH $vector $blend($bits mask, $vector a, $vector b) { return ($vector)((mask & ($bits)a) | (~mask & ($bits)b)); }
MDH_MATH $vector $fabs($vector x) { return ($vector)(($bits)x & ~$sign_bit); }
MDH_MATH $vector $or_sign($vector x, $vector sign) { return ($vector)(($bits)x | (($bits)sign & $sign_bit)); }
MDH_MATH $vector $copysign($vector x, $vector sign) { return $or_sign($fabs(x), sign); }

// Where an operand is a NaN, min and max give b, and all_below is false.
#if MDH_MATH_BYTES == 64
#ifdef __clang__
#define $min(a, b) $x86(min, 512)(a, b, 4)
#define $max(a, b) $x86(max, 512)(a, b, 4)
#else
#define $min(a, b) $x86(min, 512_mask)(a, b, $all(0), -1, 4)
#define $max(a, b) $x86(max, 512_mask)(a, b, $all(0), -1, 4)
#endif
#define $not_below(a, b) $x86(cmp, 512_mask)(a, b, 5, -1, 4)
#define $all_below(a, b) ($not_below(a, b) == 0)
#elif MDH_MATH_BYTES == 32
#define $min $x86(min, 256)
#define $max $x86(max, 256)
#define $all_below(a, b) ($x86(movmsk, 256)(($vector)~((a) < (b))) == 0)
#elif defined(__SSE2__)
#define $min $x86(min, )
#define $max $x86(max, )
#define $all_below(a, b) ($x86(movmsk, )(($vector)~((a) < (b))) == 0)
#else
MDH_MATH $vector $min($vector a, $vector b) { return $select(a < b, a, b); }
MDH_MATH $vector $max($vector a, $vector b) { return $select(a > b, a, b); }
MDH_MATH int $all_below($vector a, $vector b) {
  const $bits below = ($bits)(a < b);
  return $or(below[2] & below[3] &, ) below[0] & below[1] & 1;
}
#endif

// a * b + c, rounded once where the processor can.
MDH_MATH $vector $mad($vector a, $vector b, $vector c) {
#ifndef MDH_MATH_FUSES
  return a * b + c;
#elif __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#elif MDH_MATH_BYTES == 64
  return $x86(vfmadd, 512_mask)(a, b, c, -1, 4);
#elif MDH_MATH_BYTES == 32
  return $x86(vfmadd, 256)(a, b, c);
#else
  return $by_lane($library(fma)(a[l], b[l], c[l]));
#endif
}

// c - a * b for a c close to the product, whose low half is not lost.
MDH_MATH $vector $less_product($vector c, $vector a, $vector b) {
#ifdef MDH_MATH_FUSES
  return $mad(-a, b, c);
#else
  const $word upper = ~($word)0 << $or(12, 27);
  const $vector a1 = ($vector)(($bits)a & upper), a2 = a - a1, b1 = ($vector)(($bits)b & upper), b2 = b - b1;
  return c - a1 * b1 - a1 * b2 - a2 * b1 - a2 * b2;
#endif
}

// The sum and its rounding error, if a is the larger or zero.
typedef struct { $vector high, low; } $pair;
MDH_MATH $pair $exact_sum($vector a, $vector b) {
  const $vector sum = a + b;
  return ($pair){sum, a - sum + b};
}

MDH_MATH $vector $sqrt($vector x) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#elif MDH_MATH_BYTES == 64 && defined(__clang__)
  return $x86(sqrt, 512)(x, 4);
#elif MDH_MATH_BYTES == 64
  return $x86(sqrt, 512_mask)(x, x, -1, 4);
#elif MDH_MATH_BYTES == 32
  return $x86(sqrt, 256)(x);
#elif defined(__SSE2__)
  return $x86(sqrt, )(x);
#else
  return $by_lane($library(sqrt)(x[l]));
#endif
}

#if MDH_MATH_BYTES == 64
MDH_MATH $vector $fmin($vector a, $vector b) { return $x86(range, 512_mask)(a, b, 4, a, -1, 4); }
MDH_MATH $vector $fmax($vector a, $vector b) { return $x86(range, 512_mask)(a, b, 5, a, -1, 4); }
#elif __has_builtin(__builtin_elementwise_min)
MDH_MATH $vector $fmin($vector a, $vector b) { return __builtin_elementwise_min(a, b); }
MDH_MATH $vector $fmax($vector a, $vector b) { return __builtin_elementwise_max(a, b); }
#else
MDH_MATH $vector $fmin($vector a, $vector b) { return $select(a != a, b, $min(b, a)); }
MDH_MATH $vector $fmax($vector a, $vector b) { return $select(a != a, b, $max(b, a)); }
#endif
MDH_MATH $vector $fdim($vector a, $vector b) { return $select(a <= b, $all(0), a - b); }

#if MDH_MATH_BYTES > 16
#if MDH_MATH_BYTES == 64
#define $rounded(x, mode) $x86(rndscale, _mask)(x, mode, x, -1, 4)
#else
#define $rounded $x86(round, 256)
#endif
MDH_MATH $vector $rint($vector x) { return $rounded(x, 8); }
MDH_MATH $vector $floor($vector x) { return $rounded(x, 9); }
MDH_MATH $vector $ceil($vector x) { return $rounded(x, 10); }
MDH_MATH $vector $trunc($vector x) { return $rounded(x, 11); }
#else
MDH_MATH $vector $rint($vector x) {
  const $vector size = $fabs(x), whole = $all($or(0x1p23, 0x1p52));
  return $or_sign($select(size < whole, size + whole - whole, size), x);
}
MDH_MATH $vector $floor($vector x) { return $rint(x) - $select($rint(x) > x, $all(1), $all(0)); }
MDH_MATH $vector $ceil($vector x) { return -$floor(-x); }
MDH_MATH $vector $trunc($vector x) { return $or_sign($floor($fabs(x)), x); }
#endif
// Adding a whole half would carry the number just below it up to 1.
MDH_MATH $vector $round($vector x) { return $trunc(x + $or_sign($all(0.5 - $or(0x1p-25, 0x1p-54)), x)); }

// The error function and its complement.
#if MDH_MATH_BYTES == 64
#ifdef __clang__
#define $pick(row, at) $x86(vpermi2var, 512)(row[0], at, row[1])
#else
#define $pick(row, at) __builtin_shuffle(row[0], row[1], at)
#endif
// A short polynomial around each of 2 * lanes points: one instruction picks a coefficient for every lane.
MDH_MATH $vector $erf($vector x) {
  const $vector size = $min($all($erf_step * (2 * $lanes - 1)), $fabs(x));
  const $vector shifter = $all($or(0x1.8p23, 0x1.8p52) * $erf_step), shifted = size + shifter;
  const $vector r = size - (shifted - shifter);
  const __auto_type point = (__typeof__(x < x))shifted;
  $vector sum = $pick($erf_table[0], point);
  MDH_UNROLL for (int term = 1; term < (int)(sizeof $erf_table / sizeof $erf_table[0]); ++term)
    sum = $mad(sum, r, $pick($erf_table[term], point));
  return $copysign(sum, x);
}
#else
// 1 - 2^(x P(x)) keeps its digits near 0, and cannot pass 1.
MDH_MATH $vector $erf($vector x) {
  const $vector size = $min($all($erf_end), $fabs(x));
  return $copysign($exp2m1(size, $erf_fit(size)), x);
}
#endif

// e^(x^2) erfc x falls like 1 / x, and is smooth in (x - c) / (x + c). The exponential needs both halves of the square.
MDH_MATH $vector $erfc($vector x) {
  const $vector size = $min($all($erfc_end), $fabs(x)), inverse = $all(1) / (size + $all($erfc_centre));
  const $vector square = size * size, shifted = $shifted_exponent(-square);
  const $vector r = $less_ln2s(-square, shifted - $shifter) + $less_product(square, size, size);
  const $vector slow = inverse * $erfc_fit((size - $all($erfc_centre)) * inverse);
  const $vector tail = $scale($mad(r * $exp_fit(r), slow, slow), shifted);
  return $select(x < $all(0), $all(2) - tail, $select(x == $all(0), $all(1), tail));
}

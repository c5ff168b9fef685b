// Exponentials: e^x = 2^n e^r, with the integer n nearest to x / ln 2.

// Adding this rounds to an integer n, and leaves the exponent of 2^n in the sum's lowest bits.
#define $shifter $all($or(0x1.8p23, 0x1.8p52) + $bias)
MDH_MATH $vector $two_to($vector shifted) { return ($vector)(($bits)shifted << (int)$fraction_bits); }
MDH_MATH $vector $shifted_exponent($vector x) { return $mad(x, $all($log2_e), $shifter); }
MDH_MATH $vector $less_ln2s($vector x, $vector n) { return $mad(n, $all(-$ln2_low), $mad(n, $all(-$ln2_high), x)); }

// p * 2^n for a p between 2^-8 and 2. Where n alone makes that zero or infinite, p may be anything.
// Such zeros are not multiplied out, since an underflow costs some processors a hundred cycles.
MDH_MATH $vector $scale($vector p, $vector shifted) {
  const $vector n = shifted - $shifter, reach = $all($bias + $fraction_bits + 2);
#if MDH_MATH_BYTES == 64
  return $x86(scalef, 512_mask)($max(p, $all(0x1p-8)), n, $all(0), $not_below(n, -reach), 4);
#else
  if (MDH_USUALLY($all_below($fabs(n), $all($bias))))
    return p * $two_to(shifted);
  const $vector near = $select($fabs(n) > reach, $all(0), n), first = $mad(near, $all(0.5), $shifter);
  p = $select(n > reach, $all(MDH_INFINITY), $select(n < -reach, $all(0), p));
  return p * $two_to(first) * $two_to(near - (first - $shifter) + $shifter);
#endif
}

MDH_MATH $vector $exp($vector x) {
  const $vector shifted = $shifted_exponent(x), r = $less_ln2s(x, shifted - $shifter);
  return $scale($mad(r, $exp_fit(r), $all(1)), shifted);
}

MDH_MATH $vector $exp2($vector x) {
  const $vector shifted = x + $shifter, r = x - (shifted - $shifter);
  return $scale($mad(r, $exp2_fit(r), $all(1)), shifted);
}

// 2^(ab) - 1 for a product between -64 and 64, in functions that flatten where its rounding would begin to matter.
MDH_MATH $vector $exp2m1($vector a, $vector b) {
  const $vector shifted = $mad(a, b, $shifter), r = $mad(a, b, $shifter - shifted), power = $two_to(shifted);
  return $mad(power, r * $exp2m1_fit(r), power - $all(1));
}

// (e^x - 1) / 4 for x from -40 on. The hyperbolic functions overflow later than e^x does.
MDH_MATH $vector $quarter_expm1($vector x) {
  x = $min($all($or(89.5, 710.6)), x);
  const $vector shifted = $shifted_exponent(x), r = $less_ln2s(x, shifted - $shifter);
  const $vector power = $two_to(shifted - $all(2));
  return $mad(power, $mad(r * r, $expm1_fit(r), r), power - $all(0.25));
}
MDH_MATH $vector $unless_tiny($vector x, $vector value) { return $select($fabs(x) < $all(0x1p-60), x, value); }

MDH_MATH $vector $expm1($vector x) { return $unless_tiny(x, $quarter_expm1($max($all(-40), x)) * $all(4)); }

MDH_MATH $vector $sinh($vector x) {
  const $vector quarter = $quarter_expm1($fabs(x));
  return $unless_tiny(x, $or_sign($mad(quarter / (quarter + $all(0.25)), $all(0.5), quarter + quarter), x));
}

MDH_MATH $vector $cosh($vector x) {
  const $vector quarter = $quarter_expm1($fabs(x)) + $all(0.25);
  return $max($all(1), $mad(quarter, $all(2), $all(0.125) / quarter));
}

MDH_MATH $vector $tanh($vector x) {
  const $vector grown = $exp2m1($min($all(20), $fabs(x)), $all(2 * $log2_e));
  return $or_sign(grown / (grown + $all(2)), x);
}

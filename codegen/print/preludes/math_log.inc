// Logarithms: x = 2^e m with m in [3/4, 3/2). For zero, infinity and what has no logarithm, e + m is the logarithm.
typedef struct { $vector e, m; } $parts;

#if MDH_MATH_BYTES == 64
MDH_MATH $parts $split($vector x) {
  const $vector m = $x86(getmant, 512_mask)(x, 15, x, -1, 4);
  return ($parts){$x86(getexp, 512_mask)(x, x, -1, 4) - $x86(getexp, 512_mask)(m, m, -1, 4), m};
}
#else
MDH_MATH $parts $split_normal($vector x) {
  const $bits least = ($bits)$all(0.75), moved = ($bits)x + (($bits)$all(1) - least);
  const $vector whole = $all($or(0x1p23, 0x1p52));
  return ($parts){($vector)(moved >> (int)$fraction_bits | ($bits)whole) - (whole + $all($bias)),
                  ($vector)((moved & ((($word)1 << $fraction_bits) - 1)) + least)};
}

MDH_MATH $parts $split($vector x) {
  $parts parts = $split_normal(x);
  if (MDH_USUALLY($all_below($fabs(parts.e), $all($bias - 1))))
    return parts;
  const $vector infinity = $all(MDH_INFINITY);
  parts = $split_normal(x * $select(x < $all(1), $all(0x1p60), $all(1)));
  parts.e -= $select(x < $all(1), $all(60), $all(0));
  parts.e = $select(x > $all(0), $select(x < infinity, parts.e, x), $select(x == $all(0), -infinity, $all(MDH_NAN)));
  return parts;
}
#endif

MDH_MATH $vector $log($vector x) {
  const $parts parts = $split(x);
  const $vector f = parts.m - $all(1);
  return $mad(parts.e, $all($ln2), $mad(f * f, $log_fit(f), f));
}

// factor * ln m + small
MDH_MATH $vector $scaled_log($vector m, $real factor, $real factor_low, $vector small) {
  const $vector f = m - $all(1);
  return $mad(f, $all(factor), $mad(f, $mad(f * $all(factor), $log_fit(f), $all(factor_low)), small));
}

MDH_MATH $vector $log2($vector x) {
  const $parts parts = $split(x);
  return parts.e + $scaled_log(parts.m, $log2_e, $log2_e_low, $all(0));
}

MDH_MATH $vector $log10($vector x) {
  const $parts parts = $split(x);
  return $mad(parts.e, $all($log10_2_high), $scaled_log(parts.m, $log10_e, $log10_e_low, parts.e * $all($log10_2_low)));
}

// What rounding takes from 1 + x comes back through the logarithm's slope.
MDH_MATH $vector $log1p($vector x) {
  const $vector sum = x + $all(1), lost = (x - (sum - $all(1))) / sum;
  const $parts parts = $split(sum);
  const $vector f = parts.m - $all(1), small = $mad(parts.e, $all($ln2_low), $select(lost == lost, lost, $all(0)));
  return $or_sign($mad(parts.e, $all($ln2_high), f) + $mad(f * f, $log_fit(f), small), x);
}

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

// (coarse + fine) ln(1 + f) - coarse f, over f. The coarse factor is a power of two, so the largest product is exact.
MDH_MATH $vector $log_beyond($vector f, $real coarse, $real fine) {
  return $mad(f * $all(coarse + fine), $log_fit(f), $all(fine));
}

MDH_MATH $vector $log2($vector x) {
  const $parts parts = $split(x);
  const $vector f = parts.m - $all(1);
  return parts.e + $mad(f, $log_beyond(f, 1, $log2_e_fine), f);
}

// Just below 3/4 the two large terms cancel, so they are added first. Their error is a NaN if they are infinite.
MDH_MATH $vector $log10($vector x) {
  const $parts parts = $split(x);
  const $vector f = parts.m - $all(1);
  const $pair large = $exact_sum(parts.e * $all($log10_2_high), f * $all(0.5));
  const $vector small = $mad(parts.e, $all($log10_2_low), $max(large.low, $all(-1)));
  return large.high + $mad(f, $log_beyond(f, 0.5, $log10_e_fine), small);
}

// What rounding takes from 1 + x comes back through the logarithm's slope.
MDH_MATH $vector $log1p($vector x) {
  const $vector sum = x + $all(1), lost = (x - (sum - $all(1))) / sum;
  const $parts parts = $split(sum);
  const $vector f = parts.m - $all(1), small = $mad(parts.e, $all($ln2_low), $select(lost == lost, lost, $all(0)));
  return $or_sign($mad(parts.e, $all($ln2_high), f) + $mad(f * f, $log_fit(f), small), x);
}

// The inverse hyperbolic functions. Where a square could overflow, the first two have long been ln 2x.
MDH_MATH $vector $log1p_or_far($vector x, $vector near) {
  const $bits is_far = ($bits)(x > $all(0x1p60));
  return $log1p($blend(is_far, x, near)) + $blend(is_far, $all($ln2), $all(0));
}

MDH_MATH $vector $asinh($vector x) {
  const $vector size = $fabs(x);
  return $or_sign($log1p_or_far(size, $mad(size, size / ($all(1) + $sqrt($mad(x, x, $all(1)))), size)), x);
}

MDH_MATH $vector $acosh($vector x) {
  const $vector above = $select(x < $all(1), $all(MDH_NAN), x - $all(1));
  return $log1p_or_far(x, above + $sqrt($mad(above, above, above + above)));
}

MDH_MATH $vector $atanh($vector x) {
  const $vector size = $fabs(x);
  return $copysign($log1p((size + size) / ($all(1) - size)) * $all(0.5), x);
}

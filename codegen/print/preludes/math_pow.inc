// x^y = e^(y ln x). The exponential multiplies the logarithm's error by up to 745, so that is a sum of two numbers.

// ln m = s + s^3 / 12 + s^5 / 80 + ..., with s = 2 (m - 1) / (m + 1).
MDH_MATH $pair $long_log($vector x) {
  const $parts parts = $split(x);
  const $vector f = parts.m - $all(1);
  const $pair mean = $exact_sum($all(1), f * $all(0.5));
  const $vector inverse = $all(1) / mean.high, s = f * inverse, square = s * s, cube = square * s;
  const $vector s_low = $mad(-s, mean.low, $less_product(f, s, mean.high)) * inverse;
  $vector low = $mad(s_low, $mad(square, $all(0.25), $all(1)), parts.e * $all($ln2_low));
#if $or(1, 0)
  const $vector rest = cube * $mad(square, $atanh_fit(square), $all($twelfth));
#else
  const $vector cube_excess = $mad(s, $less_product(square, s, s), $less_product(cube, square, s));
  const $vector term = cube * $all($twelfth);
  const $pair terms = $exact_sum(term, cube * square * $atanh_fit(square));
  const $vector rest = terms.high;
  const $vector term_excess = $mad(cube_excess, $all($twelfth), $less_product(term, cube, $all($twelfth)));
  low += $mad(cube, $all($twelfth_low), terms.low) - term_excess;
#endif
  const $pair first = $exact_sum(parts.e * $all($ln2_high), s), second = $exact_sum(first.high, rest);
  return ($pair){second.high, low + first.low + second.low};
}

// Only the last sum rounds noticeably, so that powers such as 3^2 and 10^5 are exact.
MDH_MATH $vector $pow($vector x, $vector y) {
  const $vector size = $fabs(x), infinity = $all(MDH_INFINITY);
  const $pair logarithm = $long_log(size);
  const $vector product = y * logarithm.high, shifted = $shifted_exponent(product), n = shifted - $shifter;
  const $vector high = $mad(n, $all(-$ln2_high), product);
  const $vector low = $mad(n, $all(-$ln2_low), $mad(y, logarithm.low, -$less_product(product, y, logarithm.high)));
  const $vector r = high + low;
  const $pair linear = $exact_sum($all(1), high);
  const $vector power = $scale(linear.high + $mad(r * r, $expm1_fit(r), low + linear.low), shifted);
  if (MDH_USUALLY($all_below($all(0), x) && $all_below($fabs(product), infinity)))
    return power;
  const $bits is_whole = ($bits)($rint(y) == y), is_odd = is_whole & ($bits)($rint(y * $all(0.5)) * $all(2) != y);
  const $bits is_one = ($bits)((y == $all(0)) | (x == $all(1)) | ((size == $all(1)) & ($fabs(y) == infinity)));
  const $bits is_complex = ~is_whole & ($bits)((x < $all(0)) & (size < infinity));
  return $blend(is_one, $all(1), $blend(is_complex, $all(MDH_NAN), $or_sign(power, ($vector)(is_odd & ($bits)x))));
}

// One step of Newton's method mends what the logarithm has lost.
MDH_MATH $vector $cbrt($vector x) {
  const $vector size = $fabs(x), root = $exp2($log2(size) * $all(4 * $twelfth));
  const $vector mended = root + $less_product(size / root, root, root) / (root * $all(3));
  return $or_sign($select(mended == mended, mended, root), x);
}

// A power of two keeps the squares in range.
MDH_MATH $vector $hypot($vector x, $vector y) {
  const $vector a = $fabs(x), b = $fabs(y), larger = $max(a, b), infinity = $all(MDH_INFINITY);
  const $bits is_large = ($bits)(larger > $all($or(0x1p40, 0x1p400)));
  const $bits is_small = ($bits)(larger < $all($or(0x1p-40, 0x1p-400)));
  const $vector up = $all($or(0x1p90, 0x1p700)), down = $all($or(0x1p-90, 0x1p-700));
  const $vector before = $blend(is_large, down, $blend(is_small, up, $all(1)));
  const $vector after = $blend(is_large, up, $blend(is_small, down, $all(1))), u = a * before, v = b * before;
  return $select((a == infinity) | (b == infinity), infinity, $sqrt($mad(u, u, v * v)) * after);
}

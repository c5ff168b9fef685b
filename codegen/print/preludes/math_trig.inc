// x = n pi/2 + r, with pi/2 in parts whose multiples can be subtracted without loss (Cody and Waite). Both the sine and
// the cosine of r are computed, so a kernel that calls both functions shares nearly all the work.
typedef struct { $vector sine, cosine; $bits quarters; } $angle;

MDH_MATH $angle $reduce_angle($vector x) {
  const $vector shifter = $all($or(0x1.8p23, 0x1.8p52)), shifted = $mad(x, $all($two_over_pi), shifter);
  const $vector n = shifted - shifter;
#ifdef MDH_MATH_FUSES
#define $angle_reach $or(0x1p18, 0x1p40)
  const $vector r = $mad(n, $all(-$right_angle_3), $mad(n, $all(-$right_angle_2), $mad(n, $all(-$right_angle_1), x)));
#else
#define $angle_reach $or(6400, 0x1p20)
  const $vector rough = x - n * $all($short_angle_1) - n * $all($short_angle_2);
  const $vector r = rough - n * $all($short_angle_3) - n * $all($short_angle_4);
#endif
  const $vector square = r * r;
  return ($angle){r * $mad(square, $sin_fit(square), $all(1)), $mad(square, $cos_fit(square), $all(1)), ($bits)shifted};
}

// The sine of the angle plus no right angle, or one.
MDH_MATH $vector $turned_sine($angle angle, $word more) {
  const $bits sign = (angle.quarters + more) << $or(30, 62) & $sign_bit;
  const $bits is_even = ($bits)((angle.quarters & 1) == 0);
  return ($vector)(sign ^ ($bits)$blend(more ? ~is_even : is_even, angle.sine, angle.cosine));
}

// The library takes the lanes that are beyond reach.
#define $periodic(f, own, far, value) \
  MDH_MATH_RARE $vector far($vector x, $vector near) { \
    return $by_lane($library(fabs)(x[l]) < ($real)$angle_reach ? near[l] : $library(f)(x[l])); \
  } \
  MDH_MATH $vector own($vector x) { \
    const $angle angle = $reduce_angle(x); \
    const $vector near = value; \
    return MDH_USUALLY($all_below($fabs(x), $all($angle_reach))) ? near : far(x, near); \
  }
$periodic(sin, $sin, $far_sin, $turned_sine(angle, 0))
$periodic(cos, $cos, $far_cos, $turned_sine(angle, 1))
$periodic(tan, $tan, $far_tan, $turned_sine(angle, 0) / $turned_sine(angle, 1))

// The angle of a point right of the y axis and above the x axis, from the slope or its inverse.
MDH_MATH $vector $acute_angle($vector up, $vector right, $vector where_equal) {
  const $bits is_steep = ($bits)(up > right);
  const $vector slope = $blend(is_steep, right, up) / $blend(is_steep, up, right), square = slope * slope;
  const $vector angle = $mad(slope * square, $atan_fit(square), slope);
  return $select(up == right, where_equal, $blend(is_steep, $all($pi / 2) - angle, angle));
}

MDH_MATH $vector $atan($vector x) { return $or_sign($acute_angle($fabs(x), $all(1), $all($pi / 4)), x); }

MDH_MATH $vector $atan2($vector y, $vector x) {
  const $vector angle = $acute_angle($fabs(y), $fabs(x), $select(y == $all(0), $all(0), $all($pi / 4)));
  return $or_sign($select($or_sign($all(1), x) < $all(0), $all($pi) - angle, angle), y);
}

MDH_MATH $vector $other_leg($vector x) { return $sqrt(($all(1) - x) * ($all(1) + x)); }
MDH_MATH $vector $asin($vector x) { return $or_sign($acute_angle($fabs(x), $other_leg(x), $all($pi / 4)), x); }
MDH_MATH $vector $acos($vector x) { return $atan2($other_leg(x), x); }

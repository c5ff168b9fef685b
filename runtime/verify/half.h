// Halves in the replay. A nest keeps them as their bits, which grow with the magnitude, so that a range of halves of
// one sign is a range of integers.
#pragma once

#include "runtime/verify/number.h"

namespace mdh::runtime {

constexpr bool isHalf(unsigned type) { return type == MDH_F16 || type == MDH_BF16; }

double valueOfHalf(unsigned type, uint16_t bits);
uint16_t bitsOfHalf(unsigned type, double value);

/// The same with their slack, which must be no open sum.
Number halfOfBits(unsigned type, const Number& bits);
Number bitsOfHalf(unsigned type, const Number& half);

} // namespace mdh::runtime

// Halves in the replay. A nest keeps them as their bits, which grow with the magnitude, so that a range of halves of
// one sign is a range of integers.
#pragma once

#include "runtime/verify/number.h"

namespace mdh::runtime {

double valueOfHalf(uint16_t bits);
uint16_t bitsOfHalf(double value);

/// The same with their slack, which must be no open sum.
Number halfOfBits(const Number& bits);
Number bitsOfHalf(const Number& half);

} // namespace mdh::runtime

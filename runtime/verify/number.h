// Numbers that know how far the liberties of a nest may move them: midpoint-radius arithmetic.
//
// A sum is kept open, as its number of terms and their total magnitude, until something else than an addition uses it.
// It then gets the bound n·u·Σ|x|, which holds for every order of summation and every n (Jeannerod and Rump 2013).
#pragma once

#include "mdh/abi.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace mdh::runtime {

struct ScalarType {
  int size = 1;
  bool isSigned = false;
  double epsilon = 0; ///< Twice the unit roundoff u. Zero for integers.
  double tiniest = 0, largest = 0;

  [[nodiscard]] constexpr bool isFloat() const { return epsilon != 0; }
  template <class T> static constexpr ScalarType of() {
    using Limits = std::numeric_limits<T>;
    return {sizeof(T), Limits::is_signed, Limits::epsilon(), Limits::denorm_min(), static_cast<double>(Limits::max())};
  }
};

/// By the ABI's numbers.
inline constexpr std::array scalarTypes{
    ScalarType::of<bool>(),
    ScalarType::of<int8_t>(),
    ScalarType::of<uint8_t>(),
    ScalarType::of<int16_t>(),
    ScalarType::of<uint16_t>(),
    ScalarType::of<int32_t>(),
    ScalarType::of<uint32_t>(),
    ScalarType::of<int64_t>(),
    ScalarType::of<uint64_t>(),
    ScalarType::of<float>(),
    ScalarType::of<double>(),
    ScalarType{.size = 2, .isSigned = true, .epsilon = 0x1p-10, .tiniest = 0x1p-24, .largest = 65504},
    ScalarType{.size = 2, .isSigned = true, .epsilon = 0x1p-7, .tiniest = 0x1p-133, .largest = 0x1.fep127}};

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Slack {
  double radius = 0;    ///< No permitted execution gives a value farther away, but for the rounding of an open sum.
  double magnitude = 0; ///< Of an open sum.
  double terms = 0;     ///< Zero unless the number is an open sum.

  [[nodiscard]] bool isExact() const { return radius == 0 && terms == 0; }
};

struct Number {
  int64_t integer = 0; ///< Sign- or zero-extended.
  double real = 0;
  Slack slack = {};
};

Number decode(unsigned type, const void* bytes);
/// Returns the slack of what was written, which may have been rounded.
Slack encode(unsigned type, const Number& number, void* bytes);
std::string describe(unsigned type, const Number& number);
/// Zero between two NaNs, and unbounded between a NaN and a number.
double distance(unsigned type, const Number& first, const Number& second);

/// Closes an open sum.
Number settled(unsigned type, const Number& number);
/// A result that is rounded once, from operands whose slack moves it by up to `spread`.
Number rounded(unsigned type, double value, double spread);

/// `kind` is MDH_MATRIX_TERM or MDH_TF32_TERM.
Number asMatrixTerm(unsigned kind, const Number& product);

/// The operations from MDH_OP_ADD to MDH_OP_CTZ.
Number operate(unsigned op, unsigned type, const Number& first, const Number& second);
Number convert(unsigned from, unsigned to, const Number& number);
Number reinterpret(unsigned from, unsigned to, const Number& number);

struct Function;
/// Null if <math.h> has none of this name that a nest may call.
const Function* findFunction(std::string_view name);
Number call(const Function& function, unsigned type, const Number& first, const Number& second);

} // namespace mdh::runtime

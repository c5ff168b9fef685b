// Random nests whose results do not depend on how a reduction is cut, so that each back end must match the
// interpreter bit for bit: integers wrap, and floats hold small whole numbers.
#pragma once

#include "ir/half.h"
#include "ir/nest.h"

#include <cstdint>
#include <unordered_map>

namespace mdh::property {

/// The whole numbers that a buffer or parameter holds at the start.
struct Data {
  int low = -3, high = 3;
  bool hasNaNs = false;
  std::optional<ir::HalfFormat> format = {}; ///< If given, a `U16` holds their bits.
};

struct Parameter {
  enum class Kind : std::uint8_t { Size, Drawn, Derived };
  Kind kind = Kind::Size;
  Data data = {};      ///< For `Drawn`.
  ir::Expr value = {}; ///< For `Derived`, such as a row's length: an expression of what comes before.
};

/// A nest, and how to make up arguments for it. The footprints say which memory a call needs.
struct Problem {
  std::uint64_t seed = 0;
  ir::Nest nest;
  std::unordered_map<ir::Var, Parameter> parameters;
  std::unordered_map<ir::Buffer, Data> contents;
  std::int64_t fixedPoints = 1; ///< The product of the constant extents.
  ir::Var longSize = {};        ///< If given, this size takes most of the points in many calls.
};

enum class Family : std::uint8_t {
  Basic,     ///< Maps, and reductions with built-in operators.
  Operators, ///< Users' operators, scans and scatters.
  Rows,      ///< Stencils with borders, and loops along a row within the scalar function.
  Lanes,     ///< Control flow, gathers and arrays of structs.
  Products,  ///< Contractions and convolutions for tensor cores.
};

Problem drawProblem(std::uint64_t seed, Family family = Family::Basic);

constexpr int largestTerm = 128;                             ///< In a floating-point sum.
constexpr std::int64_t mostPoints = (1 << 22) / largestTerm; ///< With more, such a sum might round.

} // namespace mdh::property

#pragma once

#include "ir/text.h"

#include <sstream>
#include <string>

namespace mdh::ir {

/// The nest with these lines between its braces.
inline Nest nestOf(const std::string& lines) {
  Result<Nest> nest = parseNest(R"(nest "test" at "test.c:1" {)" + lines + "}");
  MDH_CHECK(nest, nest.error().message);
  return *nest;
}

inline std::string textOf(const Expr& expr) {
  std::ostringstream text;
  text << expr;
  return text.str();
}

inline Expr variable(const char* name, Scalar scalar = Scalar::Index) { return makeVar(name, scalar); }

/// A graph of `levels` nodes whose tree has 2^levels.
inline Expr doubled(Expr expr, int levels, Op op = Op::Add) {
  for (int level = 0; level < levels; ++level)
    expr = binary(op, expr, expr);
  return expr;
}

} // namespace mdh::ir

// Draws the uniform parts of a nest: sizes, parameters, and buffers with their layouts.
#pragma once

#include "tests/property/problem.h"
#include "tests/property/random.h"

namespace mdh::property {

class NestBuilder {
public:
  explicit NestBuilder(std::uint64_t seed);

  Random& random() { return random_; }
  ir::Nest& nest() { return problem_.nest; }
  Problem take() { return std::move(problem_); }

  ir::Expr extent(int percentConstant);
  void stretch(const ir::Expr& extent); ///< Makes it the long one, unless it is constant.
  ir::Expr parameter(const char* stem, ir::Scalar scalar, Data data);
  /// No two elements of `shape` share an address. A `dense` one is row-major without gaps, as most programs have it.
  ir::Buffer argument(const char* stem, ir::Scalar scalar, const std::vector<ir::Expr>& shape, Data data, bool dense);
  ir::Buffer temporary(ir::Scalar scalar, std::vector<ir::Expr> shape);

private:
  std::string nameFrom(const char* stem) { return stem + std::to_string(names_++); }
  ir::Expr addParameter(const char* stem, ir::Scalar scalar, Parameter parameter);
  ir::Expr perhapsHidden(const char* stem, const ir::Expr& value);

  Random random_;
  Problem problem_;
  int names_ = 0;
};

} // namespace mdh::property

// Which accesses of one point may reach the same element.
#pragma once

#include "ir/nest.h"

#include <optional>

namespace mdh::codegen {

/// How many elements `to` would lie after `from` in one view, if that is a constant. Both are loads.
std::optional<std::int64_t> distanceBetween(const ir::Expr& from, const ir::Expr& to);

/// Where a kernel runs, a written buffer shares memory only with those that its guards let coincide with it.
class Aliases {
public:
  Aliases() = default; ///< Any two arguments of one type may coincide.
  explicit Aliases(const ir::Nest& nest) : checks_(nest.overlapChecks) {}

  bool mayCoincide(const ir::Buffer& first, const ir::Buffer& second) const;
  /// Both are loads, in which each variable stands for one value.
  bool mayBeSame(const ir::Expr& written, const ir::Expr& other) const;

private:
  std::optional<std::vector<ir::OverlapCheck>> checks_;
};

} // namespace mdh::codegen

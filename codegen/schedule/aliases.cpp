#include "codegen/schedule/aliases.h"

#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {

using namespace ir;

std::optional<std::int64_t> distanceBetween(const Expr& from, const Expr& to) {
  const Buffer& view = from.as<Load>()->buffer;
  return (Polynomial(flatIndex(view, to.operands())) - Polynomial(flatIndex(view, from.operands()))).asConstant();
}

bool Aliases::mayCoincide(const Buffer& first, const Buffer& second) const {
  if (first == second)
    return true;
  if (first->memory != Memory::Argument || second->memory != Memory::Argument || first->element != second->element ||
      first->rank() != second->rank())
    return false;
  return !checks_ || std::ranges::any_of(*checks_, [&](const OverlapCheck& check) {
    return check.mayCoincide && std::minmax(check.first, check.second) == std::minmax(first, second);
  });
}

bool Aliases::mayBeSame(const Expr& written, const Expr& other) const {
  return mayCoincide(written.as<Load>()->buffer, other.as<Load>()->buffer) &&
         distanceBetween(written, other).value_or(0) == 0;
}

} // namespace mdh::codegen

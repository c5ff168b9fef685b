#include "codegen/schedule/coalescing.h"

#include "codegen/schedule/accesses.h"
#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

bool onlyAddresses(const Form& form, const Var& index) {
  return std::ranges::none_of(form.constraints, [&](const Expr& constraint) { return uses(constraint, index); }) &&
         !usesAsValue(form.allCode(), index);
}

/// Whether one step along `outer` is, in every access, as far as `length` steps along `inner`.
Expr continues(const std::vector<Access>& accesses, std::size_t outer, std::size_t inner, const Expr& length) {
  std::vector<Expr> tests;
  for (const Access& access : accesses) {
    if (!access.strides[outer] || !access.strides[inner] || access.moves(outer) != access.moves(inner))
      return boolConstant(false);
    const Expr distance = access.strides[inner] * length, test = equal(access.strides[outer], distance);
    if (Polynomial(access.strides[outer]) != Polynomial(distance) && !contains(tests, test))
      tests.push_back(test);
  }
  Expr all = boolConstant(true);
  for (const Expr& test : tests)
    all = both(all, test);
  return all;
}

} // namespace

std::vector<Expr> coalescedExtents(const Form& form, const std::vector<std::size_t>& dimensions) {
  std::vector<Expr> extents;
  extents.reserve(dimensions.size());
  for (std::size_t dimension : dimensions)
    extents.push_back(form.dimensions[dimension].extent);
  if (dimensions.size() < 2 || form.isOrdered() || !form.scatters.empty() ||
      !onlyAddresses(form, form.dimensions[dimensions.back()].index))
    return extents;
  std::vector<Access> accesses = accessesOf(form.allCode(), form.dimensions);
  for (const Reduction& reduction : form.reductions)
    accesses.push_back(accessOf(load(reduction.partials.front(), form.partialSubscripts(number(0))), form.dimensions));
  Expr length = extents.back(), joins = boolConstant(true);
  for (std::size_t at = dimensions.size() - 1; at-- > 0;) {
    if (!onlyAddresses(form, form.dimensions[dimensions[at]].index))
      break;
    joins = both(joins, continues(accesses, dimensions[at], dimensions.back(), length));
    length = length * extents[at];
    extents.back() = select(joins, length, extents.back());
    extents[at] = select(joins, number(1), extents[at]);
  }
  return extents;
}

void coalesce(ScheduleBuilder& builder, const Form& form, const std::vector<std::size_t>& axes) {
  std::vector<std::size_t> dimensions;
  for (std::size_t axis : axes) {
    if (builder.schedule.axes[axis].dimensions.size() > 1)
      return;
    dimensions.push_back(builder.schedule.axes[axis].dimensions.front());
  }
  const std::vector<Expr> extents = coalescedExtents(form, dimensions);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    Axis& axis = builder.schedule.axes[axes[at]];
    if (extents[at] != form.dimensions[dimensions[at]].extent)
      axis.extent = extents[at].as<Constant>()
                        ? extents[at]
                        : builder.parameter(Binding::Argument, "EXTENT", axis.name, extents[at],
                                            "positions along " + axis.name + ", once dimensions are joined");
  }
}

} // namespace mdh::codegen

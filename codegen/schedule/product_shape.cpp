#include "codegen/schedule/product_shape.h"

#include "codegen/schedule/coalescing.h"
#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {

ProductShape::ProductShape(const Form& form, const Profile& profile, OuterProduct product)
    : OuterProduct(std::move(product)), terms(profile.reduced), form_(&form) {
  const std::size_t lanes = columns.back();
  for (Dimensions* dimensions : {&batch, &rows, &columns})
    sortBy(*dimensions, [&](std::size_t dimension) { return placeInOutput(dimension); });
  moveToBack(columns, lanes);
  if (form.isOrdered())
    return;
  for (const Access& access : profile.accesses)
    moveToBackIf(terms, [&](std::size_t each) { return access.isUnit(each); });
  if (asInteger(coalescedExtents(form, terms).back()).value_or(shortExtent) < shortExtent)
    moveToBackIf(terms, [&](std::size_t each) { return !isShort(each); });
}

bool ProductShape::isShort(std::size_t dimension) const {
  return asInteger(form_->dimensions[dimension].extent).value_or(shortExtent) < shortExtent;
}

std::ptrdiff_t ProductShape::placeInOutput(std::size_t dimension) const {
  return std::ranges::find(form_->partialOrder, dimension) - form_->partialOrder.begin();
}

bool ProductShape::storesVectors() const {
  return std::ranges::all_of(
      form_->outputs, [&](const Expr& element) { return accessOf(element, form_->dimensions).isUnit(columns.back()); });
}

Access ProductShape::accessTo(std::size_t operand) const {
  return accessOf(loadsIn(form_->body.operands[operand].value).front(), form_->dimensions);
}

bool ProductShape::lieAlong(const Operands& operands, std::size_t dimension, std::int64_t widestStride) const {
  return !operands.empty() && std::ranges::all_of(operands, [&](std::size_t operand) {
    const Expr stride = accessTo(operand).strides[dimension];
    const std::int64_t known = stride ? asInteger(stride).value_or(0) : 0;
    return known >= 1 && known <= widestStride;
  });
}

bool ProductShape::slide(const Operands& operands) const {
  for (std::size_t operand : operands) {
    const Access access = accessTo(operand);
    for (std::size_t term : terms)
      for (std::size_t other : form_->dimensionsWhere(false))
        if (reaches(access, term, other) || reaches(access, other, term))
          return true;
  }
  return false;
}

/// Whether a few steps along one dimension arrive where one step along another does.
bool ProductShape::reaches(const Access& access, std::size_t along, std::size_t other) const {
  if (!access.strides[along] || !access.strides[other] || !access.moves(along))
    return false;
  const std::int64_t extent = asInteger(form_->dimensions[along].extent).value_or(shortExtent);
  for (std::int64_t steps = 1; steps < std::min(extent, shortExtent); ++steps)
    if (ir::Polynomial(access.strides[along] * number(steps)) == ir::Polynomial(access.strides[other]))
      return true;
  return false;
}

Expr ProductShape::bytesOf(const Operands& operands) const {
  std::int64_t bytes = 0;
  for (std::size_t operand : operands)
    bytes += sizeOf(form_->body.operands[operand].value.type().scalar);
  return number(std::max<std::int64_t>(bytes, 1));
}

} // namespace mdh::codegen

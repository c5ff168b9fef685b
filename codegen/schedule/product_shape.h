// How the operands and the output of an outer product lie in memory, as far as the views tell.
#pragma once

#include "codegen/schedule/profile.h"

namespace mdh::codegen {

/// Its dimensions are in the order of the output, but the last column dimension stays the last.
class ProductShape : public OuterProduct {
public:
  using Operands = std::vector<std::size_t>;
  static constexpr std::int64_t shortExtent = 16;

  ProductShape(const Form& form, const Profile& profile, OuterProduct product);

  OuterProduct swapped() const { return {batch, columns, rows, columnOperands, rowOperands}; }
  bool isMatrixProduct() const { return rows.size() == 1 && columns.size() == 1 && terms.size() == 1; }
  bool isShort(std::size_t dimension) const;
  std::ptrdiff_t placeInOutput(std::size_t dimension) const;
  bool storesVectors() const;

  /// Whether there are such operands, and the neighbours of each along the dimension are at most so far apart.
  bool lieAlong(const Operands& operands, std::size_t dimension, std::int64_t widestStride = 1) const;
  /// Whether points share elements in a way that no dimension explains, as the windows of a convolution do. A panel
  /// would hold each element many times.
  bool slide(const Operands& operands) const;

  Expr bytesOf(const Operands& operands) const; ///< Of one element of each.

  Dimensions terms; ///< The reduced dimensions. A contiguous one comes last, unless it is short.

private:
  Access accessTo(std::size_t operand) const;
  bool reaches(const Access& access, std::size_t along, std::size_t other) const;

  const Form* form_;
};

} // namespace mdh::codegen

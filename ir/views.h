// The views of a hom, and the category that they give it.
#pragma once

#include "ir/nest.h"
#include "ir/walk.h"

#include <string>
#include <string_view>
#include <vector>

namespace mdh::ir {

/// A map from a hom's dimensions to elements of a buffer in `Argument` or `Temporary` memory.
struct View {
  Element element;
  bool affine = true; ///< The subscripts are affine in the dimensions and use nothing but these and uniform values.
};

/// The variables that are not uniform: dimensions, results, followers, and all that the hom's blocks declare.
VarSet variablesOf(const Hom& hom);
/// Whether an `Index` expression is affine in `dimensions`, reads no memory, and uses no other one of `varying`.
bool isAffine(const Expr& expr, const std::vector<Dimension>& dimensions, const VarSet& varying);

std::vector<View> inputViews(const Hom& hom);  ///< Each distinct load, in order of appearance.
std::vector<View> outputViews(const Hom& hom); ///< Each distinct target and store.

/// The exact footprint of an affine access that happens at every point of the box `dimensions`, provided `when`.
Footprint footprintOf(const Element& element, const std::vector<Dimension>& dimensions, Footprint::Use use,
                      const Expr& when);
bool hasWrittenFootprint(const Nest& nest, const Buffer& buffer);

enum class Category : std::uint8_t {
  Elementwise,
  Stencil,
  Reduction,
  Pooling,
  Convolution,
  Contraction,
  Scan,
  Scatter
};
Category categoryOf(const Hom& hom); ///< From the views alone, whatever the loops' order and names.
std::string_view nameOf(Category category);

/// The scalar function in one word: its operation, "id" for a copy, or "f".
std::string_view scalarFunctionOf(const Hom& hom);
std::string operatorOf(const Accumulator& result); ///< Such as "+", "scan(max)" or a function's name.
/// The hom in one line, such as "md_hom(*, (++, ++, +))"; a scalar function that is more than one operation is "f".
std::string summaryOf(const Hom& hom);

} // namespace mdh::ir

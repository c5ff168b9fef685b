// Draws the views of one hom, each with its buffer and footprint.
#pragma once

#include "tests/property/nest_builder.h"
#include "tests/property/values.h"

namespace mdh::property {

using Dimensions = std::vector<ir::Dimension>;

/// A subscript, which stays within [0, extent).
struct Axis {
  ir::Expr subscript, extent;
};
using Axes = std::vector<Axis>;

class AccessDrawer {
public:
  /// A `plain` hom has the subscripts and layouts of a textbook, for which the engine has its fast paths.
  AccessDrawer(NestBuilder& builder, const ir::Hom& hom, bool plain)
      : builder_(builder), random_(builder.random()), hom_(hom), plain_(plain) {}

  /// One for each dimension. They may be permuted, shifted, strided or reversed.
  Axes axesOf(Dimensions dimensions);
  Axis window(const ir::Dimension& position, const ir::Dimension& tap);

  /// `box` has the dimensions that run around the access.
  Value input(ir::Scalar scalar, const Axes& axes, const Dimensions& box, Data data = {});
  ir::Element output(ir::Scalar scalar, const Dimensions& box, ir::Footprint::Use use, Data data = {});
  std::vector<Value> neighbours(ir::Scalar scalar); ///< Of a stencil over all dimensions.
  Value guardedNeighbour(ir::Scalar scalar);        ///< Its load would leave the buffer but for a `Select`.
  Value gather(ir::Scalar scalar);
  /// All or some members, in any order, of an array of small structs with one for each point.
  std::vector<ir::Element> members(ir::Scalar scalar, bool takesAll, ir::Footprint::Use use);

private:
  ir::Element element(const char* stem, ir::Scalar scalar, const Axes& axes, Data data);
  void cover(const ir::Element& element, const Dimensions& box, ir::Footprint::Use use);

  NestBuilder& builder_;
  Random& random_;
  const ir::Hom& hom_;
  bool plain_;
};

} // namespace mdh::property

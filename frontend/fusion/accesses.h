// The elements that a hom touches outside its private arrays. An element is spelled as a `Load`.
#pragma once

#include "ir/polynomial.h"
#include "ir/views.h"

namespace mdh::fusion {

using ir::Block;
using ir::Buffer;
using ir::Expr;
using ir::Hom;
using Dimensions = std::vector<ir::Dimension>;

struct Access {
  Expr element;
  bool reads = false, writes = false;
  bool isInBody = false; ///< Or in a user's operator.

  const Buffer& buffer() const { return element.as<ir::Load>()->buffer; }
};

std::vector<Access> accessesOf(const Block& block);
std::vector<Access> accessesOf(const Hom& hom);

Expr elementOf(const ir::Store& store);
ir::Store storeTo(const Expr& element, const Expr& value);
Expr positionOf(const Expr& element); ///< In elements from its buffer's address.

/// Puts `move(element)` in the place of each. That must be an element too, unless it replaces a load.
Hom mapElements(const Hom& hom, const std::function<Expr(const Expr&)>& move);
Hom substitute(const Hom& hom, const ir::Substitution& values);

/// An affine function of some dimensions, with uniform coefficients.
struct Affine {
  std::vector<ir::Polynomial> slopes;
  ir::Polynomial base;
};
/// None if it reads memory, or uses any other of the `varying`.
std::optional<Affine> affineOf(const Expr& expr, const Dimensions& dimensions, const ir::VarSet& varying);

Dimensions dimensionsOf(const Hom& hom, bool reduced);
bool usesAny(const Expr& expr, const Dimensions& dimensions);
/// Those that the expression uses, and the others.
std::pair<Dimensions, Dimensions> splitByUse(const Dimensions& dimensions, const Expr& expr);
Expr pointsOf(const Dimensions& dimensions);

} // namespace mdh::fusion

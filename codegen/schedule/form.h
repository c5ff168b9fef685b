// A hom in the shape in which it can be cut anywhere: each part of a reduction starts from the identity, and the
// user's start value joins only at the end.
#pragma once

#include "codegen/schedule/operands.h"

#include <span>

namespace mdh::codegen {

/// A commutative monoid. Its first component is combined with `op`; any others follow the winner of a `Min` or `Max`.
struct Reduction {
  ir::Combine op = ir::Combine::Add;
  std::vector<Var> components;
  /// For each component, scratch that holds unfinished values: [part][concatenated dimensions].
  std::vector<Buffer> partials = {};

  std::vector<Expr> identity() const;
  /// The components of `sofar ⊛ next`. Storing them one by one over `sofar` is safe, given the lets added to `block`.
  std::vector<Expr> merge(const std::vector<Expr>& sofar, const std::vector<Expr>& next, Block& block) const;
};

struct Form {
  std::vector<ir::Dimension> dimensions;
  std::vector<Expr> constraints; ///< `body` and `finish` obey them already; they only tell which tiles to skip.
  std::vector<Reduction> reductions;
  Function body;   ///< Its updates name the first component of a reduction.
  Function finish; ///< Reads the components, once they are complete.
  /// `finish` only combines each result into memory, so it may as well run once for each part of the terms.
  bool foldsInPlace = false;
  bool bodyStores = false;
  std::vector<Expr> outputs;             ///< The elements of the affine output views that use no reduced dimension.
  std::vector<std::size_t> partialOrder; ///< The concatenated dimensions as they subscript `partials`.
  Var parts;                             ///< How many parts the schedule cuts the reduced dimensions into.

  std::vector<std::size_t> dimensionsWhere(bool reduced) const;
  Expr pointsWhere(bool reduced) const;
  std::vector<Expr> partialSubscripts(const Expr& part) const;
};

Form formOf(const ir::Hom& source);

/// The hom that combines the parts of `form` from its partials and finishes them. With no parts, which is how an empty
/// reduction runs, it finishes the identity.
Form recompositionOf(const Form& form);

} // namespace mdh::codegen

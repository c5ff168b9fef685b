// A hom in the shape in which it can be cut anywhere: each part of a reduction starts from the identity, and the
// user's start value joins only at the end.
#pragma once

#include "codegen/schedule/aliases.h"
#include "codegen/schedule/operands.h"
#include "codegen/schedule/pieces.h"
#include "codegen/schedule/reduction.h"

namespace mdh::codegen {

struct Form {
  std::vector<ir::Dimension> dimensions;
  std::vector<Expr> constraints; ///< `body` and `finish` obey them already; they only tell which tiles to skip.
  std::vector<Reduction> reductions;
  std::vector<Scatter> scatters; ///< If there are any, there are no reductions.
  Block start;                   ///< Computes what the `starts` of the scans use.
  Function body;                 ///< Its updates name the first component of a reduction.
  Function finish;               ///< Reads the components, once they are complete.
  /// `finish` only combines each result into memory, so it may as well run once for each part of the terms.
  bool foldsInPlace = false;
  bool bodyStores = false;
  bool usesTensorCores = false, allowsTf32 = false; ///< As in the nest, where the form comes from `formsOf`.
  std::vector<Expr> outputs;             ///< The elements of the affine output views that use no reduced dimension.
  std::vector<std::size_t> partialOrder; ///< The concatenated dimensions as they subscript `partials`.
  /// How many parts the schedule cuts the reduced dimensions into; for scatters, how many copies of the bins it keeps.
  Var parts;
  Aliases aliases; ///< Exact where the form comes from `formsOf`.
  std::vector<PieceAxis> axes;
  /// Uniform: the `PieceFlag`s of a piece that has only some of its results' terms, and otherwise zero. A recomposition
  /// has none of its own.
  Var role;

  int scanLevels() const; ///< The highest among the reductions.
  bool hasOrderedReductions() const;
  bool isOrdered() const; ///< Terms must be combined in their order.
  bool isExact() const;
  bool scansBins() const;
  /// Whether a point beyond an edge may run once more in place of nothing.
  bool mayRepeatPoints() const { return !bodyStores && scanLevels() == 0; }
  std::vector<Buffer> scratch() const;
  /// The buffers that pass from piece to piece, each with the scratch whose parts lie like it.
  std::vector<std::pair<Buffer, Buffer>> handovers() const;
  /// The variables of the axes and the role, with their values for the whole hom.
  std::vector<std::pair<Var, Expr>> wholeValues() const;
  Block bodyWithOperators() const; ///< For inspection only.
  Block allCode() const;           ///< Likewise.

  std::vector<std::size_t> dimensionsWhere(bool reduced) const;
  Expr pointsOf(const std::vector<std::size_t>& positions) const; ///< Of the dimensions at these positions.
  Expr pointsWhere(bool reduced) const { return pointsOf(dimensionsWhere(reduced)); }
  Expr points() const { return pointsWhere(false) * pointsWhere(true); }
  std::vector<Expr> partialSubscripts(const Expr& part) const;
};

Form formOf(const ir::Hom& source);

/// The hom that combines the parts of `form` from its partials and finishes them. With no parts, which is how an empty
/// reduction runs, it finishes the identity. For scatters it adds the copies of each bin to its target; where they are
/// scanned, it leaves in each copy the value that comes before it. In a piece it may start from what earlier pieces
/// have handed over, and hand over in place of finishing. None if there is nothing to do.
std::optional<Form> recompositionOf(const Form& form);

/// The homs that run before a scan that is cut into parts, with its schedule, to find each part's total. There is one
/// for each level of scans.
std::vector<Form> totalsOf(const Form& form);

} // namespace mdh::codegen

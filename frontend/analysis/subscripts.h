// Delinearisation: no integer-set library takes `i*ld + j`, but it takes `(i, j)` with the strides `(ld, 1)`.
// Equal subscripts mean equal addresses. The converse needs a guard at run time; see `Extents::distinctness`.
#pragma once

#include "frontend/analysis/setup.h"

namespace mdh::analysis {

using Term = Polynomial::Term;
using Subscripts = std::vector<Polynomial>;

/// `dividend / divisor`, if that is a term again.
std::optional<Term> quotientOf(Term dividend, const Term& divisor);

struct Layout {
  std::vector<Term> strides;          ///< Uniform, and outermost first as far as that is known. The last is 1.
  std::vector<Subscripts> subscripts; ///< For each position.
};

/// Takes positions in one root apart by the run-time values that multiply their varying parts.
Layout delinearize(const std::vector<Polynomial>& positions, const Root& root, const Setup& setup);

struct RowSearch {
  std::int64_t unitBytes = 1;     ///< Of the positions.
  std::int64_t shortestGuess = 2; ///< Where the root's type has no rows, constant factors from this size on are rows.
};

/// Takes the last subscript apart further, by rows of constant size.
void splitConstantRows(Layout& layout, const Root& root, const RowSearch& search, const Setup& setup);
void dropUnusedAxes(Layout& layout);

/// The uniform terms that are not constant: what shifts an access by a distance known only at run time.
Polynomial runTimeOffsetOf(const Polynomial& position, const Setup& setup);

} // namespace mdh::analysis

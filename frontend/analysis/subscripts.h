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

/// Takes the last subscript apart further by constant row sizes, and drops it if it is always zero.
void splitConstantRows(Layout& layout, std::vector<std::int64_t> rows, const Setup& setup);

/// The uniform terms that are not constant: what shifts an access by a distance known only at run time.
Polynomial runTimeOffsetOf(const Polynomial& position, const Setup& setup);

} // namespace mdh::analysis

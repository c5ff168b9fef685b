// What decides how the updates of a form's scatters can be kept apart.
#pragma once

#include "codegen/schedule/form.h"

namespace mdh::codegen {

std::vector<ir::Update> updatesIn(const Block& block, const Scatter& scatter);
/// Whether a point makes few updates, none of them in a loop.
bool hasFlatUpdates(const Form& form);
/// Whether atomics give the same bits in any order, and every GPU has them: built-in operators on 32-bit integers.
bool takesAtomics(const Form& form);
/// The last reduced dimension, if its points update neighbouring bins, as `d` does in `table[token[t]][d] += ...`.
std::optional<std::size_t> conflictFreeDimensionOf(const Form& form);

Expr binCountOf(const Form& form);
/// How many copies of all bins fit the scratch that a call may take, and cost less to clear and merge than the terms.
Expr affordableCopiesOf(const Form& form);

} // namespace mdh::codegen

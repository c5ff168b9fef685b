// Passes that keep a sequential program's meaning and bring it nearer to affine form.
#pragma once

#include "frontend/analysis/index_forms.h"

namespace mdh::analysis {

/// Substitutes known values forward, puts subscripts and bounds into normal form, starts each loop with a uniform
/// beginning at zero, and moves uniform loads, divisions and guards to `setup` where the program is sure to reach them.
void normalize(Program& program, Setup& setup, IndexForms& forms);

/// Joins each declaration with its first assignment, and makes it a `Let` if there is no other.
Block tidyDeclarations(const Block& block, const VarSet& keepAssigned = {});

} // namespace mdh::analysis

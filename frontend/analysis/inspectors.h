// Host code that finds the lowest and the highest value of a subscript by going over the data.
#pragma once

#include "frontend/analysis/setup.h"

#include <functional>

namespace mdh::analysis {

/// Lowers `lowest` and raises `highest` to the index.
Block recordExtremes(const Var& lowest, const Var& highest, const Expr& index);

/// The same for each point at which `search` runs its block. A subscript that is one narrow number is compared in its
/// own type, so that the host's compiler can use all lanes.
Block findExtremes(const Var& lowest, const Var& highest, const Polynomial& index,
                   const std::function<Block(const Block& record)>& search);

/// Sets the two from the types and constants of the subscript alone. None if that leaves too wide a range.
std::optional<Block> roughExtremes(const Var& lowest, const Var& highest, const Polynomial& index);

} // namespace mdh::analysis

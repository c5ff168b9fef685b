// The part of a block that some of its effects need.
#pragma once

#include "ir/nest.h"
#include "ir/walk.h"

namespace mdh::ir {

/// Keeps the guards, updates and stores to shared memory, the assignments to `results`, and what those depend on.
/// Loops are taken to end.
Block withoutDeadCode(const Block& block, const VarSet& results = {});

/// The updates of these results and what they depend on, with no store to shared memory.
Block updatesOf(const Block& body, const VarSet& results);

/// For each result of the hom: 0 unless it is a scan, 1 for a scan whose updates depend on no running value, and
/// otherwise one more than the highest that they depend on. None if a scan depends on itself.
std::optional<std::vector<int>> scanLevelsOf(const Hom& hom);

} // namespace mdh::ir

// Checks that a nest keeps the rules of ir/nest.h, ir/stmt.h and ir/expr.h.
#pragma once

#include "ir/nest.h"
#include "ir/support.h"

#include <optional>

namespace mdh::ir {

/// The first broken rule, and the part of the nest that breaks it. That points are independent and that footprints
/// cover the accesses depends on values; `interpret` checks these for one call.
std::optional<Error> verify(const Nest& nest);

} // namespace mdh::ir

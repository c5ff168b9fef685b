// Code that tells which memory a nest's `setup` or `epilogue` is going to access.
#pragma once

#include "ir/stmt.h"

namespace mdh::codegen {

/// A block that stores nothing, and reports with `Touch` each access that `code` would make to an `Argument` buffer,
/// as row zero of that buffer. It may report more. It reads only what it has reported and what `code` would read, and
/// has no `Require`. Empty if there are no accesses. `code` must not load what it has stored.
ir::Block inspectionOf(const ir::Block& code);

bool hasTouch(const ir::Stmt& stmt);

} // namespace mdh::codegen

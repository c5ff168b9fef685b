// Passes stored values on in variables, once two homs share a block.
#pragma once

#include "frontend/fusion/alignment.h"

namespace mdh::fusion {

struct Forwarded {
  Block code, stores; ///< To run in this order.
};

/// Keeps each element that a block surely stores in a variable from there on, and stores it once, at the end. The
/// variable has the element's type, so values round as before. It leaves alone the arrays of which it cannot tell for
/// any two accesses whether they are one.
Forwarded forwardStores(const Block& block, const Premises& premises);

} // namespace mdh::fusion

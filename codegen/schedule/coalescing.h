// Two dimensions that lie one after the other in every array are one long dimension, such as the columns and channels
// of a convolution's window. Strides are run-time values, so the kernel stays as it is: the outer dimension gets an
// extent of one, and the inner one runs on past its own.
#pragma once

#include "codegen/schedule/builder.h"

namespace mdh::codegen {

/// The extents of `dimensions`, outermost first, once the last has taken in as many neighbours as the strides allow.
std::vector<Expr> coalescedExtents(const Form& form, const std::vector<std::size_t>& dimensions);

/// Gives these extents to `axes`. Call it before anything that depends on them.
void coalesce(ScheduleBuilder& builder, const Form& form, const std::vector<std::size_t>& axes);

} // namespace mdh::codegen

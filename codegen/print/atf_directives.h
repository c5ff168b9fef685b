// A kernel's macros as tuning parameters, in the directives of the Auto-Tuning Framework that mdh-tune reads.
#pragma once

#include "codegen/print/expressions.h"
#include "codegen/print/text.h"
#include "codegen/schedule/schedule.h"

namespace mdh::codegen {

/// The constants that the lines below use; once for a file.
void printAtfConstants(Text& out);

/// One line for each macro, which applies where MDH_VARIANT is `variant`. Every point that they allow satisfies
/// `constraintsOf`, and has no more items or local memory than a GPU offers.
void printAtfParameters(const Schedule& schedule, const Form& form, const Expr& localBytes, int variant,
                        ExpressionPrinter& expressions, Text& out);

} // namespace mdh::codegen

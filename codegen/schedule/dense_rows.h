// Very short rows that follow each other without gaps are an array of structs, which lanes read across by shuffles.
#pragma once

#include "codegen/schedule/form.h"

namespace mdh::codegen {

/// Whether, in each access that moves with both dimensions, one row ends where the next begins.
Expr hasDenseRows(const Form& form, std::size_t rows, std::size_t terms);

/// The function for all terms of one row, where that holds and they are this many.
Block denseRow(const Form& form, std::size_t rows, std::size_t terms, std::int64_t count);

} // namespace mdh::codegen

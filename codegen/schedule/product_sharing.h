// How the threads of a CPU share out an outer product. Its groups are few and equal, since each packs its own panels.
#pragma once

#include "codegen/schedule/builder.h"

namespace mdh::codegen {

/// The axes of an outer product, with a register tile on the last row axis and the last column axis.
struct ProductAxes {
  std::vector<std::size_t> batch, rows, columns, terms;
};

inline constexpr std::int64_t termsPerPart = 4096;

/// How many threads so many vector operations are worth.
Expr crewFor(ScheduleBuilder& builder, const Expr& operations);

/// Cuts a very long sum where there are too few register tiles to keep a large machine busy. Returns the parts.
Expr splitTerms(ScheduleBuilder& builder, const Expr& terms);

/// Gives `wanted` groups to the first of the axes that can share them out evenly. Returns how many are still wanted.
Expr shareEvenly(ScheduleBuilder& builder, const std::vector<std::size_t>& axes, Expr wanted);

/// Makes the groups of all concatenated axes, and at least `blocks` of the last column axis. Returns those.
Expr shareOut(ScheduleBuilder& builder, const ProductAxes& axes, const Expr& threads, const Expr& blocks,
              bool isTriangular);

} // namespace mdh::codegen

// Lets a hom's kernels run on a piece of it: a smaller box, which the runtime picks for one device or one rank.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"

namespace mdh::codegen {

/// A dimension along which a piece may be smaller than the hom. It still counts from zero. Mostly the piece's buffers
/// then start further on, so that its kernels are those of the whole.
struct PieceAxis {
  bool reduced = false;
  Expr whole;     ///< The extent that `count` replaces.
  Var index;      ///< The dimension's.
  Var count;      ///< Uniform.
  Var first = {}; ///< Only where moving the buffers is not enough: uniform, and added to the index.
  /// Otherwise the elements by which each buffer moves for one position.
  std::vector<std::pair<Buffer, Expr>> strides = {};
};

/// Rewrites the hom in terms of the variables of the axes, and returns those in the order of the dimensions.
std::vector<PieceAxis> openAxes(ir::Hom& hom);

/// The flags of `Form::role`, as in runtime/include/mdh/abi.h.
enum class PieceFlag : std::uint8_t { Resumes = 1, Keeps = 2, OnlyTotals = 4, OnlyCombines = 8, IsSkipped = 16 };
inline Expr hasFlag(const Var& role, PieceFlag flag) {
  return isSet(both(role, number(static_cast<std::int64_t>(flag))));
}

} // namespace mdh::codegen

// How the address of each load and store moves with each dimension.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"

namespace mdh::codegen {

struct Access {
  Buffer buffer;
  bool isStore = false;
  /// For each dimension, the elements between neighbouring points; absent where the address is not affine in it.
  std::vector<Expr> strides;

  bool moves(std::size_t dimension) const { return !strides[dimension] || !isNumber(strides[dimension], 0); }
  bool isUnit(std::size_t dimension) const { return strides[dimension] && isNumber(strides[dimension], 1); }
};

Access accessOf(const Expr& load, const std::vector<ir::Dimension>& dimensions);
/// Those outside private memory.
std::vector<Access> accessesOf(const Block& block, const std::vector<ir::Dimension>& dimensions);
/// The position of the last subscript of a load that moves with the dimension, or -1. Strides are mostly unknown, but
/// they shrink from one subscript to the next.
std::ptrdiff_t subscriptUsing(const Expr& load, const ir::Dimension& dimension);
/// The distinct loads in an expression, parents first.
std::vector<Expr> loadsIn(const Expr& expr);

} // namespace mdh::codegen

// How the address of each load and store moves with each dimension.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"

#include <functional>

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
/// `before`, and the test that each run of `run` elements along `inner` is aligned. The load has all of its strides.
Expr withAlignedRuns(Expr before, const Expr& load, const Access& access, const std::vector<ir::Dimension>& dimensions,
                     std::size_t inner, const Expr& run);
/// Visits the loads and then the stores outside private memory.
void forEachAccess(const Block& block, const std::function<void(const ir::Element&, bool isStore)>& visit);
std::vector<Access> accessesOf(const Block& block, const std::vector<ir::Dimension>& dimensions);
/// The position of the last subscript of a load that moves with the dimension, or -1. Strides are mostly unknown, but
/// they shrink from one subscript to the next.
std::ptrdiff_t subscriptUsing(const Expr& load, const ir::Dimension& dimension);
/// The expression with a new variable in place of each load outside private memory.
Expr withoutSharedLoads(const Expr& expr);
/// Whether the block uses a variable other than in the subscripts of accesses outside private memory.
bool usesAsValue(const Block& block, const Var& variable);
/// The distinct loads in an expression, parents first.
std::vector<Expr> loadsIn(const Expr& expr);

} // namespace mdh::codegen

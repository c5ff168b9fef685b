// Exchanges between the lanes of vectors, in one round for each bit of a lane's number.
#pragma once

#include "codegen/lower/lane_operations.h"
#include "codegen/schedule/machine.h"

#include <functional>

namespace mdh::codegen {

/// `round` gets the bit, and the mask of the lanes that have it.
inline Block forEachLaneBit(const Expr& width,
                            const std::function<ir::Stmt(const Expr& bit, const Expr& hasBit)>& round) {
  Block block;
  for (std::int64_t bit = 1; bit < mostLanes; bit *= 2) {
    const Var lane = indexVar("lane"), mask = ir::makeVar("has_bit", {ir::Scalar::Bool, true});
    const ir::Stmt mark = setLane(mask, lane, isSet(binary(ir::Op::And, lane, number(bit))));
    const Expr none = splat(ir::boolConstant(false));
    append(block, branch(less(number(bit), width),
                         {ir::Declare{mask, none}, countTo(lane, width, {mark}, true), round(number(bit), mask)}));
  }
  return block;
}

/// Each lane gets the value of the one whose number differs in `bit`.
inline Expr swapLanes(const Expr& vector, const Expr& bit) {
  return {ir::Primitive::ShuffleXor, vector.type(), {vector, bit}};
}

} // namespace mdh::codegen

// Expressions on whole vectors, for any number of lanes that is a power of two. Steps that need a name go to `block`.
#pragma once

#include "codegen/schedule/arithmetic.h"

#include <functional>

namespace mdh::codegen {

inline ir::Type vectorOf(ir::Type type) { return {type.scalar, true}; }
inline Expr splat(const Expr& value) { return {ir::Primitive::Splat, vectorOf(value.type()), {value}}; }
inline Expr laneOf(const Expr& vector, const Expr& lane) {
  return {ir::Primitive::Lane, vector.type().scalar, {vector, lane}};
}
inline Expr laneNumbers(ir::Scalar scalar) { return {ir::Primitive::LaneNumbers, vectorOf(scalar), {}}; }
inline Expr anyLane(const Expr& mask) { return {ir::Primitive::AnyLane, ir::Scalar::Bool, {mask}}; }
inline Expr allLanes(const Expr& mask) { return {ir::Primitive::AllLanes, ir::Scalar::Bool, {mask}}; }
inline ir::Stmt setLane(const Expr& vector, const Expr& lane, const Expr& value) {
  return ir::Effect{ir::Effect::Kind::SetLane, {vector, lane, value}};
}

/// Lane l takes lane `(first + step * l) / repeats` of `low` followed by `high`, counted round and round.
/// The three numbers must be known when the kernel is compiled.
Expr permute(const Expr& low, const Expr& high, const Expr& first, const Expr& step, std::int64_t repeats = 1);

/// The vectors hold a run of structs with as many members as there are vectors. Gives one member of each struct.
Expr deinterleave(std::vector<Expr> vectors, std::int64_t member, const Expr& width, Block& block);
/// The other way: from a vector for each member to the run of structs.
std::vector<Expr> interleave(const std::vector<Expr>& members, const Expr& width, Block& block);

/// Combines all lanes into one scalar, with an operation that commutes.
Expr foldLanes(const Expr& vector, const std::function<Expr(const Expr&, const Expr&)>& combine, const Expr& width,
               Block& block);

/// `Popcount`, `Clz` or `Ctz` in plain arithmetic. Absent where that would be slower than lane by lane.
Expr countBits(ir::Op op, const Expr& vector, Block& block);

} // namespace mdh::codegen

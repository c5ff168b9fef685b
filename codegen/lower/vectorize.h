// Runs a scalar block on several neighbouring points at once.
#pragma once

#include "codegen/lower/lane_operations.h"
#include "codegen/schedule/aliases.h"
#include "ir/walk.h"

namespace mdh::codegen {

/// Private buffers of scalars, and the buffers of vectors that stand for them.
using WideBuffers = std::unordered_map<Buffer, Buffer>;
Buffer widen(const Buffer& buffer);

struct Lanes {
  Expr width;
  ir::VarSet consecutive = {}; ///< Each holds the first lane's value, and grows by one from lane to lane.
  /// If given, from 1 to `width`: only these lanes are real. The others repeat the last real one, so they load and
  /// divide nothing new, and they store nothing.
  Expr count = {};
  WideBuffers wide = {};
  std::unordered_set<Buffer> protectedArrays = {}; ///< The `wide` ones that lanes beyond `count` leave alone too.
  std::unordered_set<Buffer> seldomChanged = {};   ///< A branch that stores to one of these is worth skipping.
  Expr streams = {};                               ///< See `Schedule::streams`.
  bool masksRest = false; ///< The `wide` buffers hold other values in those lanes, so they must compute nothing.
  Aliases aliases = {};

  std::unordered_set<Buffer> arrays() const; ///< The keys of `wide`.
};

/// Conditions that differ between lanes become masks, and what has no vector form runs lane by lane.
/// Needs points that are independent of each other, and no `Update`.
Block vectorize(const Block& block, const Lanes& lanes);

/// Whether the block gains from `vectorize` where `varying` differ between lanes: its subscripts of private
/// arrays must be the same in all lanes, and its loops must compute more than they gather.
bool canVectorize(const Block& block, const ir::VarSet& varying);

} // namespace mdh::codegen

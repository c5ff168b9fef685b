// The half of the vectoriser that computes, loads and stores under the current mask. vectorize.cpp does control flow.
#pragma once

#include "codegen/lower/variance.h"
#include "codegen/lower/vectorize.h"

namespace mdh::codegen {

class VectorBuilder {
protected:
  VectorBuilder(const Block& block, Lanes lanes);

  void emit(ir::Stmt stmt) { out_.push_back(std::move(stmt)); }
  /// What `fill` emits, under a mask. That is a copy, because callers pass `mask_` itself.
  Block nested(Expr mask, const std::function<void()>& fill);
  /// Emits `fill` for those of the active lanes in which the condition holds.
  void masked(const Expr& condition, bool skipsIfUnused, const std::function<void()>& fill);

  Expr vector(const Expr& expr);
  void assign(const Var& target, const Expr& value);
  void store(const ir::Store& stmt);
  /// Needs all lanes. `first` is the element of the first member.
  void storeStruct(const Expr& first, const std::vector<Expr>& members);
  /// One lane's scalar view of the vector state.
  Expr inLane(const Expr& expr, const Expr& lane) const;
  Block inLane(const Block& block, const Expr& lane) const;

  bool hasAllLanes() const { return !mask_ && !lanes_.count; }
  Expr realLanes() const { return lanes_.count ? lanes_.count : lanes_.width; }
  Expr realMask();
  bool isHarmless(const Expr& expr) const; ///< Even for lanes that are switched off.
  bool isAccumulator(const Buffer& buffer) const { return accumulators_.contains(buffer); }

  Lanes lanes_;
  /// The wide buffers from outside the block. Unlike the user's arrays, their subscripts are always in range.
  std::unordered_set<Buffer> accumulators_;
  Variance variance_;
  std::unordered_map<Var, Var> vectors_;
  ir::VarSet assigned_;
  std::vector<Expr> certainLoads_; ///< Those that all lanes make, before or after this statement.
  Expr mask_, realMask_;
  Block out_;

private:
  Expr byLane(ir::Scalar scalar, const std::function<Expr(const Expr&)>& valueIn);
  Expr counting(const Expr& first);
  Expr wideElement(const Expr& element) const;
  bool isSafe(const Expr& element) const;
  Expr vectorLoad(const Expr& element);
  Expr loadContiguous(const Expr& element);
  Expr loadShuffled(const Expr& element);
  bool isWorthShuffling(const Expr& element) const;
  Expr withKeys(const Expr& element, const std::function<Expr(const Expr&)>& adjust);
  Expr gather(const Expr& element);
  Expr vectorSelect(const Expr& expr);
  void storeContiguous(const Expr& element, const Expr& value);

  std::vector<Expr> safeLoads_;
};

} // namespace mdh::codegen

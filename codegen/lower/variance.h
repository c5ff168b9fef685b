// Which values of a block differ between lanes, and where lanes go separate ways.
//
// A *region* is a block that runs with some lanes switched off: a side of a branch whose condition varies, or a scope
// that some lanes leave before others. At its end they join again.
#pragma once

#include "ir/walk.h"

#include <optional>

namespace mdh::codegen {

/// It knows statements by their addresses, so the block must outlive it.
class Variance {
public:
  /// Each of `consecutive` grows by one from lane to lane. Buffers in `arrays`, and those that the block allocates,
  /// hold a value of their own for each lane.
  Variance(const ir::Block& block, ir::VarSet consecutive, std::unordered_set<ir::Buffer> arrays);

  const ir::VarSet& consecutive() const { return consecutive_; }
  bool varies(const ir::Expr& expr) const;
  bool varies(const ir::For& loop) const { return varies(loop.begin) || varies(loop.end) || varies(loop.step); }
  /// How much an `Index` grows from lane to lane, or how many elements apart a load reads, if that is a constant.
  std::optional<std::int64_t> stepOf(const ir::Expr& index) const;
  std::optional<std::int64_t> strideOf(const ir::Expr& element) const;

  bool isRegion(const ir::Label& scope) const { return regions_.contains(scope); }
  /// Whether a lane that is switched off may read the old value later.
  bool mustKeepOldValue(const ir::Assign& assign) const { return blended_.contains(&assign); }
  bool indexesArraysAlike() const { return indexesAlike_; } ///< All lanes pick the same element of a private array.
  /// They also run each loop equally often, and there is no scope.
  bool staysTogether() const { return indexesAlike_ && loopsAlike_; }

private:
  struct Enclosing {
    const ir::Block* block;
    bool isRegion = false, repeats = false;
    ir::Label label = {};
  };

  void visit(const Enclosing& entered);
  void visit(const ir::Assign& assign);
  void visit(const ir::Exit& exit);
  int readsOf(const ir::Var& variable, const ir::Block* block);
  void checkSubscripts(const ir::Buffer& buffer, const std::vector<ir::Expr>& subscripts);

  ir::VarSet consecutive_, variables_;
  std::unordered_set<ir::Buffer> arrays_;
  std::unordered_set<ir::Label> regions_;
  std::unordered_set<const ir::Assign*> blended_;
  bool indexesAlike_ = true, loopsAlike_ = true;

  std::vector<Enclosing> path_;
  std::unordered_map<ir::Var, std::size_t> depthOfDeclaration_;
  std::unordered_map<const ir::Block*, std::unordered_map<ir::Var, int>> reads_;
};

} // namespace mdh::codegen

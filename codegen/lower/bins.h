// The updates of scatters, and the bins that a group keeps for them.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

class Bins {
public:
  explicit Bins(Tiling& tiling) : tiling_(tiling), form_(tiling.form), binning_(tiling.schedule.binning) {}

  /// The start and the end of the kernel of the group with this part of the terms and this range of bins.
  Block open(const Expr& part, const Expr& range);
  Block close() const;

  /// The function with its updates, and its loads of running values, turned into accesses to the bins.
  Block lowerUpdates(const Block& function, const Point& point) const;
  /// What keeps the items of one step apart from each other, and from those of the next.
  Block aroundStep(Block step) const;
  bool needsBarriers() const;

private:
  /// The state for one scatter.
  struct Own {
    const Scatter* scatter = nullptr;
    Expr lowest = {}, end = {}; ///< This group's range.
    Buffer local = {};
    Buffer pendingBins = {}; ///< With `pendingTerms`, the queue or the list.
    std::vector<Buffer> pendingTerms = {};
    Var queued = {};
    Expr perItem = {}; ///< The places that each item has in the list.
  };

  void allocate(Own& own, Block& block);
  Block forEachBin(const Own& own, const std::function<Block(const Expr&)>& body) const;
  Block clear(const Own& own) const;
  Expr copyOf(const Point& point) const;
  Block apply(const Own& own, const Expr& copy, const Expr& bin, const Values& terms) const;
  Block lower(const Own& own, const ir::Update& update, std::int64_t ordinal, const Point& point) const;
  Block drainQueue(const Own& own) const;
  Block applyListed(const Own& own) const;

  Tiling& tiling_;
  const Form& form_;
  const Binning& binning_;
  Expr part_;
  std::vector<Own> owns_;
};

} // namespace mdh::codegen

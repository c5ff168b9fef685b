// Steps that wait to run together, in skewed tiles.
#pragma once

#include "runtime/address_set.h"
#include "runtime/regions/passes.h"
#include "runtime/trace.h"

namespace mdh::runtime {

/// Puts the slices of a pass on the axis of a chain: slice n lies at `n * width`. If it needs the slice of an earlier
/// pass, then `position + lag` is no less than that one's, and `position - lead` no greater.
struct Skew {
  int64_t width, lag, lead;
};

class Chain {
public:
  /// `waveBytes` may lie between the first and the last pass of a thread's wavefront.
  Chain(CpuDevice& cpu, int64_t waveBytes) : cpu_(&cpu), waveBytes_(waveBytes) {}

  /// Takes the step and its passes, unless the tiles would outgrow the caches or leave threads idle.
  bool tryAppend(Step& step, const std::vector<Pass>& passes);
  /// Runs and traces the steps. The chain is of no use afterwards.
  void run(const Trace* trace);

  /// What must not be accessed in this way before the chain has run.
  [[nodiscard]] const AddressSet& obstaclesTo(unsigned use) const { return use == MDH_READ ? written_ : accessed_; }
  [[nodiscard]] size_t stepCount() const { return steps_.size(); }

private:
  struct Link {
    Pass pass;
    Skew skew;
  };
  /// The slices with `position - lead` in `left`, and `position + lag` in `right`.
  struct Tile {
    Span left, right;
  };

  [[nodiscard]] std::optional<Skew> skewFor(const Pass& pass) const;
  [[nodiscard]] int64_t widthFor(const Pass& pass) const;
  [[nodiscard]] bool suits(const Link& link) const;
  [[nodiscard]] int64_t length() const { return links_.front().pass.slices * links_.front().skew.width; }
  /// The length of the axis in which the chain accesses this many bytes.
  [[nodiscard]] int64_t lengthOf(int64_t bytes) const;
  [[nodiscard]] bool runInTiles() const;
  void runTiles(const std::vector<Tile>& tiles, size_t localBytes, void* local) const;
  void runTile(const Tile& tile, void* local) const;
  void traceTiles(const Trace& trace, double seconds) const;

  CpuDevice* cpu_;
  int64_t waveBytes_;
  std::vector<Step> steps_;
  std::vector<Link> links_;
  AddressSet accessed_, written_;
};

} // namespace mdh::runtime

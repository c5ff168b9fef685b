// What a region's stage must get right on a device with its own memory.
#pragma once

#include "runtime/regions/at_once.h"
#include "tests/runtime/test_nest.h"

namespace mdh::runtime {

/// A stage, its trace, and one nest whose arrays change from step to step.
class StageRig : Pinned {
public:
  StageRig(Device& device, const Settings& settings);

  void submit(TestNest& one);
  /// out[i][j] = in[i][j] + 1.
  void increment(Slice out, Slice in, long long rows, long long columns);
  Span touch(const int* first, size_t count, unsigned use) const { return stage->touch(spanOf(first, count), use); }
  static Span spanOf(const int* first, size_t count);

  /// The trace's totals since the last call of this.
  struct Totals {
    int64_t toDevice = 0, fromDevice = 0, writeBacks = 0;
    bool operator==(const Totals&) const = default;
    friend std::ostream& operator<<(std::ostream& out, const Totals& totals);
  };
  Totals takeTotals() const;

  std::string traceFile;
  CpuDevice cpu;
  TraceFile trace;
  IncrementNest nest{{nullptr, 0}, {nullptr, 0}, 1, 1};
  std::unique_ptr<Stage> stage;
  std::function<void()> beforeSubmit = [] {};

private:
  mdh_region_nest regionNest_{};
};

void checkGridsCrossOnce(StageRig& rig);
void checkTouchesFetchLittleAndSeldom(StageRig& rig);
void checkGrowthStaysOnTheDevice(StageRig& rig);
/// Random steps on slices of one array, between the host's accesses. No step needs more than 6000 bytes.
void checkRandomRegion(StageRig& rig, unsigned seed, int steps);

} // namespace mdh::runtime

#include "runtime/lone_call.h"

#include "runtime/placement.h"
#include "runtime/split/streaming.h"

namespace mdh::runtime {
namespace {

/// The host's memory is only touched by the kernels, so it may be borrowed with room to spare.
bool mayStayRough(const Engine::Traits& device, const Call& call) {
  const std::optional<Layout> layout = device.worksInHostMemory ? planLayout(call) : std::nullopt;
  return layout && std::ranges::all_of(layout->allocations, [&](const Allocation& allocation) {
           return allocation.span.begin > 0 && allocation.span.size() <= device.largestAllocation;
         });
}

class LoneCall : Pinned {
public:
  LoneCall(Workplace& place, const Call& call, Layout layout)
      : engine_(*place.engine), timeline_(place.timeline), pool_(place.pool), call_(call),
        placement_(engine_, std::move(layout)), buffers_(placement_.addresses(call)), lane_(timeline_.pickLane({})) {}

  void run(Report& report) {
    try {
      allocate();
      report.bytesToDevice = copy(Direction::ToDevice);
      if (runKernels(report)) {
        mayHaveWritten_ = true;
        report.bytesFromDevice = copy(Direction::FromDevice);
        timeline_.finish(lane_);
      }
      pool_.giveBack(blocks_);
    } catch (const Error& error) {
      engine_.abandon();
      pool_.giveBack(blocks_);
      if (mayHaveWritten_)
        throw LostResults(error.what());
      throw;
    }
  }

private:
  [[nodiscard]] DeviceAddress zeroOf(size_t copied) const {
    return blocks_[copied].at(-placement_.copied[copied].origin);
  }

  bool tryToTakeBlocks() {
    for (const Allocation& allocation : placement_.copied) {
      std::optional<DeviceBlock> block = pool_.take(allocation.span.end - allocation.origin, lane_);
      if (!block)
        return false;
      blocks_.push_back(std::move(*block));
    }
    return pool_.takeScratch(call_, lane_, blocks_, buffers_);
  }

  void allocate() {
    pool_.admit(call_, placement_.copied);
    pool_.placeOrClear([&] {
      const bool fits = tryToTakeBlocks();
      if (!fits)
        pool_.giveBack(blocks_);
      return fits;
    });
    for (size_t i = 0; i < placement_.copied.size(); ++i) {
      bindBuffers(call_, placement_.copied[i], zeroOf(i), buffers_);
      transfers_.push_back(planTransfers(call_, placement_.copied[i]));
    }
    Frontier earlierUsers;
    for (const DeviceBlock& block : blocks_)
      block.findHazards(block.whole(), true, earlierUsers);
    timeline_.order(lane_, earlierUsers);
  }

  int64_t copy(Direction direction) {
    int64_t total = 0;
    for (size_t i = 0; i < transfers_.size(); ++i)
      total += copySets(engine_, lane_, direction, zeroOf(i),
                        direction == Direction::ToDevice ? transfers_[i].toDevice : transfers_[i].fromDevice)
                   .bytes;
    return total;
  }

  /// Waits for them before anything is copied back: the CPU can still take over from a kernel that failed. Returns
  /// false if the waiting is left to the program.
  bool runKernels(Report& report) {
    const bool borrows = !placement_.borrowed.empty();
    if (borrows)
      engine_.followProgram(lane_);
    if (report.timed)
      engine_.startClock(lane_);
    mayHaveWritten_ = borrows;
    engine_.launch(lane_, call_, buffers_);
    if (report.timed)
      engine_.stopClock(lane_);
    if (borrows && engine_.leadProgram(lane_) && placement_.isHiddenFromHost()) {
      const Ticket ticket = timeline_.mark(lane_);
      for (DeviceBlock& block : blocks_)
        block.note(block.whole(), true, ticket, timeline_);
      return false;
    }
    timeline_.finish(lane_);
    if (report.timed)
      report.kernelSeconds = engine_.clockedSeconds();
    return true;
  }

  Engine& engine_;
  Timeline& timeline_;
  MemoryPool& pool_;
  const Call& call_;
  Placement placement_;
  std::vector<DeviceAddress> buffers_;
  Lane lane_;
  std::vector<DeviceBlock> blocks_;  ///< For each copied allocation, and then for each scratch buffer in use.
  std::vector<Transfers> transfers_; ///< For each copied allocation.
  bool mayHaveWritten_ = false;
};

} // namespace

const char* runAlone(Workplace& place, Call& call, Report& report) {
  if (call.isRough() && !mayStayRough(place.engine->traits(), call))
    call.makeExact();
  if (!place.engine->choose(call))
    return noScheduleFits;
  if (call.launches().size() == 0)
    return nullptr;
  std::optional<Layout> layout = planLayout(call);
  if (!layout)
    return extentTooLarge;
  // Many drivers allocate lazily, and would report a lack of memory late and obscurely. The first test needs no driver.
  const Engine::Traits& device = place.engine->traits();
  if (Demand(call, layout->allocations).fits(device) || Demand(*place.engine, call, *layout).fits(device)) {
    LoneCall(place, call, std::move(*layout)).run(report);
  } else if (call.isRough()) {
    call.makeExact();
    return runAlone(place, call, report);
  } else {
    runStreamed(place, call, *layout, report);
  }
  return nullptr;
}

} // namespace mdh::runtime

#include "runtime/split/conveyor.h"

#include "runtime/lone_call.h"
#include "runtime/trace.h"

#include <ranges>

namespace mdh::runtime {
namespace {

constexpr Lane conveyorLane = 0;

} // namespace

template <class Action> void Conveyor::guarded(Action action) {
  try {
    action();
  } catch (const Error& error) {
    engine_.abandon();
    place_.pool.giveBack(scratch_);
    for (Tray& tray : std::exchange(trays_, {}))
      place_.pool.giveBack(std::move(tray.block));
    if (mayHaveWritten_)
      throw LostResults(error.what());
    throw;
  }
}

void Conveyor::run(const Piece& piece) {
  guarded([&] {
    const PieceCall own(piece);
    Call& call = *own.call;
    std::optional<Layout> layout = engine_.choose(call) ? planLayout(call) : std::nullopt;
    if (!layout)
      throw Error(noScheduleFits);
    const Placement placement(engine_, std::move(*layout));
    Report part{.device = {}, .streamedPieces = 1};
    if (placement.borrowed.empty()) {
      start(piece, call, placement.copied);
    } else { // It works in place, and has little or nothing to copy.
      retireBefore(turn_ + 1);
      mayHaveWritten_ = true;
      runAlone(place_, call, part);
    }
    report_.include(part, kernelNamesOf(call));
  });
}

void Conveyor::drain() {
  guarded([&] {
    retireBefore(turn_ + 1);
    place_.timeline.finish(conveyorLane);
  });
}

void Conveyor::start(const Piece& piece, Call& call, const std::vector<Allocation>& allocations) {
  ++turn_;
  for (const Allocation& allocation : allocations)
    if (Tray* tray = trayFor(allocation))
      tray->turn = turn_;
  retireBefore(turn_ - 1);
  std::vector<DeviceAddress> buffers(call.buffers().size());
  place_.pool.admit(call, allocations);
  if (!tryToPlace(call, allocations, buffers)) {
    retireBefore(turn_);
    place_.pool.placeOrClear([&] {
      const bool fits = tryToPlace(call, allocations, buffers);
      if (!fits)
        retireBefore(turn_ + 1);
      return fits;
    });
  }

  const AddressSet needed = piece.needed(), written = piece.written();
  std::vector<Tray*> own;
  for (const Allocation& allocation : allocations) {
    Tray& tray = *own.emplace_back(trayFor(allocation));
    const AddressSet reads = needed.within(allocation.span), writes = written.within(allocation.span);
    for (Tray& other : trays_)
      if (&other != &tray && (!other.dirty.within(reads).empty() || !other.dirty.within(writes).empty()))
        writeBack(other);
    upload(tray, reads);
    for (Tray& other : trays_)
      other.valid.remove(writes);
    tray.valid.add(writes);
    bindBuffers(call, allocation, tray.zero(), buffers);
  }

  Timeline& timeline = place_.timeline;
  Frontier predecessors;
  for (size_t at = 0; at < own.size(); ++at)
    own[at]->block.findHazards(own[at]->block.whole(), allocations[at].written, predecessors);
  for (const DeviceBlock& block : scratch_)
    block.findHazards(block.whole(), true, predecessors);
  timeline.order(conveyorLane, predecessors);
  engine_.launch(conveyorLane, call, buffers);
  const Ticket ticket = timeline.mark(conveyorLane);
  for (size_t at = 0; at < own.size(); ++at) {
    own[at]->block.note(own[at]->block.whole(), allocations[at].written, ticket, timeline);
    own[at]->dirty.add(written.within(allocations[at].span));
  }
  for (DeviceBlock& block : scratch_)
    block.note(block.whole(), true, ticket, timeline);
}

Conveyor::Tray* Conveyor::trayFor(const Allocation& allocation) {
  const auto found = std::ranges::find_if(trays_, [&](const Tray& tray) {
    return tray.span.holds(allocation.span) && (allocation.origin - tray.origin) % keptAlignment == 0;
  });
  return found != trays_.end() ? &*found : nullptr;
}

bool Conveyor::tryToPlace(const Call& call, const std::vector<Allocation>& allocations,
                          std::span<DeviceAddress> buffers) {
  // All kernels share a lane, so scratch that is large enough serves again. Giving it back could wait for them.
  size_t used = 0;
  const bool reusesScratch = std::ranges::all_of(std::views::iota(0U, call.buffers().size()), [&](unsigned index) {
    const mdh_buffer& buffer = call.buffers()[index];
    if (buffer.is_scratch == 0 || call.scratchBytesOf(buffer) <= 0)
      return true;
    if (used == scratch_.size() || scratch_[used].bytes() < call.scratchBytesOf(buffer))
      return false;
    buffers[index] = scratch_[used++].at(0);
    return true;
  });
  if (!reusesScratch) {
    place_.pool.giveBack(scratch_);
    if (!place_.pool.takeScratch(call, conveyorLane, scratch_, buffers))
      return false;
  }
  for (const Allocation& allocation : allocations) {
    if (trayFor(allocation) != nullptr)
      continue;
    std::optional<DeviceBlock> block = place_.pool.take(allocation.span.end - allocation.origin, uploadLane);
    if (!block)
      return false;
    trays_.push_back({.span = allocation.span, .origin = allocation.origin, .block = std::move(*block), .turn = turn_});
  }
  return true;
}

void Conveyor::upload(Tray& tray, const AddressSet& bytes) {
  const AddressSet missing = bytes.without(tray.valid);
  if (missing.empty())
    return;
  Frontier predecessors;
  tray.block.findHazards(tray.block.whole(), true, predecessors);
  place_.timeline.order(uploadLane, predecessors);
  report_.bytesToDevice += copySets(engine_, uploadLane, Direction::ToDevice, tray.zero(), missing.pieces()).bytes;
  tray.block.note(tray.block.whole(), true, place_.timeline.mark(uploadLane), place_.timeline);
  tray.valid.add(missing);
}

void Conveyor::writeBack(Tray& tray) {
  if (tray.dirty.empty())
    return;
  Frontier producers;
  tray.block.findHazards(tray.block.whole(), false, producers);
  place_.timeline.await(producers);
  mayHaveWritten_ = true;
  const std::vector<ByteSet> sets = std::exchange(tray.dirty, {}).pieces();
  report_.bytesFromDevice += copySets(engine_, downloadLane, Direction::FromDevice, tray.zero(), sets).bytes;
  place_.timeline.finish(downloadLane);
}

void Conveyor::retireBefore(int64_t turn) {
  for (auto tray = trays_.begin(); tray != trays_.end();) {
    if (tray->turn >= turn) {
      ++tray;
      continue;
    }
    writeBack(*tray);
    place_.pool.giveBack(std::move(tray->block));
    tray = trays_.erase(tray);
  }
  if (turn > turn_)
    place_.pool.giveBack(scratch_);
}

} // namespace mdh::runtime

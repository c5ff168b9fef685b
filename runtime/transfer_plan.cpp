#include "runtime/transfer_plan.h"

#include "runtime/byte_set_union.h"

#include <numeric>

namespace mdh::runtime {
namespace {

/// Widens the spans of buffers that must share an allocation until they are equal.
void tieWaivedBuffers(const Call& call, std::vector<Span>& spans) {
  for (const mdh_overlap_check& check : call.overlapChecks()) {
    if (!call.isWaived(check) || spans[check.first].empty() || spans[check.second].empty())
      continue;
    spans[check.first].include(spans[check.second]);
    spans[check.second] = spans[check.first];
  }
}

/// A GPU faults on a misaligned element where the host does not. If every buffer is off by the same distance, moving
/// the origin by it aligns them all.
int64_t originOf(const Call& call, const Allocation& allocation) {
  const auto misalignment = [&](unsigned index) {
    const mdh_buffer& buffer = call.buffers()[index];
    const int64_t alignment = std::gcd<int64_t>(buffer.element_size, 8);
    return reinterpret_cast<intptr_t>(call.pointerOf(buffer)) % alignment;
  };
  const int64_t first = misalignment(allocation.buffers.front());
  const bool alike = std::ranges::all_of(allocation.buffers, [&](unsigned i) { return misalignment(i) == first; });
  return allocation.span.begin - ((allocation.span.begin - (alike ? first : 0)) & (keptAlignment - 1));
}

/// The steps that one copy covers. A position past the last step means none.
struct CopiedSteps {
  size_t rows, slices;
};

CopiedSteps chooseCopiedSteps(std::span<const mdh_step> steps) {
  CopiedSteps best{.rows = steps.size(), .slices = steps.size()};
  int64_t mostRows = 0;
  const auto consider = [&](CopiedSteps choice, int64_t rows) {
    if (rows > mostRows) {
      mostRows = rows;
      best = choice;
    }
  };
  for (size_t i = 0; i < steps.size(); ++i) {
    consider({.rows = i, .slices = steps.size()}, steps[i].count);
    for (size_t j = i + 1; j < steps.size(); ++j)
      if (steps[j].stride % steps[i].stride == 0 && steps[j].stride / steps[i].stride >= steps[i].count)
        consider({.rows = i, .slices = j}, steps[i].count * steps[j].count);
  }
  return best;
}

} // namespace

std::optional<Layout> planLayout(const Call& call) {
  std::vector<Span> spans(call.buffers().size());
  if (!findBufferSpans(call, spans.data()))
    return std::nullopt;
  tieWaivedBuffers(call, spans);

  std::vector<unsigned> order(spans.size());
  std::iota(order.begin(), order.end(), 0U);
  std::erase_if(order, [&](unsigned buffer) { return spans[buffer].empty(); });
  std::ranges::sort(order, {}, [&](unsigned buffer) { return spans[buffer].begin; });

  Layout layout;
  layout.allocationOf.resize(spans.size());
  for (const unsigned buffer : order) {
    if (layout.allocations.empty() || !layout.allocations.back().span.meets(spans[buffer]))
      layout.allocations.emplace_back();
    layout.allocations.back().span.include(spans[buffer]);
    layout.allocations.back().buffers.push_back(buffer);
    layout.allocationOf[buffer] = layout.allocations.size() - 1;
  }
  for (unsigned i = 0; i < call.accesses().size(); ++i) {
    const mdh_access& access = call.accesses()[i];
    const std::optional<size_t> allocation = layout.allocationOf[access.buffer];
    if (allocation && access.use != MDH_READ && call.footprints()[i].active != 0)
      layout.allocations[*allocation].written = true;
  }
  for (Allocation& allocation : layout.allocations)
    allocation.origin = originOf(call, allocation);
  return layout;
}

bool fillStridedRow(ByteSet& set) {
  set.mergeOverlappingSteps();
  if (set.steps().empty())
    return false;
  const mdh_step row = set.steps().front();
  if (row.count == 1 || row.stride <= set.width || row.stride > longestFilledStride)
    return false;
  ByteSet filled;
  filled.base = set.base;
  filled.width = set.width + ((row.count - 1) * row.stride);
  for (const mdh_step& step : set.steps().subspan(1))
    filled.addStep(step);
  set = filled;
  return true;
}

Transfers planTransfers(const Call& call, const Allocation& allocation) {
  Transfers wanted;
  for (unsigned i = 0; i < call.accesses().size(); ++i) {
    const mdh_access& access = call.accesses()[i];
    if (call.footprints()[i].active == 0 || std::ranges::count(allocation.buffers, access.buffer) == 0)
      continue;
    ByteSet set = byteSetOf(call, i);
    const bool filled = fillStridedRow(set);
    if (access.use != MDH_OVERWRITE || filled)
      wanted.toDevice.push_back(set);
    if (access.use != MDH_READ)
      wanted.fromDevice.push_back(set);
  }
  return {.toDevice = unite(wanted.toDevice), .fromDevice = unite(wanted.fromDevice)};
}

void forEachCopy(const ByteSet& set, const std::function<void(const PitchedCopy&)>& copy) {
  const std::span<const mdh_step> steps = set.steps();
  const CopiedSteps chosen = chooseCopiedSteps(steps);
  PitchedCopy shape{.address = set.base, .width = set.width};
  shape.rows = chosen.rows < steps.size() ? steps[chosen.rows] : mdh_step{.count = 1, .stride = set.width};
  shape.slices = chosen.slices < steps.size() ? steps[chosen.slices]
                                              : mdh_step{.count = 1, .stride = shape.rows.count * shape.rows.stride};
  std::vector<mdh_step> others;
  for (size_t i = 0; i < steps.size(); ++i)
    if (i != chosen.rows && i != chosen.slices)
      others.push_back(steps[i]);
  forEachRun(others, shape.address, [&](int64_t address) {
    shape.address = address;
    copy(shape);
  });
}

} // namespace mdh::runtime

#include "runtime/overlap.h"

#include "runtime/region.h"

namespace mdh::runtime {
namespace {

bool footprintsConflict(const Call& call, const mdh_overlap_check& check) {
  const auto accesses = call.accesses();
  const auto touches = [&](unsigned access, unsigned buffer) {
    return accesses[access].buffer == buffer && call.footprints()[access].active != 0;
  };
  for (unsigned i = 0; i < accesses.size(); ++i) {
    if (!touches(i, check.first))
      continue;
    const Region region = regionOf(call, i);
    for (unsigned j = 0; j < accesses.size(); ++j) {
      const bool bothRead = accesses[i].use == MDH_READ && accesses[j].use == MDH_READ;
      if (i != j && touches(j, check.second) && !bothRead && mayIntersect(region, regionOf(call, j)))
        return true;
    }
  }
  return false;
}

} // namespace

Fallback checkOverlaps(const Call& call) {
  if (call.overlapChecks().size() == 0)
    return {};
  SmallArray<Span, 64> storage(call.buffers().size());
  Span* spans = storage.data();
  if (!findBufferSpans(call, spans))
    return {.reason = extentTooLarge};
  for (const mdh_overlap_check& check : call.overlapChecks())
    if (spans[check.first].meets(spans[check.second]) && !call.isWaived(check) && footprintsConflict(call, check))
      return {.overlap = &check};
  return {};
}

std::string describe(const Fallback& fallback, const mdh_nest& nest) {
  if (fallback.overlap == nullptr)
    return fallback.reason;
  const Records<const mdh_buffer> buffers(nest.buffers, nest.buffer_count, nest.buffer_size);
  return std::string("'") + buffers[fallback.overlap->first].name + "' and '" + buffers[fallback.overlap->second].name +
         "' overlap in memory, and one of them is written";
}

} // namespace mdh::runtime

#include "runtime/overlap.h"

#include "runtime/byte_set.h"

namespace mdh::runtime {
namespace {

/// Settles the usual slices of one array, column blocks and interleaved elements, with one division.
bool haveOtherColumns(const Outline& first, const Outline& second) {
  const int64_t pitch = std::max(first.pitch, second.pitch);
  if (pitch == 0)
    return false;
  const auto widthOf = [&](const Outline& one) { return one.pitch == pitch ? one.width : one.span.size(); };
  int64_t shift = (second.span.begin - first.span.begin) % pitch;
  shift += shift < 0 ? pitch : 0;
  return shift >= widthOf(first) && shift + widthOf(second) <= pitch;
}

[[gnu::noinline]] bool byteSetsMeet(const Call& call, unsigned first, unsigned second) {
  return mayIntersect(byteSetOf(call, first), byteSetOf(call, second));
}

bool footprintsConflict(const Call& call, const mdh_overlap_check& check, const Outline* outlines) {
  const auto accesses = call.accesses();
  for (unsigned i = 0; i < accesses.size(); ++i) {
    if (accesses[i].buffer != check.first)
      continue;
    for (unsigned j = 0; j < accesses.size(); ++j) {
      if (accesses[j].buffer != check.second || i == j || (accesses[i].use == MDH_READ && accesses[j].use == MDH_READ))
        continue;
      if (outlines[i].span.meets(outlines[j].span) && !haveOtherColumns(outlines[i], outlines[j]) &&
          byteSetsMeet(call, i, j))
        return true;
    }
  }
  return false;
}

/// Compares the buffers' spans first, so the time stays near linear in the accesses.
[[gnu::noinline]] Fallback checkByBuffers(const Call& call, const Outline* outlines) {
  SmallArray<Span, 64> storage(call.buffers().size());
  Span* spans = storage.data();
  std::fill_n(spans, call.buffers().size(), Span::none());
  for (unsigned i = 0; i < call.accesses().size(); ++i)
    spans[call.accesses()[i].buffer].include(outlines[i].span);
  for (const mdh_overlap_check& check : call.overlapChecks())
    if (spans[check.first].meets(spans[check.second]) && !call.isWaived(check) &&
        footprintsConflict(call, check, outlines))
      return {.overlap = &check};
  return {};
}

bool isChecked(const Call& call, unsigned first, unsigned second) {
  // NOLINTNEXTLINE(readability-use-anyofallof): records of a stated size are no standard range.
  for (const mdh_overlap_check& check : call.overlapChecks())
    if (((check.first == first && check.second == second) || (check.first == second && check.second == first)) &&
        !call.isWaived(check))
      return true;
  return false;
}

/// For a few accesses, comparing all pairs is quicker than sorting them by buffer.
bool arePlainlyApart(const Call& call, const Outline* outlines) {
  const auto accesses = call.accesses();
  for (unsigned i = 0; i < accesses.size(); ++i) {
    if (accesses[i].use == MDH_READ)
      continue;
    for (unsigned j = 0; j < accesses.size(); ++j)
      if (i != j && outlines[i].span.meets(outlines[j].span) && !haveOtherColumns(outlines[i], outlines[j]) &&
          isChecked(call, accesses[i].buffer, accesses[j].buffer))
        return false;
  }
  return true;
}

} // namespace

Fallback checkOverlaps(const Call& call) {
  if (call.overlapChecks().size() == 0)
    return {};
  constexpr unsigned few = 16;
  const auto buffers = call.buffers();
  const auto accesses = call.accesses();
  const auto footprints = call.footprints();
  const mdh_value* values = call.values();
  SmallArray<Outline, few> storage(accesses.size());
  Outline* outlines = storage.data();
  for (unsigned i = 0; i < accesses.size(); ++i) {
    const mdh_buffer& buffer = buffers[accesses[i].buffer];
    if (footprints[i].active == 0 || buffer.is_scratch != 0)
      outlines[i].span = Span::none();
    else if (!findOutline(footprints[i], values[buffer.value].pointer, buffer.element_size, outlines[i]))
      return {.reason = extentTooLarge};
  }
  return accesses.size() <= few && arePlainlyApart(call, outlines) ? Fallback() : checkByBuffers(call, outlines);
}

std::string describe(const Fallback& fallback, const mdh_nest& nest) {
  if (fallback.overlap == nullptr)
    return fallback.reason;
  const auto buffers = buffersOf(nest);
  return std::string("'") + buffers[fallback.overlap->first].name + "' and '" + buffers[fallback.overlap->second].name +
         "' overlap in memory, and one of them is written";
}

} // namespace mdh::runtime

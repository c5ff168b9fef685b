// Two sets meet where a sum of bounded multiples of their strides hits an interval. That is a knapsack problem in
// general, but slices of one array have nested strides, which leave one or two candidates at each level of a search
// from the largest stride down. Interleaved slices are told apart before the search, by remainders.
#include "runtime/byte_set.h"

#include <numeric>

namespace mdh::runtime {
namespace {

int64_t reachOf(const mdh_step& step) { return (step.count - 1) * step.stride; }

/// Decides whether a simplified set holds an address.
class Search {
public:
  explicit Search(const ByteSet& set) : steps_(set.steps()) {
    reach_[0] = set.width - 1;
    for (size_t i = 0; i < steps_.size(); ++i)
      reach_[i + 1] = reach_[i] + reachOf(steps_[i]);
  }

  /// Whether the width and the first `count` steps may add up to `offset`.
  bool mayReach(int64_t offset, size_t count) {
    if (offset < 0 || offset > reach_[count] || !remaindersAllow(offset, count))
      return false;
    if (count == 0)
      return true;
    const mdh_step& step = steps_[count - 1];
    const int64_t lowest = std::max<int64_t>(0, -divideDown(reach_[count - 1] - offset, step.stride));
    const int64_t highest = std::min<int64_t>(step.count - 1, offset / step.stride);
    for (int64_t n = lowest; n <= highest; ++n)
      if (--budget_ < 0 || mayReach(offset - (n * step.stride), count - 1))
        return true;
    return false;
  }

private:
  /// The larger steps add a multiple of their common divisor, so the smaller ones must make up the remainder.
  [[nodiscard]] bool remaindersAllow(int64_t offset, size_t count) const {
    int64_t divisor = 0;
    for (size_t i = count; i-- > 0;) {
      divisor = std::gcd<int64_t>(divisor, steps_[i].stride);
      if (offset % divisor > reach_[i])
        return false;
    }
    return true;
  }

  std::span<const mdh_step> steps_;
  std::array<int64_t, (size_t{2} * MDH_MAX_STEPS) + 1> reach_{};
  int budget_ = 1 << 16;
};

} // namespace

Span ByteSet::span() const {
  int64_t end = base + width;
  for (const mdh_step& step : steps())
    end += reachOf(step);
  return {.begin = base, .end = end};
}

int64_t ByteSet::size() const {
  int64_t bytes = width;
  for (const mdh_step& step : steps())
    bytes *= step.count;
  return bytes;
}

void ByteSet::addStep(mdh_step step) {
  // A step with one element may have any stride, even one that cannot be negated or added to.
  constexpr int64_t longestPitch = int64_t{1} << 48;
  if (step.stride == 0 || (step.count == 1 && (step.stride > longestPitch || step.stride < -longestPitch)))
    return;
  if (step.stride < 0) {
    base += reachOf(step);
    step.stride = -step.stride;
  }
  size_t position = stepCount_++;
  for (; position > 0 && steps_[position - 1].stride > step.stride; --position)
    steps_[position] = steps_[position - 1];
  steps_[position] = step;
}

bool ByteSet::mergeIntoEarlier(size_t position, int64_t slack) {
  const mdh_step step = steps_[position];
  if (step.stride < width + slack) {
    width += reachOf(step);
    return true;
  }
  for (mdh_step& earlier : std::span(steps_.data(), position)) {
    const int64_t ratio = step.stride / earlier.stride;
    if (step.stride % earlier.stride == 0 && (ratio == 1 || ratio < earlier.count + slack)) {
      earlier.count += (step.count - 1) * ratio;
      return true;
    }
  }
  return slack > 0 && step.count == 1;
}

void ByteSet::mergeSteps(int64_t slack) {
  size_t kept = 0;
  for (size_t i = 0; i < stepCount_; ++i) {
    steps_[kept] = steps_[i];
    if (!mergeIntoEarlier(kept, slack))
      ++kept;
  }
  stepCount_ = kept;
}

void ByteSet::simplify() { mergeSteps(1); }

void ByteSet::mergeOverlappingSteps() { mergeSteps(0); }

bool findBufferSpans(const Call& call, Span* spans) {
  const auto buffers = call.buffers();
  const auto accesses = call.accesses();
  const auto footprints = call.footprints();
  std::fill_n(spans, buffers.size(), Span::none());
  for (unsigned i = 0; i < accesses.size(); ++i) {
    const mdh_buffer& buffer = buffers[accesses[i].buffer];
    if (footprints[i].active == 0 || buffer.is_scratch != 0)
      continue;
    Outline outline{};
    if (!findOutline(footprints[i], call.pointerOf(buffer), buffer.element_size, outline))
      return false;
    spans[accesses[i].buffer].include(outline.span);
  }
  return true;
}

ByteSet byteSetOf(const Call& call, unsigned access) {
  const mdh_buffer& buffer = call.buffers()[call.accesses()[access].buffer];
  return byteSetOf(call.footprints()[access], call.pointerOf(buffer), buffer.element_size);
}

ByteSet byteSetOf(const mdh_footprint& footprint, const void* pointer, int64_t elementSize) {
  ByteSet set;
  set.base = reinterpret_cast<intptr_t>(pointer) + footprint.first;
  set.width = elementSize;
  for (const mdh_step& step : stepsOf(footprint))
    set.addStep(step);
  return set;
}

bool mayIntersect(const ByteSet& first, const ByteSet& second) {
  if (!first.span().meets(second.span()))
    return false;
  // The differences between a byte of one and a byte of the other form a set too. It must hold zero.
  ByteSet differences = first;
  differences.base -= second.base + second.width - 1;
  differences.width += second.width - 1;
  for (const mdh_step& step : second.steps())
    differences.addStep({.count = step.count, .stride = -step.stride});
  differences.simplify();
  return Search(differences).mayReach(-differences.base, differences.steps().size());
}

} // namespace mdh::runtime

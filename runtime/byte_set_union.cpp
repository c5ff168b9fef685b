// Sets with the same pitches are boxes in one grid. Boxes that differ along one axis merge, which turns a dense
// stencil into one box. What is left is cut apart, which turns a star into its body and its faces. A bounding box would
// be simpler, but its corners may lie outside the array.
#include "runtime/byte_set_union.h"

#include <optional>

namespace mdh::runtime {
namespace {

/// Past this many pieces, copying some bytes twice is cheaper than cutting further.
constexpr size_t mostPieces = 256;

struct Box {
  int64_t base = 0;
  std::vector<mdh_step> axes; ///< By ascending stride. The first runs along the bytes of a row.
};

Box boxOf(ByteSet set) {
  set.mergeOverlappingSteps();
  Box box{.base = set.base, .axes = {{.count = set.width, .stride = 1}}};
  for (const mdh_step& step : set.steps()) {
    if (step.stride <= set.width)
      box.axes[0].count += (step.count - 1) * step.stride;
    else
      box.axes.push_back(step);
  }
  return box;
}

ByteSet simplified(const Box& box) {
  ByteSet set;
  set.base = box.base;
  set.width = box.axes[0].count;
  for (const mdh_step& axis : std::span(box.axes).subspan(1))
    set.addStep(axis);
  set.simplify();
  return set;
}

void addMissingAxes(Box& box, const Box& other) {
  for (const mdh_step& axis : other.axes) {
    const auto position = std::ranges::lower_bound(box.axes, axis.stride, {}, &mdh_step::stride);
    if (position == box.axes.end() || position->stride != axis.stride)
      box.axes.insert(position, {.count = 1, .stride = axis.stride});
  }
}

/// Gives both boxes the same axes. Returns false if those are more than a set can have.
bool shareAxes(Box& first, Box& second) {
  addMissingAxes(first, second);
  addMissingAxes(second, first);
  return first.axes.size() <= MDH_MAX_STEPS + 1;
}

/// The union, if that is a box.
std::optional<Box> merged(Box low, Box high) {
  if (low.base > high.base)
    std::swap(low, high);
  if (!shareAxes(low, high))
    return std::nullopt;
  const int64_t distance = high.base - low.base;
  size_t unequal = 0;
  for (size_t i = 0; i < low.axes.size(); ++i)
    unequal += low.axes[i].count != high.axes[i].count ? 1 : 0;
  // From the largest stride down: a shift by one row would also fit the byte axis of whole rows, and hide the pitch.
  for (size_t i = low.axes.size(); i-- > 0;) {
    mdh_step& axis = low.axes[i];
    const bool othersEqual = unequal == (axis.count != high.axes[i].count ? 1U : 0U);
    if (othersEqual && distance % axis.stride == 0 && distance / axis.stride <= axis.count) {
      axis.count = std::max(axis.count, (distance / axis.stride) + high.axes[i].count);
      return low;
    }
  }
  return std::nullopt;
}

/// Tries the latest box first. With boxes in the order of their addresses, rows then grow before planes do.
void insertMerging(std::vector<Box>& boxes, Box box) {
  for (size_t i = boxes.size(); i-- > 0;) {
    if (std::optional<Box> both = merged(boxes[i], box)) {
      box = std::move(*both);
      boxes.erase(boxes.begin() + static_cast<ptrdiff_t>(i));
      i = boxes.size();
    }
  }
  boxes.push_back(std::move(box));
}

/// Where `other` starts in the grid of `box`, whose axes it has. Any coordinates that add up to the distance are
/// right; these put the two centres closest, so that the boxes overlap most.
std::vector<int64_t> coordinatesIn(const Box& box, const Box& other) {
  const auto lead = [&](size_t i) { return (other.axes[i].count - box.axes[i].count) * box.axes[i].stride / 2; };
  int64_t innerLead = 0;
  for (size_t i = 0; i < box.axes.size(); ++i)
    innerLead += lead(i);
  std::vector<int64_t> coordinates(box.axes.size());
  int64_t distance = other.base - box.base;
  for (size_t i = box.axes.size(); i-- > 1;) {
    innerLead -= lead(i);
    const int64_t stride = box.axes[i].stride;
    const int64_t centred = distance + innerLead;
    coordinates[i] = (centred + (centred < 0 ? -stride / 2 : stride / 2)) / stride;
    distance -= coordinates[i] * stride;
  }
  coordinates[0] = distance;
  return coordinates;
}

Box sliceOf(Box box, size_t axis, int64_t begin, int64_t end) {
  box.base += begin * box.axes[axis].stride;
  box.axes[axis].count = end - begin;
  return box;
}

/// Appends pieces that hold what `box` has and `hole` lacks, and nothing outside `box`.
void subtract(const Box& box, Box hole, std::vector<Box>& pieces) {
  const ByteSet solid = simplified(hole);
  const Span span = simplified(box).span();
  if (solid.steps().empty() && solid.span().holds(span))
    return;
  Box rest = box;
  if (!span.meets(solid.span()) || !shareAxes(rest, hole)) {
    pieces.push_back(box);
    return;
  }
  const std::vector<int64_t> start = coordinatesIn(rest, hole);
  const size_t before = pieces.size();
  for (size_t i = rest.axes.size(); i-- > 0;) {
    const int64_t count = rest.axes[i].count;
    const int64_t begin = std::max<int64_t>(start[i], 0);
    const int64_t end = std::min<int64_t>(start[i] + hole.axes[i].count, count);
    if (begin >= end) {
      pieces.resize(before);
      pieces.push_back(box);
      return;
    }
    if (begin > 0)
      pieces.push_back(sliceOf(rest, i, 0, begin));
    if (end < count)
      pieces.push_back(sliceOf(rest, i, end, count));
    rest = sliceOf(rest, i, begin, end);
  }
}

} // namespace

std::vector<ByteSet> unite(const std::vector<ByteSet>& sets) {
  std::vector<Box> inputs(sets.size());
  std::ranges::transform(sets, inputs.begin(), boxOf);
  std::ranges::sort(inputs, {}, &Box::base);
  std::vector<Box> boxes;
  for (Box& box : inputs)
    insertMerging(boxes, std::move(box));

  // The box with the longest rows stays whole. The others then lose their middles, instead of it leaving thin columns.
  std::ranges::sort(boxes, std::greater(), [](const Box& box) { return box.axes[0].count; });
  std::vector<ByteSet> united;
  for (size_t i = 0; i < boxes.size(); ++i) {
    std::vector<Box> pieces{boxes[i]};
    for (size_t j = 0; j < i && united.size() + pieces.size() < mostPieces; ++j) {
      std::vector<Box> left;
      for (const Box& piece : pieces)
        subtract(piece, boxes[j], left);
      pieces = std::move(left);
    }
    std::ranges::transform(pieces, std::back_inserter(united), simplified);
  }
  return united;
}

} // namespace mdh::runtime

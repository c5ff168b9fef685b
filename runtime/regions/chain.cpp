// Split tiling (Krishnamoorthy et al. 2007) along one axis, with skews that are found at run time. The axis is cut into
// chunks. First the threads run the slices that need nothing from outside their chunk, which form a trapezoid that
// shrinks from pass to pass; then the gaps between those. No thread waits for another within either phase.
//
// A thread sweeps its tile as a wavefront. Each pass advances by what fits the second-level cache, where the next pass
// finds it; only the few rows by which the passes lag come from the third level.
#include "runtime/regions/chain.h"

#include "runtime/floating_point.h"
#include "runtime/regions/at_once.h"

#include <numeric>

namespace mdh::runtime {
namespace {

__extension__ using Wide = __int128;

constexpr size_t mostPasses = 128;
/// The length of a byte on the axis. Later passes may then take a half or a third of the first one's strides.
constexpr int64_t usualScale = 576;
constexpr int64_t longestAxis = int64_t{1} << 57;
constexpr Span everywhere{.begin = -16 * longestAxis, .end = 16 * longestAxis};

int64_t divideUp(int64_t value, int64_t divisor) { return -divideDown(-value, divisor); }

bool conflict(const Envelope& first, const Envelope& second) {
  return (first.writes || second.writes) && first.whole.meets(second.whole);
}

/// The integers n for which `n * stride + moving` meets `fixed`. The stride is not zero.
Span shiftsThatMeet(const Span& moving, int64_t stride, const Span& fixed) {
  const Span shifts{.begin = divideDown(fixed.begin - moving.end, std::abs(stride)) + 1,
                    .end = divideUp(fixed.end - moving.begin, std::abs(stride))};
  return stride > 0 ? shifts : Span{.begin = 1 - shifts.end, .end = 1 - shifts.begin};
}

/// The positions of the slices that may access some of these bytes.
Span positionsIn(const Span& bytes, const Envelope& envelope, int64_t slices, int64_t width) {
  Span numbers{.begin = 0, .end = slices};
  if (envelope.stride != 0)
    numbers = numbers.within(shiftsThatMeet(envelope.first, envelope.stride, bytes));
  return numbers.empty() ? Span::none() : Span{.begin = numbers.begin * width, .end = ((numbers.end - 1) * width) + 1};
}

/// One access of a pass.
struct Side {
  const Envelope& envelope;
  int64_t slices, width;
};

/// The position of an earlier slice minus that of a later one, for those that may share a byte.
Span distancesBetween(const Side& earlier, const Side& later) {
  const Envelope &first = earlier.envelope, &second = later.envelope;
  const Span bytes = first.whole.within(second.whole);
  const Span from = positionsIn(bytes, first, earlier.slices, earlier.width);
  const Span to = positionsIn(bytes, second, later.slices, later.width);
  if (from.empty() || to.empty())
    return Span::none();
  const Span all{.begin = from.begin - (to.end - 1), .end = from.end - to.begin};
  if (first.stride == 0 || Wide{first.stride} * later.width != Wide{second.stride} * earlier.width)
    return all;
  // Both move at one speed, so the distance of two slices tells how far apart their bytes are.
  const int64_t bytesApart = std::gcd(first.stride, second.stride) * (first.stride > 0 ? 1 : -1);
  const Span units = shiftsThatMeet(first.first, bytesApart, second.first);
  const int64_t unit = std::gcd(earlier.width, later.width);
  const Span feasible = units.within({.begin = divideUp(all.begin, unit), .end = divideUp(all.end, unit)});
  return feasible.empty() ? Span::none() : Span{.begin = feasible.begin * unit, .end = ((feasible.end - 1) * unit) + 1};
}

} // namespace

int64_t Chain::lengthOf(int64_t bytes) const {
  const int64_t all = std::max({accessed_.size(), links_.front().pass.bytes, int64_t{1}});
  return static_cast<int64_t>(std::clamp<Wide>(Wide{length()} * bytes / all, 1, longestAxis));
}

/// The pass moves through the largest array that it shares with an earlier one at that one's speed.
int64_t Chain::widthFor(const Pass& pass) const {
  Wide width = Wide{pass.pitch()} * usualScale;
  int64_t largest = 0;
  for (const Link& link : links_)
    for (const Envelope& earlier : link.pass.envelopes)
      for (const Envelope& later : pass.envelopes)
        if (const int64_t size = earlier.whole.within(later.whole).size();
            size > largest && earlier.stride != 0 && later.stride != 0) {
          largest = size;
          width = Wide{link.skew.width} * std::abs(later.stride) / std::abs(earlier.stride);
        }
  return static_cast<int64_t>(std::clamp<Wide>(width, 1, longestAxis / pass.slices));
}

std::optional<Skew> Chain::skewFor(const Pass& pass) const {
  Skew skew{.width = widthFor(pass), .lag = everywhere.begin, .lead = everywhere.begin};
  for (const Link& link : links_)
    for (const Envelope& earlier : link.pass.envelopes)
      for (const Envelope& later : pass.envelopes) {
        const Span distances = conflict(earlier, later) ? distancesBetween({earlier, link.pass.slices, link.skew.width},
                                                                           {later, pass.slices, skew.width})
                                                        : Span::none();
        if (distances.empty())
          continue;
        skew.lag = std::max(skew.lag, link.skew.lag + distances.end - 1);
        skew.lead = std::max(skew.lead, link.skew.lead - distances.begin);
      }
  if (skew.lag == everywhere.begin)
    skew.lag = skew.lead = 0;
  return std::max(std::abs(skew.lag), std::abs(skew.lead)) <= longestAxis ? std::optional(skew) : std::nullopt;
}

bool Chain::suits(const Link& link) const {
  const auto& [width, lag, lead] = link.skew;
  // The gaps are one fewer than the chunks, so they must stay a small part of the work.
  const int64_t threads = cpu_->threads();
  const int64_t widestGap =
      std::min(threads > 1 ? length() / std::max<int64_t>(threads, 8) : longestAxis, 2 * lengthOf(waveBytes_));
  // The chunks have equal work only if the large passes cover the same part of the axis.
  const Span covered{.begin = lag, .end = lag + (link.pass.slices * width)};
  const int64_t shared = covered.within({.begin = 0, .end = length()}).size();
  const bool isBalanced = link.pass.bytes <= cpu_->tileBytes() || shared >= std::max(covered.size(), length()) / 4 * 3;
  return lag + lead <= widestGap && isBalanced;
}

bool Chain::tryAppend(Step& step, const std::vector<Pass>& passes) {
  const size_t before = links_.size();
  bool fits = before + passes.size() <= mostPasses;
  for (size_t at = 0; at < passes.size() && fits; ++at) {
    const std::optional<Skew> skew = skewFor(passes[at]);
    if (skew)
      links_.push_back({.pass = passes[at], .skew = *skew});
    fits = skew && suits(links_.back());
  }
  if (!fits) {
    links_.erase(links_.begin() + static_cast<ptrdiff_t>(before), links_.end());
    return false;
  }
  for (const Pass& pass : passes)
    for (const Envelope& envelope : pass.envelopes) {
      accessed_.add(AddressSet(envelope.whole));
      if (envelope.writes)
        written_.add(AddressSet(envelope.whole));
    }
  steps_.push_back(std::move(step));
  return true;
}

void Chain::runTile(const Tile& tile, void* local) const {
  std::array<Span, mostPasses> slices{};
  for (size_t at = 0; at < links_.size(); ++at) {
    const auto& [width, lag, lead] = links_[at].skew;
    slices[at] = Span{.begin = 0, .end = links_[at].pass.slices}.within(
        {.begin = divideUp(std::max(tile.left.begin + lead, tile.right.begin - lag), width),
         .end = divideUp(std::min(tile.left.end + lead, tile.right.end - lag), width)});
  }
  const int64_t advance = lengthOf(cpu_->tileBytes());
  for (int64_t front = everywhere.begin; front != everywhere.end;) {
    int64_t next = everywhere.end;
    for (size_t at = 0; at < links_.size(); ++at) {
      const auto& [pass, skew] = links_[at];
      Span& rest = slices[at];
      for (; !rest.empty() && (rest.begin * skew.width) + skew.lag < front; ++rest.begin)
        pass.run(rest.begin, local);
      if (!rest.empty())
        next = std::min(next, (rest.begin * skew.width) + skew.lag + advance);
    }
    front = next;
  }
}

void Chain::runTiles(const std::vector<Tile>& tiles, size_t localBytes, void* local) const {
  std::array<mdh_value, 2> context{};
  context[0].pointer = const_cast<Chain*>(this);
  context[1].pointer = const_cast<Tile*>(tiles.data());
  const auto kernel = [](const mdh_value* values, void* const* /*buffers*/, long long tile, void* own) {
    static_cast<const Chain*>(values[0].pointer)->runTile(static_cast<const Tile*>(values[1].pointer)[tile], own);
  };
  cpu_->runJob({.kernel = kernel,
                .values = context.data(),
                .groups = static_cast<uint32_t>(tiles.size()),
                .localBytes = localBytes},
               local);
}

/// Returns false, with nothing written, if tiles would spare too little traffic, or if there is not enough memory.
bool Chain::runInTiles() const {
  int64_t gap = 1, traffic = 0;
  size_t localBytes = 0;
  for (const auto& [pass, skew] : links_) {
    gap = std::max(gap, skew.lag + skew.lead);
    traffic += pass.bytes;
    localBytes = std::max(localBytes, pass.launch.localBytes);
  }
  if (traffic < accessed_.size() / 2 * 3)
    return false;
  const CallMemory memory(localBytes);
  if (memory.data() == nullptr)
    return false;
  // Several chunks for each thread even out slow cores. Those at the ends shrink on one side only, so they are shorter.
  const int64_t threads = cpu_->threads();
  const int64_t chunks = threads == 1 ? 1 : threads * std::clamp<int64_t>(length() / gap / threads / 4, 1, 4);
  const int64_t chunk = std::max((length() + (gap / 2)) / chunks, gap);
  std::vector<Tile> trapezoids{{.left = everywhere, .right = everywhere}}, gaps;
  for (int64_t cut = chunk - (gap / 4); std::ssize(trapezoids) < chunks; cut += chunk) {
    const Span below{.begin = everywhere.begin, .end = cut}, above{.begin = cut, .end = everywhere.end};
    trapezoids.back().right = below;
    trapezoids.push_back({.left = above, .right = everywhere});
    gaps.push_back({.left = below, .right = above});
  }
  runTiles(trapezoids, localBytes, memory.data());
  runTiles(gaps, localBytes, memory.data());
  return true;
}

void Chain::traceTiles(const Trace& trace, double seconds) const {
  double work = 0;
  for (const Step& step : steps_)
    work += step.call->work() + 1;
  for (const Step& step : steps_) {
    const double share = seconds * (step.call->work() + 1) / work;
    trace.append({.nests = step.locations,
                  .fallback = std::nullopt,
                  .seconds = share,
                  .report = {.device = "cpu", .kernelSeconds = share},
                  .kernels = kernelNamesOf(*step.call),
                  .isTiled = true});
  }
}

void Chain::run(const Trace* trace) {
  const DefaultFloatingPoint modes;
  const int64_t start = trace != nullptr ? nowInNanoseconds() : 0;
  if (!runInTiles())
    for (Step& step : steps_)
      runAtOnce(step, *cpu_, *cpu_, trace);
  else if (trace != nullptr)
    traceTiles(*trace, secondsSince(start));
}

} // namespace mdh::runtime

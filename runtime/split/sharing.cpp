#include "runtime/split/sharing.h"

#include <numeric>

namespace mdh::runtime {
namespace {

/// About what a device computes while one byte crosses.
constexpr double operationsPerByte = 20;
/// A later axis must be this much better, so that the nests of a region agree on the outermost and their arrays stay.
constexpr double preferenceForOuter = 1.1;

constexpr const char* hasNoAxis = "none of its loops with slots has several iterations that can be shared";
constexpr const char* writesOverlap = "its pieces might write the same memory";
constexpr const char* cannotCombine = "a device cannot leave its reduction unfinished";

struct Share {
  size_t member;
  IndexBox box;
};

struct Candidate {
  size_t axis;
  std::vector<Share> shares;
  double cost;
};

Candidate candidateAlong(const Cutter& cutter, size_t axis, std::span<const int64_t> weights) {
  const int64_t extent = cutter.box()[axis].size(), total = std::reduce(weights.begin(), weights.end());
  Candidate candidate{.axis = axis, .shares = {}, .cost = 0};
  size_t slowest = 0;
  double longest = 0; // In units of the ideal time.
  for (int64_t sum = 0, begin = 0, member = 0; const int64_t weight : weights) {
    sum += weight;
    const int64_t end = (extent / total * sum) + (((extent % total * sum) + total - 1) / total);
    if (end > begin) {
      const double time = static_cast<double>(end - begin) / static_cast<double>(extent) * static_cast<double>(total) /
                          static_cast<double>(weight);
      slowest = time > longest ? candidate.shares.size() : slowest;
      longest = std::max(longest, time);
      candidate.shares.push_back({.member = static_cast<size_t>(member), .box = cutter.box()});
      candidate.shares.back().box[axis] = {.begin = std::exchange(begin, end), .end = end};
    }
    ++member;
  }
  if (candidate.shares.size() < 2)
    return candidate;
  const auto members = static_cast<double>(candidate.shares.size());
  auto bytes = static_cast<double>(cutter.roomFor(candidate.shares[slowest].box));
  if (cutter.isReduced(axis))
    for (const int64_t carried : cutter.carriedBytesOf(cutter.box()))
      bytes += members * static_cast<double>(carried);
  const double passes = cutter.isReduced(axis) ? 1 + cutter.hom().scan_levels : 1;
  candidate.cost =
      passes * (bytes + (longest * cutter.work() / static_cast<double>(weights.size()) / operationsPerByte));
  return candidate;
}

bool writeApart(const Round& round) {
  AddressSet written;
  for (const Assignment& task : round) {
    if (written.meets(task.written.span()) && !task.written.within(written).empty())
      return false;
    written.add(task.written);
  }
  return true;
}

/// Room for what each of several pieces carries.
class Slots {
public:
  Slots(std::vector<int64_t> bytes, size_t count, HostArrays& memory) : bytes_(std::move(bytes)) {
    for (const int64_t size : bytes_)
      starts_.push_back(memory.allocate(size * static_cast<int64_t>(count)).begin);
  }

  [[nodiscard]] std::vector<Span> at(size_t first, size_t count = 1) const {
    std::vector<Span> spans;
    for (size_t i = 0; i < bytes_.size(); ++i) {
      const int64_t begin = starts_[i] + (static_cast<int64_t>(first) * bytes_[i]);
      spans.push_back({.begin = begin, .end = begin + (static_cast<int64_t>(count) * bytes_[i])});
    }
    return spans;
  }

private:
  std::vector<int64_t> bytes_, starts_;
};

Sharing concatenate(const Cutter& cutter, const std::vector<Share>& shares) {
  Round round;
  for (const auto& [member, box] : shares)
    round.emplace_back(member, cutter.cut(box, {}));
  if (!writeApart(round))
    return {.rounds = {}, .whyUnsplit = writesOverlap};
  Sharing sharing;
  sharing.rounds.push_back(std::move(round));
  return sharing;
}

/// Each piece keeps its results, and the host combines them in their order. A scan first finds each piece's total.
Sharing reduce(const Cutter& cutter, const std::vector<Share>& shares, const Accepts& accepts, HostArrays& memory) {
  const bool scans = cutter.hom().scan_levels != 0;
  if (cutter.hom().handover_count == 0 || cutter.hom().scan_levels > 1)
    return {.rounds = {}, .whyUnsplit = cannotCombine};
  const std::vector<int64_t> bytes = cutter.carriedBytesOf(cutter.box());
  const Slots results(bytes, shares.size(), memory);
  Round main;
  for (size_t at = 0; at < shares.size(); ++at) {
    const Role role{.flags = MDH_KEEPS | (scans && at > 0 ? MDH_RESUMES : 0), .carried = results.at(at)};
    if (const Assignment& task = main.emplace_back(shares[at].member, cutter.cut(shares[at].box, role));
        !accepts(task.member, task.piece))
      return {.rounds = {}, .whyUnsplit = cannotCombine};
  }
  if (!writeApart(main))
    return {.rounds = {}, .whyUnsplit = writesOverlap};

  Sharing sharing;
  const auto combine = [&](int64_t flags, const Slots& parts, size_t count, std::vector<Span> into) {
    sharing.rounds.emplace_back().emplace_back(Assignment::onHost,
                                               cutter.cut(cutter.box(), {.flags = flags | MDH_ONLY_COMBINES,
                                                                         .carried = std::move(into),
                                                                         .parts = parts.at(0, count),
                                                                         .partCount = static_cast<int64_t>(count)}));
  };
  if (scans) {
    const Slots totals(bytes, shares.size() - 1, memory);
    Round& first = sharing.rounds.emplace_back();
    for (size_t at = 0; at + 1 < shares.size(); ++at)
      first.emplace_back(shares[at].member,
                         cutter.cut(shares[at].box, {.flags = MDH_KEEPS | MDH_ONLY_TOTALS, .carried = totals.at(at)}));
    for (size_t at = 1; at < shares.size(); ++at)
      combine(MDH_KEEPS | MDH_ONLY_TOTALS, totals, at, results.at(at));
  }
  sharing.rounds.push_back(std::move(main));
  combine(0, results, shares.size(), {});
  return sharing;
}

} // namespace

Sharing shareOut(const Cutter& cutter, std::span<const int64_t> weights, const Accepts& accepts, HostArrays& memory) {
  std::vector<Candidate> candidates;
  double handicap = 1;
  for (const bool reduced : {false, true})
    for (size_t axis = 0; axis < cutter.box().size(); ++axis)
      if (cutter.isReduced(axis) == reduced && cutter.mayCut(axis))
        if (Candidate candidate = candidateAlong(cutter, axis, weights); candidate.shares.size() > 1) {
          candidate.cost *= std::exchange(handicap, handicap * preferenceForOuter);
          candidates.push_back(std::move(candidate));
        }
  std::ranges::sort(candidates, {}, [](const Candidate& each) { return std::pair(each.cost, each.axis); });
  const char* reason = nullptr;
  for (const auto& [axis, shares, cost] : candidates) {
    Sharing sharing = cutter.isReduced(axis) ? reduce(cutter, shares, accepts, memory) : concatenate(cutter, shares);
    if (sharing.whyUnsplit == nullptr)
      return sharing;
    reason = reason != nullptr ? reason : sharing.whyUnsplit;
  }
  return {.rounds = {}, .whyUnsplit = reason != nullptr ? reason : hasNoAxis};
}

} // namespace mdh::runtime

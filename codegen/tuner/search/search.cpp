#include "codegen/tuner/search/search.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner {
namespace {

constexpr std::size_t rankedPoints = 8;

} // namespace

double excessOf(double cost, double reference) { return (cost - reference) / std::max(std::abs(reference), 1e-300); }

Search::Search(const Space& space, std::string_view technique, std::uint64_t seed, std::vector<Configuration> starts)
    : knowledge_{space, Random(seed)}, starts_(starts.begin(), starts.end()) {
  constexpr std::array makers{makeBandit, makePattern, makeAnnealing, makeRandom, makeExhaustive};
  const auto chosen = makers.at(std::ranges::find(techniqueNames, technique) - techniqueNames.begin());
  for (const auto make : {chosen, makeRandom, makeExhaustive})
    techniques_.push_back(make());
}

std::optional<Proposal> Search::propose() {
  while (!starts_.empty()) {
    std::optional<Point> point = knowledge_.space.nearest(starts_.front());
    starts_.pop_front();
    if (knowledge_.isNew(point))
      return Proposal{std::move(*point), "start"};
  }
  for (const std::unique_ptr<Technique>& technique : techniques_)
    if (std::optional<Proposal> proposal = technique->propose(knowledge_))
      return proposal;
  return std::nullopt;
}

std::optional<Search::Candidate> Search::next() {
  std::optional<Proposal> proposal = propose();
  if (!proposal)
    return std::nullopt;
  Candidate candidate{proposal->point.configuration, proposal->technique};
  knowledge_.known.insert(candidate.configuration);
  underWay_.emplace(candidate.configuration, std::move(*proposal));
  return candidate;
}

void Search::tell(const Configuration& configuration, double cost, double effort) {
  std::vector<Finding>& ranking = knowledge_.ranking;
  const bool ranks = std::isfinite(cost) && (ranking.size() < rankedPoints || cost < ranking.back().cost);
  std::optional<Point> point;
  if (const auto own = underWay_.extract(configuration)) {
    point = own.mapped().point;
    if (own.mapped().learn)
      own.mapped().learn({*point, cost}, effort);
  } else if (knowledge_.known.insert(configuration).second && ranks) {
    point = knowledge_.space.nearest(configuration);
  }
  if (!ranks || !point || point->configuration != configuration)
    return;
  ranking.insert(std::ranges::upper_bound(ranking, cost, {}, &Finding::cost), {std::move(*point), cost});
  ranking.resize(std::min(ranking.size(), rankedPoints));
}

} // namespace mdh::tuner

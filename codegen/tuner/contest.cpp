#include "codegen/tuner/contest.h"

#include "codegen/tuner/process.h"
#include "codegen/tuner/search/technique.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner {
namespace {

constexpr std::size_t roundsPerHeat = 5;
/// Short runs get more rounds, which show smaller gains.
constexpr double fewRounds = 15, manyRounds = 61, duelSeconds = 1.5;
/// Of two equal programs, one wins this many standard deviations more than half of the rounds less than twice in a
/// hundred times. It must also gain enough.
constexpr double deviations = 2.2;
constexpr double leastGain = 0.03;
/// A gain that no noise explains needs fewer rounds, none of them lost.
constexpr std::size_t leastRounds = 7;
constexpr double obviousGain = 0.2;

double medianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::size_t roundsFor(const Subject& subject) {
  return static_cast<std::size_t>(
      std::clamp(duelSeconds / (2 * subject.contestTimes().measurement + 1e-9), fewRounds, manyRounds));
}

class Referee {
public:
  Referee(Subject& subject, const std::vector<Entrant>& entrants)
      : rounds_(roundsFor(subject)), contest_(subject.prepareContest(entrants)), costs_(entrants.size()),
        hasFailed_(entrants.size()) {}

  bool hasFailed(std::size_t entrant) const { return hasFailed_[entrant]; }
  std::optional<Trial> failureOf(std::size_t entrant) const { return contest_->failureOf(entrant); }
  /// And not just its compiler, its objective or the machine.
  bool isFaulty(std::size_t entrant) const {
    const std::optional<Trial> failure = failureOf(entrant);
    return failure && (failure->outcome == Outcome::Wrong || failure->outcome == Outcome::Crashed);
  }
  double costOf(std::size_t entrant) const { return costs_[entrant].empty() ? HUGE_VAL : medianOf(costs_[entrant]); }

  /// Of those from `first` on.
  std::optional<std::size_t> fastest(std::size_t first) {
    std::vector<std::vector<double>> lags(costs_.size()); // Behind the fastest of the same heat.
    for (std::size_t heat = 0; heat < (costs_.size() > first + 1 ? rounds_ / roundsPerHeat : 1); ++heat) {
      double least = HUGE_VAL;
      for (std::size_t entrant = first; entrant < costs_.size(); ++entrant)
        least = measure(entrant) ? std::min(least, costs_[entrant].back()) : least;
      for (std::size_t entrant = first; entrant < costs_.size(); ++entrant)
        lags[entrant].push_back(hasFailed(entrant) ? HUGE_VAL : excessOf(costs_[entrant].back(), least));
    }
    std::optional<std::size_t> best;
    for (std::size_t entrant = first; entrant < costs_.size(); ++entrant)
      if (!hasFailed(entrant) && (!best || medianOf(lags[entrant]) < medianOf(lags[*best])))
        best = entrant;
    return best;
  }

  /// Forgets their earlier costs. Each goes first in every other round.
  bool beats(std::size_t challenger, std::size_t holder) {
    costs_[challenger] = costs_[holder] = {};
    std::vector<double> gains;
    const auto mostLostRounds =
        static_cast<std::size_t>((static_cast<double>(rounds_) - deviations * std::sqrt(rounds_)) / 2);
    for (std::size_t round = 1, lost = 0; lost <= mostLostRounds; ++round) {
      if (!measure(round % 2 == 0 ? challenger : holder) || !measure(round % 2 == 0 ? holder : challenger))
        return false;
      gains.push_back(-excessOf(costs_[challenger].back(), costs_[holder].back()));
      lost += gains.back() <= 0 ? 1 : 0;
      if (round >= leastRounds && lost == 0 && medianOf(gains) >= obviousGain)
        return true;
      if (round == rounds_)
        return lost <= mostLostRounds && medianOf(gains) >= leastGain;
    }
    return false;
  }

private:
  bool measure(std::size_t entrant) {
    const std::optional<double> cost = hasFailed(entrant) ? std::nullopt : contest_->measure(entrant);
    if (cost)
      costs_[entrant].push_back(*cost);
    hasFailed_[entrant] = !cost;
    return cost.has_value();
  }

  std::size_t rounds_;
  std::unique_ptr<Contest> contest_;
  std::vector<std::vector<double>> costs_;
  std::vector<bool> hasFailed_;
};

} // namespace

Verdict holdContest(Subject& subject, const Field& field) {
  constexpr std::size_t theDefault = 0, theIncumbent = 1;
  std::vector<Entrant> entrants{std::nullopt};
  if (field.incumbent)
    entrants.push_back(field.incumbent);
  const std::size_t firstFinalist = entrants.size();
  std::ranges::copy_if(field.finalists, std::back_inserter(entrants),
                       [&](const auto& each) { return each != field.incumbent; });
  if (entrants.size() == 1)
    return Verdict{std::nullopt, *subject.defaultCost(), *subject.defaultCost()};

  Referee referee(subject, entrants);
  std::size_t holder = theDefault;
  if (field.incumbent && !(referee.beats(theDefault, theIncumbent) && field.defaultMayWin) &&
      !referee.hasFailed(theIncumbent))
    holder = theIncumbent;
  if (const std::optional<std::size_t> challenger = referee.fastest(firstFinalist);
      challenger && (holder == theDefault || referee.beats(*challenger, holder)))
    if ((referee.beats(*challenger, theDefault) || !field.defaultMayWin) && !referee.hasFailed(*challenger))
      holder = *challenger;
  const double defaultCost =
      std::isfinite(referee.costOf(theDefault)) ? referee.costOf(theDefault) : *subject.defaultCost();
  Verdict verdict{entrants[holder], holder == theDefault ? defaultCost : referee.costOf(holder), defaultCost};
  const bool lacksIncumbent = field.incumbent && referee.hasFailed(theIncumbent);
  verdict.stands = !referee.hasFailed(theDefault) && interrupts() < 2 &&
                   (!lacksIncumbent || (referee.isFaulty(theIncumbent) && holder != theIncumbent));
  for (std::size_t entrant = 0; entrant < entrants.size(); ++entrant)
    if (const std::optional<Trial> failure = referee.failureOf(entrant))
      verdict.failures.push_back(*failure);
  return verdict;
}

double secondsForContest(const Subject& subject) {
  const auto [preparation, measurement] = subject.contestTimes();
  const double runs =
      static_cast<double>(roundsFor(subject)) * (2 + static_cast<double>(mostFinalists) / roundsPerHeat);
  return subject.defaultCost() ? preparation + measurement * runs : 0;
}

} // namespace mdh::tuner

#include "codegen/tuner/session.h"

#include "codegen/print/text.h"
#include "codegen/tuner/contest.h"
#include "codegen/tuner/process.h"
#include "codegen/tuner/search/search.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fnmatch.h>

namespace mdh::tuner {
namespace {

constexpr double mostContestShare = 0.4;
constexpr double leastProgress = 0.01;
constexpr std::size_t namedFailures = 3; ///< Of each kind. The log has them all.
/// A candidate that seemed this much slower than the default may still be the faster one.
constexpr double searchNoise = 0.1;

double costOf(const Trial& trial) { return trial.outcome == Outcome::Measured ? trial.cost : HUGE_VAL; }

std::string describe(const Trial& failure) {
  return failure.problem + " [" + codegen::textOf(failure.configuration) + ']';
}

Space spaceFor(const Subject& subject, const Configuration& start, const std::vector<std::string>& patterns) {
  if (patterns.empty())
    return subject.space();
  return subject.space().restricted(start, [patterns](const std::string& name) {
    return std::ranges::any_of(patterns,
                               [&](const auto& pattern) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
  });
}

class Searcher {
public:
  Searcher(Session& session, Subject& subject, const std::vector<Configuration>& starts, Summary& summary)
      : session_(session), options_(session.options), subject_(subject), summary_(summary),
        space_(spaceFor(subject, starts.empty() ? Configuration() : starts.front(), options_.only)),
        search_(space_, options_.technique.value_or("bandit"), options_.seed + summary.trials.size(), starts) {
    summary_.spaceSize = space_.size();
    if (!options_.only.empty() && summary_.spaceSize <= 1)
      session.progress.say(summary.identity.name + ": warning: --only names no parameter that can vary here");
    for (const Trial& trial : summary_.trials)
      search_.tell(trial.configuration, costOf(trial));
    if (!summary_.trials.empty())
      start_ -= summary_.trials.back().elapsedSeconds;
  }

  void run(double end) {
    const double latestDeadline = end - (end - now()) * (std::isfinite(end) ? mostContestShare : 0);
    const auto earlier = ranking().empty() ? summary_.trials.end()
                                           : std::ranges::find(summary_.trials, ranking().front().point.configuration,
                                                               &Trial::configuration);
    subject_.begin(earlier == summary_.trials.end() ? nullptr : &*earlier);
    for (std::size_t started = 0;;) {
      session_.progress.update(summary_, session_.position, session_.count, session_.end - now());
      // A slow default needs longer for its contest than a minute allows; the search still gets its part.
      const double deadline = std::isfinite(end) ? std::max(latestDeadline, end - secondsForContest(subject_)) : end;
      while (underWay_.size() < subject_.capacity() && started < options_.trials.value_or(SIZE_MAX) &&
             mayGoOn(deadline) && startNext())
        ++started;
      std::optional<Trial> trial = underWay_.empty() ? std::nullopt : subject_.finish(best(), deadline);
      if (!trial)
        break;
      record(std::move(*trial));
    }
    subject_.abandon();
  }

  const std::vector<Finding>& ranking() const { return search_.ranking(); }

private:
  double best() const { return ranking().empty() ? HUGE_VAL : ranking().front().cost; }

  bool mayGoOn(double deadline) const {
    return now() < deadline && interrupts() == 0 && idleTrials_ < options_.patience.value_or(SIZE_MAX);
  }

  bool startNext() {
    const std::optional<Search::Candidate> candidate = search_.next();
    if (candidate) {
      underWay_[candidate->configuration] = candidate->technique;
      subject_.start(candidate->configuration);
    }
    return candidate.has_value();
  }

  void record(Trial trial) {
    trial.technique = underWay_.extract(trial.configuration).mapped();
    trial.elapsedSeconds = now() - start_;
    trial.unixTime = std::time(nullptr);
    const bool advances =
        ranking().empty() ? trial.outcome == Outcome::Measured : excessOf(costOf(trial), best()) < -leastProgress;
    idleTrials_ = advances ? 0 : idleTrials_ + 1;
    search_.tell(trial.configuration, costOf(trial), trial.buildSeconds + trial.checkSeconds + trial.measureSeconds);
    session_.log.append(summary_.identity, trial);
    if (trial.outcome != Outcome::Measured && ++failures_[trial.outcome] <= namedFailures)
      session_.progress.say(summary_.identity.name + ": trial " + std::to_string(summary_.trials.size() + 1) + ' ' +
                            describe(trial));
    summary_.trials.push_back(std::move(trial));
  }

  Session& session_;
  const Options& options_;
  Subject& subject_;
  Summary& summary_;
  Space space_;
  Search search_;
  double start_ = now();
  std::map<Configuration, std::string_view> underWay_;
  std::map<Outcome, std::size_t> failures_;
  std::size_t idleTrials_ = 0;
};

} // namespace

void Session::tune(Subject& subject, double deadline, const std::optional<Configuration>& incumbent, Summary& summary) {
  summary.identity = subject.identity();
  summary.identity.key +=
      (options.startsPlain ? " plain" : "") + (options.only.empty() ? "" : " only " + codegen::join(options.only, ","));
  summary.defaultCost = subject.defaultCost();
  summary.trials = log.trialsOf(summary.identity.key);
  summary.resumedTrials = summary.trials.size();

  std::vector<Configuration> starts = options.startsPlain ? std::vector<Configuration>(1) : subject.starts();
  if (incumbent && !options.startsPlain)
    starts.insert(starts.begin(), *incumbent);
  Searcher searcher(*this, subject, starts, summary);
  searcher.run(deadline);

  const std::vector<Finding>& ranking = searcher.ranking();
  if (!summary.defaultCost) {
    summary.isDecided = !ranking.empty();
    summary.remark = ranking.empty() ? "no candidate ran" : "";
    if (summary.isDecided)
      std::tie(summary.winner, summary.winnerCost) =
          std::pair(ranking.front().point.configuration, ranking.front().cost);
    return;
  }
  Field field{{}, incumbent, !options.startsPlain};
  for (const Finding& finding : std::span(ranking).first(std::min(ranking.size(), mostFinalists)))
    if (excessOf(finding.cost, options.startsPlain ? ranking.front().cost : *summary.defaultCost) < searchNoise ||
        summary.resumedTrials > 0)
      field.finalists.push_back(finding.point.configuration);
  if (interrupts() == 1 && !field.finalists.empty())
    progress.say("Confirming the best so far. Interrupt again to stop at once.");
  const Verdict verdict = interrupts() > 1 ? Verdict{.winner = {}, .stands = false} : holdContest(subject, field);
  for (const Trial& failure : verdict.failures)
    progress.say(summary.identity.name + ": in the contest, one " + describe(failure));
  summary.isDecided = verdict.stands && (!ranking.empty() || incumbent);
  if (!summary.isDecided) {
    summary.remark =
        verdict.stands ? "no candidate ran" : "not confirmed, so nothing is stored; the log has its trials";
    return;
  }
  summary.winner = verdict.winner;
  summary.winnerCost = verdict.cost;
  summary.defaultCost = verdict.defaultCost;
  summary.remark = !verdict.winner               ? "nothing clearly better"
                   : verdict.winner == incumbent ? "the earlier tuning stays"
                                                 : "";
}

} // namespace mdh::tuner

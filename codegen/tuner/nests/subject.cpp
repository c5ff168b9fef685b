#include "codegen/tuner/nests/subject.h"

#include "codegen/print/text.h"
#include "codegen/tuner/nests/schedule_space.h"
#include "runtime/cpu/machine.h"

#include <cmath>
#include <unistd.h>
#include <utility>

namespace mdh::tuner {
namespace {

constexpr std::size_t mostUsefulJobs = 8; ///< With more, the search would learn too late from what it has proposed.
constexpr double unhurriedSeconds = 600;  ///< For a step whose time nothing foretells.
/// A build may take this many times as long as the default's, and always these seconds.
constexpr double slowBuild = 4, leastBuildSeconds = 6;
constexpr double slowRun = 4, wakingSeconds = 0.2;

bool hasFailed(const Crew::Member& member) { return member.trial.outcome != Outcome::Measured; }

} // namespace

class NestSubject::Finals final : public Contest {
public:
  Finals(NestSubject& subject, std::vector<Entrant> entrants) : subject_(subject), entrants_(std::move(entrants)) {
    for (const Entrant& entrant : entrants_)
      members_.push_back(&subject.add(entrant));
    while (subject.advance(HUGE_VAL, HUGE_VAL, 1)) {
    }
  }
  ~Finals() override { subject_.abandon(); }
  Finals(const Finals&) = delete;
  Finals& operator=(const Finals&) = delete;

  std::optional<double> measure(std::size_t entrant) override {
    Crew::Member& member = *members_[entrant];
    return member.isBusy || hasFailed(member) ? std::nullopt
                                              : subject_.measure(member, entrants_[entrant], HUGE_VAL, HUGE_VAL, 1);
  }

  std::optional<Trial> failureOf(std::size_t entrant) const override {
    return hasFailed(*members_[entrant]) ? std::optional(members_[entrant]->trial) : std::nullopt;
  }

private:
  NestSubject& subject_;
  std::vector<Entrant> entrants_;
  std::vector<Crew::Member*> members_;
};

NestSubject::NestSubject(const Workload& workload, const mdh_device_facts& facts, const Options& options,
                         std::string compiler, std::filesystem::path folder, Objective objective)
    : workload_(workload), facts_(facts), device_(tunedDeviceOf(facts)), options_(options),
      compiler_(std::move(compiler)), folder_(std::move(folder)), objective_(std::move(objective)),
      space_(scheduleSpaceOf(workload, device_)) {}

Identity NestSubject::identity() const {
  const std::string sizes = codegen::textOf(workload_.sizes);
  const std::string device = workload_.device + (device_.model.empty() ? "" : " (" + device_.model + ')');
  const std::string setting =
      codegen::join({MDH_VERSION, device, std::to_string(device_.isGpu), std::to_string(device_.vectorBytes),
                     std::to_string(device_.workers), std::to_string(workload_.bytes()), compiler_,
                     codegen::join(options_.objective)});
  return {workload_.hash + ' ' + sizes + ' ' + codegen::hashOfText(setting),
          workload_.nest.name,
          workload_.nest.location,
          sizes,
          device,
          !objective_};
}

std::vector<Configuration> NestSubject::starts() const { return defaultConfigurationsOf(workload_, facts_); }

/// Each candidate has a copy of what the call writes, and a driver may make one of everything.
std::size_t NestSubject::capacity() const {
  if (options_.jobs || objective_)
    return options_.jobs.value_or(1);
  double bytes = 1;
  for (const runtime::Snapshot::Area& area : workload_.snapshot.areas)
    bytes += static_cast<double>(area.span.size() * (area.isWritten + (device_.isGpu ? 1 : 0)));
  const double room = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 4;
  constexpr double gpuRoom = 2e9;
  const double fitting =
      std::clamp((device_.isGpu ? std::min(room, gpuRoom) : room) / bytes, 1.0, double{mostUsefulJobs});
  return std::min<std::size_t>(runtime::detectUsableProcessors(), static_cast<std::size_t>(fitting));
}

Crew::Member& NestSubject::add(const Entrant& entrant) {
  if (!inputs_)
    inputs_.emplace(workload_);
  Crew::Member& member = crew_.add({workload_, *inputs_, compiler_, folder_}, tuningOf(entrant));
  member.trial.configuration = entrant.value_or(Configuration());
  return member;
}

void NestSubject::abandon() {
  crew_.clear();
  leader_ = nullptr;
}

void NestSubject::release() {
  abandon();
  inputs_.reset();
}

Crew::Limit NestSubject::limitFor(double best) const {
  return [=, this](Step step) {
    if (options_.secondsPerCandidate || !std::isfinite(best))
      return options_.secondsPerCandidate.value_or(unhurriedSeconds);
    const double build = std::max(leastBuildSeconds, slowBuild * secondsPerBuild());
    // The cost may leave out the copies, or be no time at all.
    const double run = wakingSeconds + slowRun * (objective_ ? secondsPerCall_ : best);
    if (step == Step::Time)
      return 4 * run + (device_.isGpu ? build : 2 * buildSeconds_);
    return step == Step::FirstRun && device_.api == codegen::Api::Cpu ? run : build + run;
  };
}

Crew::Member* NestSubject::advance(double best, double deadline, int patience) {
  const Crew::Limit limit = limitFor(best);
  Crew::Member* member = crew_.await(limit, deadline, patience);
  while (member && !hasFailed(*member) && (member->step == Step::Build || member->step == Step::FirstRun)) {
    if (member->step == Step::FirstRun) {
      member->trial.cost = member->reply.seconds;
      firstRunSeconds_ = defaultCost_ ? firstRunSeconds_ : member->stepSeconds;
      Crew::ask(*member, defaultCost_ ? Step::Check : Step::Save);
    } else if (device_.api == codegen::Api::Cpu) { // Nothing is left to compile, so this run tells its speed.
      crew_.leaveAlone(*member, [&] {
        Crew::ask(*member, Step::FirstRun);
        member = crew_.await(limit, deadline, patience, member);
      });
      continue;
    } else {
      Crew::ask(*member, Step::FirstRun);
    }
    member = crew_.await(limit, deadline, patience);
  }
  return member;
}

std::optional<double> NestSubject::measure(Crew::Member& member, const Entrant& entrant, double best, double deadline,
                                           int patience) {
  bool isDone = true;
  crew_.leaveAlone(member, [&] {
    if (objective_ && defaultCost_) {
      objective_(tuningOf(entrant), member.trial);
      isDone = interrupts() <= patience;
      return;
    }
    Crew::ask(member, Step::Time);
    isDone = crew_.await(limitFor(best), deadline, patience, &member) != nullptr;
    member.trial.cost = member.reply.seconds;
  });
  return isDone && !hasFailed(member) ? std::optional(member.trial.cost) : std::nullopt;
}

std::optional<std::string> NestSubject::measureDefault() {
  add(std::nullopt);
  Crew::Member* member = advance(HUGE_VAL, HUGE_VAL, 0);
  if (!member || (!hasFailed(*member) && !measure(*member, std::nullopt, HUGE_VAL, HUGE_VAL, 0) && !hasFailed(*member)))
    return "was interrupted";
  Trial trial = member->trial;
  release();
  secondsPerCall_ = trial.cost;
  buildSeconds_ = trial.buildSeconds;
  if (objective_ && trial.outcome == Outcome::Measured)
    objective_(tuningOf(std::nullopt), trial);
  if (trial.outcome != Outcome::Measured || interrupts() > 0)
    return interrupts() > 0 ? "was interrupted" : trial.problem;
  measureSeconds_ = trial.measureSeconds;
  defaultCost_ = trial.cost;
  return std::nullopt;
}

void NestSubject::begin(const Trial* earlier) {
  yardstick_ = {earlier ? earlier->cost : *defaultCost_, earlier ? earlier->cost : secondsPerCall_};
  if (objective_)
    return;
  add(earlier ? Entrant(earlier->configuration) : std::nullopt);
  leader_ = advance(HUGE_VAL, HUGE_VAL, 0);
  if (!leader_ || hasFailed(*leader_))
    abandon();
}

std::optional<double> NestSubject::costOf(Crew::Member& member, double best, double deadline) {
  const Timer own = [&] {
    const std::optional<double> sample = measure(member, member.trial.configuration, best, deadline, 0);
    if (sample)
      member.trial.samples.push_back(*sample);
    return sample;
  };
  // On `cpu` the first run had the machine to itself, so a long one is a sample.
  const bool isTimed = device_.api == codegen::Api::Cpu && !objective_ && member.trial.cost > 2 * samplingSeconds;
  const std::optional<double> first = isTimed ? member.trial.samples.emplace_back(member.trial.cost) : own();
  if (!first || !leader_)
    return first;
  leader_->trial.measureSeconds = 0;
  const std::optional<double> cost = yardstick_.costOf(
      *first, own, [&] { return measure(*leader_, std::nullopt, std::max(best, yardstick_.seconds), deadline, 0); });
  member.trial.measureSeconds += leader_->trial.measureSeconds;
  if (!hasFailed(*leader_))
    return cost;
  crew_.remove(*std::exchange(leader_, nullptr));
  return first;
}

std::optional<Trial> NestSubject::finish(double best, double deadline) {
  // Until the search has a result, only what is far behind the default is cut off. Later `best` may be out of date.
  constexpr double farBehind = 50;
  const double seconds = std::isfinite(best) ? std::max(best, yardstick_.seconds) : farBehind * secondsPerCall_;
  Crew::Member* member = advance(seconds, deadline, 0);
  const std::optional<double> cost = !member || hasFailed(*member) ? std::nullopt : costOf(*member, seconds, deadline);
  if (!member || (!cost && !hasFailed(*member)))
    return std::nullopt;
  Trial trial = member->trial;
  trial.cost = cost.value_or(0);
  if (cost && *cost < best && !objective_) {
    std::swap(member, leader_);
    yardstick_ = {*cost, trial.samples.back()};
  }
  if (member)
    crew_.remove(*member);
  return trial;
}

std::unique_ptr<Contest> NestSubject::prepareContest(const std::vector<Entrant>& entrants) {
  return std::make_unique<Finals>(*this, entrants);
}

/// The finalists' kernels are built by then.
Subject::ContestTimes NestSubject::contestTimes() const {
  const double finalist = objective_ ? measureSeconds_ : std::max(samplingSeconds, yardstick_.seconds);
  return {std::min(secondsPerBuild(), 1.0) + 4 * secondsPerCall_,
          (measureSeconds_ + std::min(finalist, measureSeconds_)) / 2};
}

} // namespace mdh::tuner

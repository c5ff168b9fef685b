#include "codegen/tuner/nests/program.h"

#include "codegen/tuner/command_text.h"
#include "codegen/tuner/files.h"
#include "codegen/tuner/nests/store.h"
#include "codegen/tuner/nests/subject.h"
#include "codegen/tuner/report/text.h"
#include "runtime/settings.h"

#include <set>
#include <unistd.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;
using codegen::TuningEntry;

constexpr double mostSurveyShare = 0.25; ///< Of the time, for measuring the defaults.
/// The estimate of work is rough, so a workload is measured even with very little of it.
constexpr double leastWorkShare = 1e-4, leastTimeShare = 0.005;
constexpr double leastBuilds = 6; ///< With fewer, a search would not get past its starts.
constexpr double objectiveSeconds = 600;

/// The speed of a kernel depends on its compiler, so the program's own comes first.
std::string compilerFor(const Workload& workload, const Options& options) {
  const std::string& own = workload.snapshot.compiler;
  if (!options.compiler.empty())
    return options.compiler;
  for (const std::string& name : {own, own.substr(0, own.find('-')), std::string("clang-19"), std::string("cc")})
    if (!name.empty() && findProgram(name))
      return name;
  throw std::runtime_error("cannot find a C compiler for the candidates; install one, or name it with --cc");
}

class ProgramTuner {
public:
  ProgramTuner(Session& session, fs::path scratch)
      : session_(session), options_(session.options), scratch_(std::move(scratch)) {}

  std::vector<Summary> run() {
    checkBeforeRunning();
    workloads_ = captureWorkloads(options_.program, scratch_ / "calls");
    session_.end = now() + options_.timeLimit();
    for (const Workload& workload : workloads_)
      addJob(workload);
    survey();
    tuneAll();
    std::vector<Summary> summaries;
    for (Job& job : jobs_)
      summaries.push_back(std::move(job.summary));
    return summaries;
  }

private:
  struct Job {
    const Workload* workload;
    std::unique_ptr<NestSubject> subject;
    Summary summary;
  };

  void checkBeforeRunning() const {
    readEntries(options_.output);
    const runtime::DeviceKind device = runtime::readProcessSettings().device.kind;
    if (device == runtime::DeviceKind::List || device == runtime::DeviceKind::Mpi)
      throw std::runtime_error(
          "a tuning is for one device; name one in MDH_DEVICE, and tune again for each other kind");
    if (device == runtime::DeviceKind::Sequential)
      throw std::runtime_error("MDH_DEVICE=seq runs no kernels; unset it, or name a device that mdh-devices lists");
    for (const std::string& name :
         {options_.program.front(), options_.compiler, options_.objective.empty() ? "" : options_.objective.front()})
      if (!name.empty() && !findProgram(name))
        throw std::runtime_error(
            "cannot find a program '" + name + "'; " +
            (findProgram("./" + name) ? "write './" + name + "'" : "check its path, and that it is executable"));
  }

  void addJob(const Workload& workload) {
    checkEntriesOf(workload.nest, options_.output);
    if (!facts_.contains(workload.device))
      facts_[workload.device] = factsOf(workload.device, scratch_);
    const std::string compiler = compilerFor(workload, options_), &own = workload.snapshot.compiler;
    if (workload.device == "cpu" && options_.compiler.empty() && !own.empty() && compiler != own &&
        warnedOf_.insert(own).second)
      session_.progress.say("mdh-tune: warning: the program was built with " + own + ", which is not here; using " +
                            compiler + ". --cc names another.");
    NestSubject::Objective objective;
    if (!options_.objective.empty())
      objective = [this, &workload](const codegen::Tuning& tuning, Trial& trial) {
        runObjective({tuning, workload.nest.name, workload.nest.location}, trial);
      };
    Job& job = jobs_.emplace_back(
        Job{&workload,
            std::make_unique<NestSubject>(workload, facts_[workload.device], options_, compiler, scratch_, objective),
            {}});
    job.summary.identity = job.subject->identity();
    job.summary.calls = workload.calls;
  }

  void runObjective(const TuningEntry& entry, Trial& trial) const {
    const fs::path file = scratch_ / "candidate.json";
    replaceFile(file, printTuningFile(withEntry(readEntries(options_.output), entry)));
    const Ending ending = runCommand({options_.objective, {{"MDH_TUNING", file}}},
                                     options_.secondsPerCandidate.value_or(objectiveSeconds), interrupts());
    const std::optional<double> cost = lastNumberIn(ending.output);
    trial.measureSeconds = ending.seconds;
    trial.cost = cost.value_or(0);
    trial.samples = {trial.cost};
    if ((ending.problem.empty() && cost) || ending.kind == Ending::Kind::Interrupted)
      return;
    trial.outcome = ending.kind == Ending::Kind::TimedOut ? Outcome::TimedOut : Outcome::NotBuilt;
    trial.problem = "has no cost: the objective " +
                    (ending.problem.empty() ? "did not print a number as its last word" : ending.problem);
  }

  /// Finds each workload's share of the time in nests. The program's own times would include the building of kernels.
  void survey() {
    const double deadline = now() + options_.timeLimit() * mostSurveyShare;
    double total = 0;
    for (Job& job : jobs_) {
      const Workload& workload = *job.workload;
      Summary& summary = job.summary;
      if (isatty(STDERR_FILENO) != 0)
        session_.progress.update(summary, &job - jobs_.data() + 1, jobs_.size(), session_.end - now());
      if (interrupts() > 0 || (total > 0 && now() > deadline))
        summary.remark = interrupts() > 0 ? "interrupted" : "no time left";
      else if (workload.work < leastWorkShare * workloads_.front().work || job.subject->space().size() <= 1)
        summary.remark = "too little work";
      else if (const std::optional<std::string> problem = job.subject->measureDefault())
        summary.remark = "the default " + *problem;
      summary.defaultCost = job.subject->defaultCost();
      if (summary.defaultCost)
        total += summary.share =
            job.subject->secondsPerCall() * (workload.snapshot.work > 0 ? workload.work / workload.snapshot.work : 1);
      job.subject->release();
    }
    for (Job& job : jobs_)
      job.summary.share = total > 0 ? job.summary.share / total : 0;
    codegen::sortBy(jobs_, [](const Job& job) { return -job.summary.share; });
  }

  /// Why a job whose default has been measured gets no search, or nothing.
  std::string obstacleFor(const Job& job) const {
    if (std::any_of(jobs_.data(), &job, [&](const Job& dearer) { return dearer.workload->hasKeyOf(*job.workload); }))
      return "shares its entry with a dearer call";
    const codegen::Tuning own = job.subject->tuningOf(std::nullopt);
    for (const TuningEntry& entry : readEntries(options_.output))
      if (entry.tuning.hasKeyOf(own) && !own.device.isGpu && entry.tuning.device.workers > own.device.workers)
        return "its entry is for " + std::to_string(entry.tuning.device.workers) +
               " threads; use as many, or remove it";
    return job.summary.share < leastTimeShare ? "too little time to gain" : "";
  }

  void tuneAll() {
    std::vector<Job*> chosen;
    std::vector<double> shares, leastSeconds;
    for (Job& job : jobs_) {
      if (job.summary.defaultCost)
        job.summary.remark = obstacleFor(job);
      if (!job.summary.remark.empty())
        continue;
      chosen.push_back(&job);
      shares.push_back(job.summary.share);
      leastSeconds.push_back(leastBuilds * job.subject->secondsPerBuild());
    }
    session_.count = shares.size();
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      Summary& summary = chosen[at]->summary;
      const double left = session_.end - now();
      session_.position = at + 1;
      if (interrupts() > 0 || (at > 0 && left < leastSeconds[at] / 2))
        summary.remark = interrupts() > 0 ? "interrupted" : "no time left";
      else
        tune(*chosen[at],
             now() + secondsForFirst(std::span(shares).subspan(at), std::span(leastSeconds).subspan(at), left));
    }
  }

  void tune(Job& job, double deadline) {
    std::optional<Configuration> stored, incumbent;
    const codegen::Tuning own = job.subject->tuningOf(std::nullopt);
    if (const std::optional<codegen::Tuning> selected = selectedFor(own, readEntries(options_.output));
        selected && selected->configuration) {
      stored = selected->hasKeyOf(own) ? selected->configuration : std::nullopt;
      incumbent = job.subject->space().nearest(*selected->configuration).value().configuration;
    }
    Summary& summary = job.summary;
    session_.tune(*job.subject, deadline, incumbent, summary);
    job.subject->release();
    const auto rounded = [](double cost) { return lastNumberIn(formatNumber(cost, 4)); };
    if (summary.isDecided)
      storeEntry(options_.output,
                 {job.subject->tuningOf(summary.winner), job.workload->nest.name, job.workload->nest.location,
                  rounded(*summary.defaultCost), rounded(summary.winnerCost)},
                 stored);
  }

  Session& session_;
  const Options& options_;
  fs::path scratch_;
  std::vector<Workload> workloads_;
  std::map<std::string, mdh_device_facts> facts_;
  std::set<std::string> warnedOf_;
  std::vector<Job> jobs_;
};

} // namespace

double secondsForFirst(std::span<const double> costs, std::span<const double> leastSeconds, double seconds) {
  double total = costs.front();
  for (std::size_t next = 1; next < costs.size() && seconds * costs[next] / (total + costs[next]) >= leastSeconds[next];
       ++next)
    total += costs[next];
  return seconds * costs.front() / total;
}

std::vector<Summary> tuneProgram(Session& session, const fs::path& scratch) {
  return ProgramTuner(session, scratch).run();
}

} // namespace mdh::tuner

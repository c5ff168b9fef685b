// A workload as something to tune.
#pragma once

#include "codegen/tuner/nests/crew.h"
#include "codegen/tuner/nests/yardstick.h"
#include "codegen/tuner/options.h"
#include "codegen/tuner/subject.h"

namespace mdh::tuner {

class NestSubject final : public Subject {
public:
  /// Runs the user's command with a tuning, and fills in the trial's cost or its failure.
  using Objective = std::function<void(const codegen::Tuning&, Trial&)>;

  NestSubject(const Workload& workload, const mdh_device_facts& facts, const Options& options, std::string compiler,
              std::filesystem::path folder, Objective objective);

  /// Comes first: runs the default, times it and keeps its results. Returns why that failed.
  std::optional<std::string> measureDefault();
  double secondsPerCall() const { return secondsPerCall_; }
  double secondsPerBuild() const { return buildSeconds_ + firstRunSeconds_; }
  codegen::Tuning tuningOf(const Entrant& entrant) const { return {workload_.hash, device_, workload_.sizes, entrant}; }
  /// Ends all candidates, and frees the inputs until the next one starts.
  void release();

  Identity identity() const override;
  const Space& space() const override { return space_; }
  std::vector<Configuration> starts() const override;
  std::optional<double> defaultCost() const override { return defaultCost_; }
  void begin(const Trial* earlier) override;
  std::size_t capacity() const override;
  void start(const Configuration& configuration) override { add(configuration); }
  std::optional<Trial> finish(double best, double deadline) override;
  void abandon() override;
  std::unique_ptr<Contest> prepareContest(const std::vector<Entrant>& entrants) override;
  ContestTimes contestTimes() const override;

private:
  class Finals;

  Crew::Member& add(const Entrant& entrant);
  Crew::Limit limitFor(double best) const;
  /// Takes the members through their steps, until one is checked or has failed.
  Crew::Member* advance(double best, double deadline, int patience);
  /// The seconds of a checked member's call, or the number that the objective prints. None if it fails, which its
  /// trial then says, or if the wait is cut short.
  std::optional<double> measure(Crew::Member& member, const Entrant& entrant, double best, double deadline,
                                int patience);
  std::optional<double> costOf(Crew::Member& member, double best, double deadline);

  const Workload& workload_;
  mdh_device_facts facts_;
  codegen::TunedDevice device_;
  const Options& options_;
  std::string compiler_;
  std::filesystem::path folder_;
  Objective objective_;
  Space space_;
  std::optional<Inputs> inputs_;
  Crew crew_;
  // Of the default.
  std::optional<double> defaultCost_;
  double secondsPerCall_ = 0, buildSeconds_ = 0, firstRunSeconds_ = 0, measureSeconds_ = 0;
  Crew::Member* leader_ = nullptr; ///< The best so far, which stays alive as the yardstick.
  Yardstick yardstick_;
};

} // namespace mdh::tuner

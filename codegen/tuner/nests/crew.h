// The candidates that are under way. They build and check side by side, and all others are stopped while one is timed.
#pragma once

#include "codegen/tuner/nests/candidate.h"

#include <list>

namespace mdh::tuner {

class Crew {
public:
  struct Member {
    Member(const Workbench& bench, const codegen::Tuning& tuning) : candidate(bench, tuning) {}

    Candidate candidate;
    Trial trial;
    Step step = Step::Build; ///< The one that it is busy with, or has done last.
    bool isBusy = true;
    double since = now(); ///< When it began that step, but for the time for which it was stopped.
    double stepSeconds = 0;
    Reply reply;
  };

  /// How long a step may take.
  using Limit = std::function<double(Step)>;

  Member& add(const Workbench& bench, const codegen::Tuning& tuning) { return members_.emplace_back(bench, tuning); }
  void remove(const Member& member);
  void clear() { members_.clear(); }

  static void ask(Member& member, Step step);
  /// Waits until a busy member has done its step, or has failed; its trial then says how. Null once `deadline` has
  /// passed, or the user has interrupted more than `patience` times. With `only`, no other counts.
  Member* await(const Limit& limit, double deadline, int patience, const Member* only = nullptr);
  /// Stops all other busy members meanwhile.
  void leaveAlone(const Member& member, const std::function<void()>& action);

private:
  std::list<Member> members_;
};

} // namespace mdh::tuner

// Something to tune: its space, and how to find the cost of a point.
#pragma once

#include "codegen/tuner/space.h"
#include "codegen/tuner/trial.h"

#include <memory>

namespace mdh::tuner {

/// A configuration, or else the default.
using Entrant = std::optional<Configuration>;

/// A few candidates that can be measured in turns.
class Contest {
public:
  virtual ~Contest() = default;
  /// One fresh measurement. None if the entrant fails, or the user has interrupted twice.
  virtual std::optional<double> measure(std::size_t entrant) = 0;
  /// How it failed, if that is known.
  virtual std::optional<Trial> failureOf(std::size_t) const { return std::nullopt; }
};

class Subject {
public:
  virtual ~Subject() = default;

  virtual Identity identity() const = 0;
  virtual const Space& space() const = 0;
  /// The points to try first, the most trusted first.
  virtual std::vector<Configuration> starts() const = 0;
  /// As measured before the search. None if there is no default; the best candidate then wins without a contest.
  virtual std::optional<double> defaultCost() const = 0;

  /// Before the search: the best trial that an earlier run has logged, if any.
  virtual void begin(const Trial*) {}
  /// How many candidates may be under way at once.
  virtual std::size_t capacity() const = 0;
  virtual void start(const Configuration& configuration) = 0;
  /// Waits until one of those under way has ended. `best` is the lowest cost so far, or infinite; much slower
  /// candidates may be cut off. None if the user interrupts, or `deadline` passes on the clock of `now`.
  virtual std::optional<Trial> finish(double best, double deadline) = 0;
  virtual void abandon() = 0; ///< Ends all that are under way.

  virtual std::unique_ptr<Contest> prepareContest(const std::vector<Entrant>& entrants) = 0;
  /// About how long it takes to prepare a contest, and to measure once in it.
  struct ContestTimes {
    double preparation = 0, measurement = 0;
  };
  virtual ContestTimes contestTimes() const = 0;
};

} // namespace mdh::tuner

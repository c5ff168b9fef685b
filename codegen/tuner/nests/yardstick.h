// A shared machine's speed can change by half within a second, far more than most candidates differ. So a candidate
// that might be good is timed in turns with the best one so far, and its cost is that one's times their ratio.
#pragma once

#include <functional>
#include <optional>

namespace mdh::tuner {

/// Gives the seconds of a call, or none if it fails.
using Timer = std::function<std::optional<double>()>;

struct Yardstick {
  double cost = 0;
  double seconds = 0; ///< When it was last timed.

  /// `first` is a time of the candidate that has just been taken. None if a timer fails.
  std::optional<double> costOf(double first, const Timer& candidate, const Timer& own);
};

} // namespace mdh::tuner

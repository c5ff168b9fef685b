// An axis of a plot: its range, and round numbers to mark on it.
#pragma once

#include <string>
#include <vector>

namespace mdh::tuner {

/// Long doubles, since the distance between two finite doubles may be no finite double.
struct PlotAxis {
  struct Tick {
    long double value;
    std::string label;
  };
  long double low = 0, high = 1;
  bool isLogarithmic = false;
  std::vector<Tick> ticks = {};

  /// Zero at the low end, one at the high end.
  double fractionAt(long double value) const;
};

/// Holds both costs with a margin. It is logarithmic if they are positive and a factor of five apart.
PlotAxis costAxis(double lowest, double highest, bool isSeconds);
/// From zero on, in seconds, minutes or hours.
PlotAxis elapsedAxis(double seconds);

} // namespace mdh::tuner

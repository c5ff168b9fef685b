#include "codegen/tuner/report/axis.h"

#include "codegen/tuner/report/text.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner {
namespace {

using Real = long double;

/// The multiples of 1, 2 or 5 times a power of ten; at most `mostSteps` + 1 of them.
std::vector<Real> evenTicks(Real low, Real high, int mostSteps) {
  const Real least = (high - low) / mostSteps, power = std::pow(10.0L, std::floor(std::log10(least)));
  const Real step = power * (least > 5 * power ? 10 : least > 2 * power ? 5 : least > power ? 2 : 1);
  std::vector<Real> ticks;
  for (auto multiple = std::llround(std::ceil(low / step)); multiple * step <= high; ++multiple)
    ticks.push_back(multiple * step);
  return ticks;
}

/// 1, 2, 5, 10 over a few decades; over more only the powers of ten, or some of them.
std::vector<Real> logarithmicTicks(Real low, Real high) {
  const Real decades = std::log10(high / low);
  const int stride = static_cast<int>(std::ceil(decades / 7));
  std::vector<Real> ticks;
  for (int exponent = static_cast<int>(std::floor(std::log10(low))); exponent <= std::log10(high); ++exponent)
    for (const int factor : {1, 2, 5})
      if (const Real tick = factor * std::pow(10.0L, exponent);
          exponent % stride == 0 && (factor == 1 || decades < 2.7) && low <= tick && tick <= high)
        ticks.push_back(tick);
  return ticks;
}

/// Few enough digits to hide the error of dividing by a unit.
constexpr int labelDigits = 12;

std::string labelOf(Real seconds, const TimeUnit& unit) {
  return formatNumber(seconds / unit.seconds, labelDigits) + ' ' + std::string(unit.name);
}

} // namespace

double PlotAxis::fractionAt(Real value) const {
  return static_cast<double>(isLogarithmic ? std::log(value / low) / std::log(high / low)
                                           : (value - low) / (high - low));
}

PlotAxis costAxis(double lowest, double highest, bool isSeconds) {
  const double size = std::max(std::abs(lowest), std::abs(highest));
  PlotAxis axis{lowest, highest, lowest > 0 && highest >= 5 * lowest};
  if (axis.isLogarithmic) {
    const Real margin = std::pow(axis.high / axis.low, 0.06L);
    axis.low /= margin;
    axis.high *= margin;
  } else {
    const Real span = axis.high - axis.low;
    const Real margin = span > 1e-9L * size ? 0.08L * span : size > 0 ? 0.1L * size : 1;
    axis.low -= margin;
    axis.high += margin;
  }
  for (const Real tick :
       axis.isLogarithmic ? logarithmicTicks(axis.low, axis.high) : evenTicks(axis.low, axis.high, 8)) {
    const TimeUnit unit = unitFor(axis.isLogarithmic ? static_cast<double>(tick) : size);
    axis.ticks.push_back({tick, isSeconds ? labelOf(tick, unit) : formatNumber(tick, labelDigits)});
  }
  return axis;
}

PlotAxis elapsedAxis(double seconds) {
  PlotAxis axis{0, seconds > 0 ? 1.03L * seconds : 1};
  const TimeUnit unit = seconds > 3 * 3600 ? TimeUnit{"h", 3600}
                        : seconds > 300    ? TimeUnit{"min", 60}
                                           : unitFor(seconds);
  for (const Real tick : evenTicks(0, axis.high / unit.seconds, 7))
    axis.ticks.push_back({tick * unit.seconds, labelOf(tick * unit.seconds, unit)});
  return axis;
}

} // namespace mdh::tuner

#include "codegen/tuner/nests/yardstick.h"

#include <algorithm>
#include <array>
#include <vector>

namespace mdh::tuner {
namespace {

constexpr double beyondDrift = 2.5, clearWin = 0.8;
/// After each turn: a median ratio above this has lost.
constexpr std::array settling{1.25, 1.12, 1.04, 1.02, 1.0, 1.0, 1.0};
constexpr double longSeconds = 0.02; ///< Such calls average the noise out themselves, and turns are dear.
constexpr std::size_t turnsOfLongCalls = 3;

} // namespace

std::optional<double> Yardstick::costOf(double first, const Timer& candidate, const Timer& own) {
  if (first > beyondDrift * seconds || beyondDrift * first < seconds)
    return cost * first / seconds;
  std::vector<double> ratios;
  double ratio = 1;
  for (std::optional<double> time = first;; time = candidate()) {
    const std::optional<double> ownTime = time ? own() : std::nullopt;
    if (!ownTime)
      return std::nullopt;
    seconds = *ownTime;
    ratios.insert(std::ranges::upper_bound(ratios, *time / seconds), *time / seconds);
    const std::size_t turns = ratios.size();
    ratio = (ratios[turns / 2] + ratios[(turns - 1) / 2]) / 2;
    if (ratio > settling[turns - 1] || (turns > 2 && ratios.back() < clearWin) ||
        turns == (seconds > longSeconds ? turnsOfLongCalls : settling.size()))
      break;
  }
  // A gain counts only as far as most turns show it. A chain of lucky ones would make the best cost creep.
  return cost * std::max(ratio, std::min(ratios[ratios.size() * 3 / 4], 1.0));
}

} // namespace mdh::tuner

// The search's best figure is the luckiest of many, so it decides nothing. Fresh runs in turns do.
#pragma once

#include "codegen/tuner/subject.h"

namespace mdh::tuner {

struct Field {
  std::vector<Configuration> finalists;
  /// An earlier winner. It stays unless it is clearly beaten, wrong or crashes.
  std::optional<Configuration> incumbent = {};
  bool defaultMayWin = true;
};

struct Verdict {
  std::optional<Configuration> winner; ///< None for the default.
  double cost = 0, defaultCost = 0;
  /// False if the default or the incumbent could not be measured to the end. What is stored must then stay.
  bool stands = true;
  std::vector<Trial> failures = {};
};

Verdict holdContest(Subject& subject, const Field& field);

constexpr std::size_t mostFinalists = 4;
/// What to set aside for a contest.
double secondsForContest(const Subject& subject);

} // namespace mdh::tuner

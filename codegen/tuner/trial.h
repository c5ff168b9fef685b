// What tuning finds out: about one candidate, and about one subject.
#pragma once

#include "codegen/schedule/choices.h"

#include <array>
#include <string_view>

namespace mdh::tuner {

enum class Outcome : std::uint8_t { Measured, Wrong, Crashed, TimedOut, NotBuilt, DoesNotFit };
/// As the log and the reports spell them.
inline constexpr std::array<std::string_view, 6> outcomeNames{"measured",  "wrong",     "crashed",
                                                              "timed out", "not built", "does not fit"};

struct Trial {
  codegen::Configuration configuration;
  Outcome outcome = Outcome::Measured;
  std::string problem = {};         ///< What went wrong, in one line, unless it was measured.
  double cost = 0;                  ///< Lower is better. A user's command may give any finite number.
  std::vector<double> samples = {}; ///< Those from which `cost` comes; a few dozen at most.
  double buildSeconds = 0, checkSeconds = 0, measureSeconds = 0;
  std::string technique = {}; ///< Which proposed it; "start" for the points from which the search starts.
  double elapsedSeconds = 0;  ///< Spent on its subject when it ended, earlier runs of the tuner included.
  std::int64_t unixTime = 0;  ///< When it ended.
};

/// A nest at one size on one device, or a file with ATF's directives.
struct Identity {
  std::string key;      ///< Trials with the same key can be compared, so a later run takes them up from the log.
  std::string name;     ///< Any bytes, like the next three, which may be empty.
  std::string location; ///< "gemm.c:12"
  std::string sizes;    ///< "i=16 j=1000 k=2048"
  std::string device;   ///< "cpu (AMD EPYC 7B13)"
  bool costIsSeconds = true;
};

struct Summary {
  Identity identity;
  std::int64_t calls = 0;                 ///< In the program's run; zero for a file with directives.
  double share = 0;                       ///< Of the time that the program spends in nests; zero if unknown.
  double spaceSize = 0;                   ///< Zero if unknown.
  std::vector<Trial> trials = {};         ///< In the order in which they ended. None if the subject was left alone.
  std::size_t resumedTrials = 0;          ///< The first so many come from the log.
  std::optional<double> defaultCost = {}; ///< None if there is no default, or it was not measured.
  std::optional<codegen::Configuration> winner = {}; ///< None where the default stays.
  double winnerCost = 0;   ///< From the alternating runs, like `defaultCost` once there were any.
  bool isDecided = false;  ///< The search has run, and its result stands: the winner, or else the default.
  std::string remark = {}; ///< Why there is no winner, in a few words.
};

} // namespace mdh::tuner

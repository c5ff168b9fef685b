// The command line of mdh-tune.
#pragma once

#include "codegen/tuner/atf/subject.h"

namespace mdh::tuner {

struct Options {
  bool wantsHelp = false, wantsVersion = false, isQuiet = false;
  std::filesystem::path output, log, report, t4;

  std::optional<double> seconds;
  std::optional<std::size_t> trials, patience; ///< For each subject, in this run.
  std::optional<std::string> technique;
  std::uint64_t seed = 1;
  bool startsPlain = false;
  std::vector<std::string> only;             ///< Patterns of the parameters that may vary; empty for all.
  std::optional<double> secondsPerCandidate; ///< For each of its steps.

  /// At most one of these two is given. With neither, a log is only exported.
  std::vector<std::string> program;
  AtfOptions atf;

  std::vector<std::string> objective; ///< With a program: the command that prints the cost.
  std::string compiler;
  std::optional<std::size_t> jobs;

  /// A minute, unless another limit is given.
  double timeLimit() const;
};

/// Throws a std::runtime_error that names the cause and the cure.
Options parseOptions(std::vector<std::string> arguments);
std::string_view helpText();

} // namespace mdh::tuner

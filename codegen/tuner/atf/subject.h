// Tunes a hand-written source file that carries ATF's directives, with the user's commands to compile and run it.
#pragma once

#include "codegen/tuner/subject.h"

#include <filesystem>

namespace mdh::tuner {

struct AtfOptions {
  std::filesystem::path source = {};
  std::optional<std::vector<std::string>> compile = {}, run = {}; ///< They override the file's.
  std::map<std::string, std::string> defines = {};                ///< Constants, which override the file's.
  /// If not empty, a file that the run writes. It must equal the default's, or else the first good candidate's.
  std::filesystem::path result = {};
  bool costIsPrinted = false;
  double mostSeconds = 60;            ///< For one command.
  std::filesystem::path scratch = {}; ///< A folder that outlives the subject.
};

struct AtfJob {
  std::unique_ptr<Subject> subject;
  // What the file asks for.
  std::optional<std::string> technique = {}; ///< exhaustive, random, annealing, pattern or bandit
  std::optional<double> seconds = {};
  std::optional<std::size_t> trials = {}, patience = {};
};

/// Measures the default, if there is one. Bad input is a std::runtime_error: "file:line:column: cause; cure".
AtfJob openAtfSource(const AtfOptions& options);

} // namespace mdh::tuner

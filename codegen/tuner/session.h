// Tunes one subject: the search, the log, the progress line, and the contest at the end.
#pragma once

#include "codegen/tuner/options.h"
#include "codegen/tuner/report/log.h"
#include "codegen/tuner/report/progress.h"
#include "codegen/tuner/subject.h"

namespace mdh::tuner {

struct Session {
  const Options& options;
  Log& log;
  Progress& progress;
  std::size_t position = 1, count = 1; ///< Of the subject that is being tuned.
  double end = 0;                      ///< Of the whole run, on the clock of `now`.

  /// Fills in what the search and the contest find out. `deadline` is for both.
  void tune(Subject& subject, double deadline, const std::optional<Configuration>& incumbent, Summary& summary);
};

} // namespace mdh::tuner

// What a person sees while the tuner works.
#pragma once

#include "codegen/tuner/trial.h"

namespace mdh::tuner {

/// On a terminal, one line that is rewritten in place. Elsewhere a plain line when the subject changes, when the best
/// cost has fallen by 5%, or after `secondsBetweenLines`. Output that cannot be written is dropped.
class Progress {
public:
  /// `isQuiet` silences `update`, but not `say`.
  explicit Progress(int descriptor, bool isQuiet, double secondsBetweenLines = 10);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// `position` counts from one. `secondsLeft` is not shown if it is negative or infinite.
  void update(const Summary& current, std::size_t position, std::size_t count, double secondsLeft);
  /// A line that lasts. Control characters in it are spelled out.
  void say(std::string_view line);
  /// Removes the rewritten line, to make way for other output.
  void clear();

private:
  /// Of one subject, kept so that an update looks only at the new trials.
  struct Tally {
    std::string key;
    std::size_t trials = 0, failures = 0;
    std::optional<double> best = {};
    std::optional<double> lastLineTime = {}, lastLineBest = {};
  };

  void takeIn(const Summary& current);
  std::string figuresOf(const Summary& current, double secondsLeft) const;
  bool isPlainLineDue() const;

  int descriptor_;
  bool isQuiet_, isTerminal_;
  double secondsBetweenLines_;
  Tally tally_;
  std::string shown_; ///< The rewritten line, while it is on the terminal.
};

} // namespace mdh::tuner

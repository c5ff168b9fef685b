// The last limit on effort. Integer programming takes exponential time at worst, no measure of a nest's size predicts
// when, and the solver cannot be interrupted. So a second thread watches the clock, and ends the compiler if it must.
#pragma once

#include <chrono>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace mdh::frontend {

/// Counts the processor time of the thread that creates it, so a busy machine makes no difference.
class Watchdog {
public:
  /// `outputs` are the files that a failed compilation must not leave.
  Watchdog(std::chrono::seconds limit, std::vector<std::string> outputs);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// Gives the next task the whole limit. If it runs out, the process prints `lastWords` and fails.
  void start(std::string lastWords);
  /// Adds to what is printed before the last words of any task.
  void remember(const std::string& text);

private:
  std::chrono::nanoseconds now() const;
  void watch();
  [[noreturn]] void endProcess() const;

  std::chrono::seconds limit_;
  std::vector<std::string> outputs_;
  clockid_t clock_ = CLOCK_PROCESS_CPUTIME_ID;
  std::mutex mutex_;
  std::condition_variable finishing_;
  bool isFinished_ = false;
  std::chrono::nanoseconds deadline_ = std::chrono::nanoseconds::max();
  std::string remembered_, lastWords_;
  std::thread thread_;
};

} // namespace mdh::frontend

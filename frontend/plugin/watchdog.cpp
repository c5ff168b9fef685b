#include "frontend/plugin/watchdog.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include <pthread.h>

namespace mdh::frontend {

Watchdog::Watchdog(std::chrono::seconds limit, std::vector<std::string> outputs)
    : limit_(limit), outputs_(std::move(outputs)) {
  pthread_getcpuclockid(pthread_self(), &clock_);
  try {
    thread_ = std::thread([this] { watch(); });
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): a process that may have no threads can compile.
  }
}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    isFinished_ = true;
  }
  finishing_.notify_one();
  if (thread_.joinable())
    thread_.join();
}

void Watchdog::start(std::string lastWords) {
  const std::lock_guard lock(mutex_);
  lastWords_ = std::move(lastWords);
  deadline_ = now() + limit_;
}

void Watchdog::remember(const std::string& text) {
  const std::lock_guard lock(mutex_);
  remembered_ += text;
}

std::chrono::nanoseconds Watchdog::now() const {
  timespec time{};
  clock_gettime(clock_, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void Watchdog::watch() {
  std::unique_lock lock(mutex_);
  while (!finishing_.wait_for(lock, std::chrono::milliseconds(100), [this] { return isFinished_; }))
    if (now() > deadline_)
      endProcess();
}

void Watchdog::endProcess() const {
  llvm::errs() << remembered_ << lastWords_;
  llvm::errs().flush();
  llvm::sys::RunInterruptHandlers(); // Removes Clang's temporary files.
  for (const std::string& output : outputs_)
    if (output != "-" && llvm::sys::fs::is_regular_file(output))
      std::ignore = llvm::sys::fs::remove(output);
  std::_Exit(EXIT_FAILURE); // No destructor may run under the watched thread.
}

} // namespace mdh::frontend

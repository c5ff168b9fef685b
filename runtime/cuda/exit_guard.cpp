#include "runtime/cuda/exit_guard.h"

#include <cstdlib>
#include <unistd.h>

namespace mdh::runtime {
namespace {

/// The wait is bounded, since a signal handler may exit on the very thread that holds a guard.
constexpr double longestWaitSeconds = 5;

std::atomic<bool> exiting{false};
std::atomic<int> guards{0};
std::atomic<unsigned> watchedFork{0};
thread_local bool isExitingThread = false;

void awaitGuards() {
  isExitingThread = true;
  if (exiting.exchange(true) || watchedFork.load() != forkCount()) // A child has none of the guards' threads.
    return;
  for (const int64_t start = nowInNanoseconds(); guards.load() != 0 && secondsSince(start) < longestWaitSeconds;)
    usleep(1000);
}

} // namespace

ExitGuard::ExitGuard() {
  guards.fetch_add(1);
  if (exiting.load() && !isExitingThread) {
    guards.fetch_sub(1);
    refuseIfExiting();
  }
}

ExitGuard::~ExitGuard() { guards.fetch_sub(1); }

void ExitGuard::watch() {
  watchedFork.store(forkCount());
  std::atexit(awaitGuards);
}

void ExitGuard::refuseIfExiting() {
  if (exiting.load())
    throw DriverGone("the process is exiting");
}

} // namespace mdh::runtime

#include "runtime/exit_guard.h"

#include <cstdlib>
#include <unistd.h>

namespace mdh::runtime {
namespace {

/// The wait is bounded, since a signal handler may exit on the very thread that holds a guard.
constexpr double longestWaitSeconds = 5;

std::atomic<bool> hasExitBegun{false};
std::atomic<int> guards{0};
std::atomic<unsigned> watchedFork{0};
thread_local bool isExitingThread = false;
thread_local std::atomic<int> ownGuards{0};

void awaitGuards() {
  isExitingThread = true;
  if (hasExitBegun.exchange(true) || watchedFork.load() != forkCount()) // A child has none of the guards' threads.
    return;
  for (const int64_t start = nowInNanoseconds();
       guards.load() != ownGuards && secondsSince(start) < longestWaitSeconds;)
    usleep(1000);
}

} // namespace

ExitGuard::ExitGuard() : makersGuards_(ownGuards) {
  guards.fetch_add(1);
  if (isAwaited() && ownGuards == 0) {
    guards.fetch_sub(1);
    refuseIfExiting();
  }
  ++ownGuards;
}

ExitGuard::~ExitGuard() {
  --makersGuards_;
  guards.fetch_sub(1);
}

bool ExitGuard::isAwaited() { return hasExitBegun.load() && !isExitingThread; }

void ExitGuard::watch() {
  watchedFork.store(forkCount());
  std::atexit(awaitGuards);
}

void ExitGuard::refuseIfExiting() {
  if (hasExitBegun.load())
    throw DriverGone("the process is exiting");
}

} // namespace mdh::runtime

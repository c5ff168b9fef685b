// A driver does not survive an exit while it loads or compiles, and a fork then leaves its locks held in the child. The
// program does not know of our thread, so both wait for it. The waits are bounded, since the task may in turn wait for
// a lock of the waiting thread, such as the dynamic loader's.
#include "runtime/background.h"

#include "runtime/threads.h"

#include <cstdlib>
#include <unistd.h>
#include <utility>

namespace mdh::runtime {
namespace {

constexpr double exitWaitSeconds = 30, forkWaitSeconds = 5;

std::atomic<unsigned> runningIn{0}; ///< One more than the fork count of the process whose task runs; zero for none.
std::atomic<bool> exiting{false};
thread_local bool isBackground = false;

void finishBeforeExit() {
  if (!exiting.exchange(true) && !isBackground)
    awaitBackground(exitWaitSeconds);
}

void finishBeforeFork() {
  if (!isBackground) // A driver may start its linker.
    awaitBackground(forkWaitSeconds);
}

/// An exit handler comes too late: those that a driver adds during the task run before it. But the exiting thread's
/// thread_local objects are destroyed before any handler runs, and that thread is nearly always the first.
[[gnu::constructor]] void watchFirstThread() {
  struct Watch : Pinned {
    ~Watch() { finishBeforeExit(); }
  };
  if (gettid() == getpid()) {
    static thread_local const Watch watch;
  }
}

void runTask(Task& task) {
  isBackground = true;
  settleThread("mdh-background");
  (*std::unique_ptr<Task>(&task))();
  std::atexit(finishBeforeExit); // For an exit from another thread during the next task.
  runningIn.store(0);
}

} // namespace

bool startInBackground(Task task) {
  auto owned = std::make_unique<Task>(std::move(task));
  if (unsigned none = 0; !runningIn.compare_exchange_strong(none, forkCount() + 1))
    return false;
  static bool isWatching = false;
  if (!std::exchange(isWatching, true)) {
    std::atexit(finishBeforeExit);
    pthread_atfork(finishBeforeFork, nullptr, nullptr);
  }
  pthread_t thread{};
  if (exiting.load() || !startThread<runTask>(thread, *owned)) {
    runningIn.store(0);
    return false;
  }
  [[maybe_unused]] const Task* nowTheThreads = owned.release();
  pthread_detach(thread);
  return true;
}

bool awaitBackground(double seconds) {
  if (runningIn.load() == 0)
    return true;
  const CancellationDeferred deferred;
  // A child has not inherited its parent's thread, whose task then never ends.
  for (const int64_t start = nowInNanoseconds(); runningIn.load() == forkCount() + 1 && secondsSince(start) < seconds;)
    usleep(1000);
  return runningIn.load() == 0;
}

bool isExiting() { return exiting.load(); }

} // namespace mdh::runtime

#pragma once

#include "mdh/abi.h"
#include "runtime/cpu/memory.h"

#include <atomic>
#include <pthread.h>
#include <vector>

namespace mdh::runtime {

/// One launch on the CPU.
struct Job {
  mdh_cpu_kernel* kernel = nullptr;
  const mdh_value* values = nullptr;
  void* const* buffers = nullptr;
  uint32_t groups = 0;
  size_t localBytes = 0;
  uint32_t firstGroup = 0; ///< The number that the kernel sees for the first.

  void run(uint32_t begin, uint32_t end, void* local) const {
    for (uint32_t group = begin; group < end; ++group)
      kernel(values, buffers, firstGroup + group, local);
  }
};

/// Runs the groups of a job on the calling thread and on workers, which start when a job first needs them.
class ThreadPool : Pinned {
public:
  /// `threads` counts the caller. Threads spin only briefly if they outnumber the `processors`.
  ThreadPool(unsigned threads, unsigned processors);
  /// No job may be running.
  ~ThreadPool();

  /// Returns once every group has run. `local` is the caller's local memory. Any number of threads may call this at
  /// once; the workers serve one of them at a time.
  void run(const Job& job, void* local);

private:
  /// A thread's place in the pool. Seat 0 is the caller's.
  struct alignas(128) Seat {
    std::atomic<uint64_t> share{0}; ///< The groups that no one has claimed: the end in the high half, the begin below.
    /// Not the share itself: a worker that is late from the last job may take that, and leave its own to this one.
    std::atomic<bool> invited{false};
    std::atomic<uint32_t> asleep{0};
    Block local;
    ThreadPool* pool = nullptr;
    pthread_t thread{};
  };

  unsigned prepareSeats(unsigned wanted, size_t localBytes);
  bool startWorker(Seat& seat);
  void runWithWorkers(const Job& job, uint32_t first, void* local);
  void work(unsigned seat);
  void drain(unsigned seat, unsigned victim);
  void serve(Seat& seat);
  bool awaitShare(Seat& seat);
  void awaitWorkers();

  std::vector<Seat> seats_;
  int64_t spinNanoseconds_;
  std::atomic<bool> stopping_{false};

  // These belong to the caller that has set `taken_`.
  alignas(128) std::atomic<bool> taken_{false};
  unsigned started_ = 1;
  void* callersLocal_ = nullptr;

  // A thread may read `job_`, and its seat's local memory, only while it holds groups that `unfinished_` still counts.
  alignas(128) Job job_;
  std::atomic<unsigned> participants_{0};
  std::atomic<uint32_t> unfinished_{0};
  std::atomic<bool> callerAsleep_{false};
};

} // namespace mdh::runtime

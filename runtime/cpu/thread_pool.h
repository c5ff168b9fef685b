#pragma once

#include "mdh/abi.h"
#include "runtime/cpu/memory.h"

#include <atomic>
#include <limits>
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
  uint32_t firstGroup = 0;                          ///< The number that the kernel sees for the first.
  double work = std::numeric_limits<double>::max(); ///< An estimate of the whole call's scalar operations.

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
  /// Intel's processors fetch lines in pairs.
  static constexpr size_t apart = 128;

  /// A thread's part of a job. This is the only line of the pool that crosses to a worker's core and back.
  struct alignas(apart) Share {
    std::atomic<uint64_t> unclaimed{0}; ///< Groups: the end in the high half, the begin below.
    std::atomic<uint32_t> unfinished{0};
    /// The job's participants, until the worker has seen them. Not `unclaimed` itself: a worker that is late from the
    /// last job may take that, and leave its own to this one.
    std::atomic<uint32_t> invitation{0};
    std::atomic<int> callersProcessor{-1};
    // A thread may read these, and its own local memory, only while it holds groups that `unfinished` still counts.
    mdh_cpu_kernel* kernel = nullptr;
    const mdh_value* values = nullptr;
    void* const* buffers = nullptr;
  };

  /// A thread's place in the pool. Seat 0 is the caller's.
  struct Seat {
    Share share;
    std::atomic<uint32_t> asleep{1}; ///< Also until the worker has started.
    Block local;
    ThreadPool* pool = nullptr;
    pthread_t thread{};
  };

  unsigned freeSeats(const Job& job);
  void noteCrowd(unsigned threads, int64_t now);
  bool isTooSoonToWake(bool jobBegins);
  unsigned prepareSeats(unsigned wanted, size_t localBytes);
  void runWithWorkers(const Job& job, uint32_t first, unsigned wanted, void* local);
  void deal(const Job& job, uint32_t first, unsigned participants);
  void drain(Share& share, bool fromFront, const auto& localMemory);
  void awaitWorkers(unsigned participants, int64_t start);
  void serve(Seat& seat);
  unsigned awaitInvitation(Seat& seat, int64_t& lastIdle);

  std::vector<Seat> seats_;
  bool spins_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> callerAsleep_{false};

  // Workers never touch what follows.
  alignas(apart) std::atomic<unsigned> callers_{0};
  std::atomic<unsigned> crowd_{0}; ///< Other threads that have lately competed for the processors.
  std::atomic<int64_t> crowdedUntil_{0};
  std::atomic<int64_t> firstUnaided_{0}, lastUnaided_{0}; ///< Times in a run of brief jobs that let the workers sleep.
  // These belong to the caller that has set `taken_`.
  std::atomic<bool> taken_{false};
  unsigned started_ = 1;
  size_t reservedBytes_ = 0; ///< By every worker.
};

} // namespace mdh::runtime

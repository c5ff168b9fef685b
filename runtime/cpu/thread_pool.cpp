// The caller deals the groups out in contiguous shares, so a thread meets the same data from call to call. Each thread
// claims from the front of its own share, then from the back of the others'. The job ends when its groups have run, not
// when every worker has reported, so a worker that is asleep or has lost its core delays no one: its share is taken.
#include "runtime/cpu/thread_pool.h"

#include "runtime/floating_point.h"

#include <algorithm>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mdh::runtime {
namespace {

// Long enough to bridge the host code between two nests; a wake-up costs about 20 microseconds.
constexpr int64_t usualSpinNanoseconds = 200'000;

struct Range {
  uint32_t begin, end;

  static Range unpack(uint64_t bits) {
    return {.begin = static_cast<uint32_t>(bits), .end = static_cast<uint32_t>(bits >> 32)};
  }
  [[nodiscard]] uint64_t pack() const { return uint64_t{end} << 32 | begin; }
  [[nodiscard]] uint32_t size() const { return end - begin; }
};

/// Takes a sixteenth of what is left: few claims where groups are many, and single groups near the end.
Range claim(std::atomic<uint64_t>& share, bool fromFront) {
  uint64_t bits = share.load(std::memory_order_relaxed);
  for (;;) {
    const Range left = Range::unpack(bits);
    if (left.size() == 0)
      return left;
    const uint32_t count = std::max(1U, left.size() / 16);
    const uint32_t cut = fromFront ? left.begin + count : left.end - count;
    const Range front{.begin = left.begin, .end = cut};
    const Range back{.begin = cut, .end = left.end};
    if (share.compare_exchange_weak(bits, (fromFront ? back : front).pack(), std::memory_order_acquire,
                                    std::memory_order_relaxed))
      return fromFront ? front : back;
  }
}

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/// Returns whether the condition came true in time. A short wait reads no clock.
template <class Condition> bool spinUntil(int64_t nanoseconds, Condition condition) {
  for (int64_t deadline = 0;;) {
    for (int i = 0; i < 128; ++i) {
      if (condition())
        return true;
      relax();
    }
    const int64_t now = nowInNanoseconds();
    if (deadline == 0)
      deadline = now + nanoseconds;
    if (now >= deadline)
      return false;
  }
}

/// May return early.
void sleepWhileEqual(std::atomic<uint32_t>& word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void wakeSleeper(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0); }

void rouse(std::atomic<uint32_t>& asleep) {
  if (asleep.load() != 0 && asleep.exchange(0) != 0)
    wakeSleeper(asleep);
}

/// A worker would otherwise inherit the mask of whichever thread started it, which may be bound to one core.
void adoptProcessAffinity() {
  std::array<cpu_set_t, 8> mask{};
  if (sched_getaffinity(getpid(), sizeof mask, mask.data()) == 0)
    sched_setaffinity(0, sizeof mask, mask.data());
}

} // namespace

ThreadPool::ThreadPool(unsigned threads, unsigned processors)
    : seats_(threads), spinNanoseconds_(threads <= processors ? usualSpinNanoseconds : 0) {}

ThreadPool::~ThreadPool() {
  stopping_.store(true);
  for (unsigned i = 1; i < started_; ++i) {
    rouse(seats_[i].asleep);
    pthread_join(seats_[i].thread, nullptr);
  }
}

void ThreadPool::run(const Job& job, void* local) {
  // While the workers serve another caller, this one goes ahead alone and asks again after each group.
  for (uint32_t next = 0; next < job.groups; ++next) {
    if (job.groups - next > 1 && !taken_.load(std::memory_order_relaxed) &&
        !taken_.exchange(true, std::memory_order_acquire)) {
      runWithWorkers(job, next, local);
      taken_.store(false, std::memory_order_release);
      return;
    }
    job.run(next, next + 1, local);
  }
}

/// Returns how many seats are ready. Where threads or memory run out, fewer threads do the work.
unsigned ThreadPool::prepareSeats(unsigned wanted, size_t localBytes) {
  while (started_ < wanted && startWorker(seats_[started_]))
    ++started_;
  // Every worker needs the memory, not only the wanted ones: one that is late from the last job may claim from this.
  for (unsigned i = 1; i < started_; ++i)
    if (!seats_[i].local.reserve(std::max(localBytes, kernelAlignment)))
      return 1;
  return std::min(wanted, started_);
}

bool ThreadPool::startWorker(Seat& seat) {
  const SignalsBlocked blocked;
  seat.pool = this;
  const auto start = [](void* argument) -> void* {
    Seat& own = *static_cast<Seat*>(argument);
    own.pool->serve(own);
    return nullptr;
  };
  return pthread_create(&seat.thread, nullptr, start, &seat) == 0;
}

void ThreadPool::runWithWorkers(const Job& job, uint32_t first, void* local) {
  const uint32_t count = job.groups - first;
  const unsigned participants = prepareSeats(std::min(count, static_cast<uint32_t>(seats_.size())), job.localBytes);
  if (participants == 1) {
    job.run(first, job.groups, local);
    return;
  }
  job_ = job;
  callersLocal_ = local;
  participants_.store(participants, std::memory_order_relaxed);
  unfinished_.store(count, std::memory_order_relaxed);
  const auto boundary = [&](uint64_t seat) { return first + static_cast<uint32_t>(seat * count / participants); };
  for (unsigned i = 0; i < participants; ++i)
    seats_[i].share.store(Range{.begin = boundary(i), .end = boundary(i + 1)}.pack());
  for (unsigned i = 1; i < participants; ++i) {
    seats_[i].invited.store(true);
    rouse(seats_[i].asleep);
  }
  work(0);
  awaitWorkers();
}

void ThreadPool::work(unsigned seat) {
  drain(seat, seat);
  const unsigned participants = participants_.load(std::memory_order_relaxed);
  for (unsigned i = 1; i < participants && unfinished_.load(std::memory_order_relaxed) != 0; ++i)
    drain(seat, (seat + i) % participants);
}

void ThreadPool::drain(unsigned seat, unsigned victim) {
  uint32_t done = 0;
  for (;;) {
    const Range range = claim(seats_[victim].share, seat == victim);
    if (range.size() == 0)
      break;
    const Job job = job_;
    job.run(range.begin, range.end, seat == 0 ? callersLocal_ : seats_[seat].local.data());
    done += range.size();
  }
  if (done != 0 && unfinished_.fetch_sub(done) == done && callerAsleep_.load())
    wakeSleeper(unfinished_);
}

void ThreadPool::awaitWorkers() {
  if (spinUntil(spinNanoseconds_, [&] { return unfinished_.load(std::memory_order_acquire) == 0; }))
    return;
  callerAsleep_.store(true);
  while (const uint32_t left = unfinished_.load())
    sleepWhileEqual(unfinished_, left);
  callerAsleep_.store(false);
}

void ThreadPool::serve(Seat& seat) {
  const DefaultFloatingPoint modes;
  pthread_setname_np(pthread_self(), "mdh-worker");
  adoptProcessAffinity();
  while (awaitShare(seat))
    work(static_cast<unsigned>(&seat - seats_.data()));
}

/// Returns false when the pool stops.
bool ThreadPool::awaitShare(Seat& seat) {
  const auto called = [&] { return seat.invited.load() || stopping_.load(); };
  while (!spinUntil(spinNanoseconds_, called)) {
    seat.asleep.store(1);
    if (!called())
      sleepWhileEqual(seat.asleep, 1);
    seat.asleep.store(0);
  }
  seat.invited.store(false);
  return !stopping_.load();
}

} // namespace mdh::runtime

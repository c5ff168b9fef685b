// The caller deals the groups out in contiguous shares, so a thread meets the same data from call to call. Each thread
// claims from the front of its own share, then from the back of the others'. The job ends when its groups have run, not
// when every worker has reported, so a worker that is asleep or has lost its core delays no one: its share is taken.
#include "runtime/cpu/thread_pool.h"

#include "runtime/floating_point.h"
#include "runtime/threads.h"

#include <algorithm>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mdh::runtime {
namespace {

// Long enough to bridge the host code between two nests. A worker that was busy for longer spins as long again.
constexpr int64_t usualSpinNanoseconds = 200'000, longestSpinNanoseconds = 2'000'000;
/// What it costs the caller to wake a worker, which then takes still longer to start.
constexpr int64_t wakeNanoseconds = 20'000;
/// A wait this long shows that a worker has lost its processor. Such a finding holds for about two time slices.
constexpr int64_t stallNanoseconds = 1'000'000, crowdNanoseconds = 8'000'000;
/// Estimates below these stand for microseconds, and for less than a time slice.
constexpr double briefWork = 1e6, shortWork = 3e7;

struct Range {
  uint32_t begin, end;

  static Range unpack(uint64_t bits) {
    return {.begin = static_cast<uint32_t>(bits), .end = static_cast<uint32_t>(bits >> 32)};
  }
  [[nodiscard]] uint64_t pack() const { return uint64_t{end} << 32 | begin; }
  [[nodiscard]] uint32_t size() const { return end - begin; }
};

/// A sixteenth: few claims where groups are many, and single groups near the end.
uint32_t portionOf(uint32_t groups) { return std::max(1U, groups / 16); }

Range claim(std::atomic<uint64_t>& share, bool fromFront) {
  uint64_t bits = share.load(std::memory_order_relaxed);
  for (;;) {
    const Range left = Range::unpack(bits);
    if (left.size() == 0)
      return left;
    const uint32_t count = portionOf(left.size());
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

/// Returns whether the condition came true within a few microseconds.
bool spinBriefly(const auto& condition, int rounds = 128) {
  for (int i = 0; i < rounds; ++i) {
    if (condition())
      return true;
    relax();
  }
  return false;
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

} // namespace

ThreadPool::ThreadPool(unsigned threads, unsigned processors) : seats_(threads), spins_(threads <= processors) {}

ThreadPool::~ThreadPool() {
  stopping_.store(true);
  for (unsigned i = 1; i < started_; ++i) {
    rouse(seats_[i].asleep);
    pthread_join(seats_[i].thread, nullptr);
  }
}

void ThreadPool::run(const Job& job, void* local) {
  callers_.fetch_add(1, std::memory_order_relaxed);
  // A caller that gets no workers goes ahead alone, and asks again after each portion.
  for (uint32_t next = 0; next < job.groups;) {
    const unsigned wanted = std::min(job.groups - next, freeSeats(job));
    if (wanted > 1 && !(job.work < briefWork && isTooSoonToWake(next == 0)) &&
        !taken_.load(std::memory_order_relaxed) && !taken_.exchange(true, std::memory_order_acquire)) {
      runWithWorkers(job, next, wanted, local);
      taken_.store(false, std::memory_order_release);
      break;
    }
    const uint32_t end = next + portionOf(job.groups - next);
    job.run(std::exchange(next, end), end, local);
  }
  callers_.fetch_sub(1, std::memory_order_relaxed);
}

/// A worker without a processor of its own only delays a short job. Other callers are seldom inside the pool at the
/// very same moment, so a crowd is remembered for a while.
unsigned ThreadPool::freeSeats(const Job& job) {
  unsigned others = callers_.load(std::memory_order_relaxed) - 1;
  if (const unsigned crowd = crowd_.load(std::memory_order_relaxed); others != 0 || crowd != 0) [[unlikely]] {
    const int64_t now = nowInNanoseconds();
    const int64_t until = crowdedUntil_.load(std::memory_order_relaxed);
    if (others > crowd || now > until || (others == crowd && until - now < crowdNanoseconds / 2))
      noteCrowd(others, now);
    else if (job.work < shortWork)
      others = crowd;
  }
  const auto seats = static_cast<unsigned>(seats_.size());
  return seats - std::min(others, seats - 1);
}

void ThreadPool::noteCrowd(unsigned threads, int64_t now) {
  crowdedUntil_.store(now + crowdNanoseconds, std::memory_order_relaxed);
  crowd_.store(threads, std::memory_order_relaxed);
}

/// Sleeping workers are left alone until brief jobs have kept coming for as long as it takes to wake them.
bool ThreadPool::isTooSoonToWake(bool jobBegins) {
  if (seats_[1].asleep.load(std::memory_order_relaxed) == 0)
    return false;
  const int64_t now = nowInNanoseconds();
  if (now - lastUnaided_.exchange(now, std::memory_order_relaxed) > usualSpinNanoseconds && jobBegins)
    firstUnaided_.store(now, std::memory_order_relaxed);
  return now <= firstUnaided_.load(std::memory_order_relaxed) + wakeNanoseconds;
}

/// Returns how many seats are ready. Where threads or memory run out, fewer threads do the work.
unsigned ThreadPool::prepareSeats(unsigned wanted, size_t localBytes) {
  for (; started_ < wanted; ++started_) {
    Seat& seat = seats_[started_];
    seat.pool = this;
    if (!startThread<[](Seat& own) { own.pool->serve(own); }>(seat.thread, seat))
      break;
    reservedBytes_ = 0;
  }
  // Every worker needs the memory, not only the wanted ones: one that is late from the last job may claim from this.
  if (const size_t bytes = std::max(localBytes, kernelAlignment); bytes > reservedBytes_) {
    reservedBytes_ = 0;
    for (unsigned i = 1; i < started_; ++i)
      if (!seats_[i].local.reserve(bytes))
        return 1;
    reservedBytes_ = bytes;
  }
  return std::min(wanted, started_);
}

/// `localMemory` may be asked only once groups are claimed.
void ThreadPool::drain(Share& share, bool fromFront, const auto& localMemory) {
  uint32_t done = 0;
  for (;;) {
    const Range range = claim(share.unclaimed, fromFront);
    if (range.size() == 0)
      break;
    Job{.kernel = share.kernel, .values = share.values, .buffers = share.buffers}.run(range.begin, range.end,
                                                                                      localMemory());
    done += range.size();
  }
  if (done != 0 && share.unfinished.fetch_sub(done) == done && callerAsleep_.load())
    wakeSleeper(share.unfinished);
}

void ThreadPool::runWithWorkers(const Job& job, uint32_t first, unsigned wanted, void* local) {
  const unsigned participants = prepareSeats(wanted, job.localBytes);
  if (participants == 1) {
    job.run(first, job.groups, local);
    return;
  }
  deal(job, first, participants);
  const int64_t start = nowInNanoseconds(); // This costs nothing: the workers start later still.
  for (unsigned i = 0; i < participants; ++i)
    drain(seats_[i].share, i == 0, [&] { return local; });
  awaitWorkers(participants, start);
}

void ThreadPool::deal(const Job& job, uint32_t first, unsigned participants) {
  const uint32_t least = (job.groups - first) / participants;
  const uint32_t larger = (job.groups - first) % participants;
  const int processor = sched_getcpu();
  Range range{.begin = 0, .end = job.firstGroup + first};
  for (unsigned i = 0; i < participants; ++i) {
    range = {.begin = range.end, .end = range.end + least + (i < larger ? 1 : 0)};
    Share& share = seats_[i].share;
    share.kernel = job.kernel;
    share.values = job.values;
    share.buffers = job.buffers;
    share.callersProcessor.store(processor, std::memory_order_relaxed);
    share.unfinished.store(range.size(), std::memory_order_relaxed);
    share.unclaimed.store(range.pack(), std::memory_order_release);
  }
  // Only the last store waits for the lines, so they all travel at once.
  for (unsigned i = participants - 1; i > 1; --i)
    seats_[i].share.invitation.store(participants, std::memory_order_release);
  seats_[1].share.invitation.store(participants);
  for (unsigned i = 1; i < participants; ++i)
    rouse(seats_[i].asleep);
}

void ThreadPool::awaitWorkers(unsigned participants, int64_t start) {
  unsigned seat = 0;
  const auto finished = [&] {
    while (seat < participants && seats_[seat].share.unfinished.load() == 0)
      ++seat;
    return seat == participants;
  };
  if (spinBriefly(finished))
    return;
  const int64_t idleSince = nowInNanoseconds();
  while (spins_ && nowInNanoseconds() - idleSince < usualSpinNanoseconds)
    if (spinBriefly(finished))
      return;

  callerAsleep_.store(true);
  while (!finished())
    if (const uint32_t left = seats_[seat].share.unfinished.load())
      sleepWhileEqual(seats_[seat].share.unfinished, left);
  callerAsleep_.store(false);
  if (const int64_t now = nowInNanoseconds(); now - idleSince > std::max(stallNanoseconds, 4 * (idleSince - start)))
    noteCrowd(static_cast<unsigned>(seats_.size()) - participants + 1, now);
}

void ThreadPool::serve(Seat& seat) {
  const DefaultFloatingPoint modes;
  settleThread("mdh-worker");
  seat.asleep.store(0);
  const auto own = static_cast<unsigned>(&seat - seats_.data());
  const auto local = [&] { return seat.local.data(); };
  int64_t lastIdle = nowInNanoseconds();
  while (const unsigned participants = awaitInvitation(seat, lastIdle)) {
    drain(seat.share, true, local);
    // Most often the others are done too, and a look at their lines would only slow the next job's start.
    if (spinBriefly([&] { return seat.share.invitation.load(std::memory_order_relaxed) != 0; }, 32))
      continue;
    for (unsigned i = 1; i < participants; ++i)
      drain(seats_[(own + i) % participants].share, false, local);
  }
}

/// Returns the job's participants, or zero when the pool stops. `lastIdle` is when the worker last had to wait.
unsigned ThreadPool::awaitInvitation(Seat& seat, int64_t& lastIdle) {
  Share& share = seat.share;
  const auto called = [&] { return share.invitation.load() != 0 || stopping_.load(); };
  // The system often wakes a thread on its waker's processor, where the two could only take turns.
  const auto hasOwnProcessor = [&] {
    const int callers = share.callersProcessor.load(std::memory_order_relaxed);
    return spins_ && (callers < 0 || sched_getcpu() != callers || leaveProcessor(callers));
  };
  for (int64_t deadline = 0; !spinBriefly(called);) {
    const int64_t now = nowInNanoseconds();
    if (deadline == 0)
      deadline = now + std::clamp(now - lastIdle, usualSpinNanoseconds, longestSpinNanoseconds);
    lastIdle = now;
    if (now < deadline && hasOwnProcessor())
      continue;
    seat.asleep.store(1);
    if (!called())
      sleepWhileEqual(seat.asleep, 1);
    seat.asleep.store(0);
    lastIdle = nowInNanoseconds();
    deadline = 0;
  }
  hasOwnProcessor();
  return stopping_.load() ? 0 : share.invitation.exchange(0);
}

} // namespace mdh::runtime

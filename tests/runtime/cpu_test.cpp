#include "runtime/cpu/machine.h"
#include "runtime/threads.h"
#include "tests/runtime/fixture.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <filesystem>
#include <thread>

namespace mdh::runtime {
namespace {

using Cpu = TestWithFolder;
using Group = std::function<void(long long group, void* local)>;

void runGroups(ThreadPool& pool, uint32_t groups, size_t localBytes, Group group, double work = Job().work) {
  const mdh_value value{.pointer = &group};
  const auto kernel = [](const mdh_value* values, void* const*, long long index, void* local) {
    (*static_cast<Group*>(values->pointer))(index, local);
  };
  const CallMemory memory(localBytes);
  pool.run({.kernel = kernel, .values = &value, .groups = groups, .localBytes = localBytes, .work = work},
           memory.data());
}

/// Plain ints, so that the thread sanitizer checks the pool's ordering.
bool runsEachGroupOnce(ThreadPool& pool, uint32_t groups, size_t localBytes) {
  std::vector<int> runs(groups);
  runGroups(pool, groups, localBytes, [&](long long group, void* local) {
    std::memset(local, 1, localBytes);
    runs[group] += reinterpret_cast<uintptr_t>(local) % 64 == 0 ? 1 : 2;
  });
  return std::ranges::count(runs, 1) == groups;
}

/// Each of the groups waits for the others, so each runs on its own thread.
void onEveryThread(ThreadPool& pool, unsigned threads, const std::function<void()>& action) {
  std::atomic<unsigned> arrived{0};
  runGroups(pool, threads, 0, [&](long long, void*) {
    action();
    for (++arrived; arrived < threads;)
      std::this_thread::yield();
  });
}

/// The scheduler's state of each worker: 'R' if it runs or could, 'S' if it sleeps.
std::string workerStates() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string status = readFile(task.path() / "stat");
    if (const size_t name = status.find("(mdh-worker) "); name != std::string::npos)
      states += status[status.find(' ', name) + 1];
  }
  return states;
}

size_t threadCount() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

TEST(ThreadPool, RunsEachGroupOnce) {
  for (const unsigned processors : {1U, 8U}) {
    ThreadPool pool(4, processors);
    for (uint32_t round = 0; round < 1000; ++round)
      ASSERT_TRUE(runsEachGroupOnce(pool, 1 + round % 37, round * 13 % 9000)) << round;
    EXPECT_TRUE(runsEachGroupOnce(pool, 100'003, 0));
  }
}

TEST(ThreadPool, ServesSeveralCallersAndNestedJobs) {
  ThreadPool pool(3, 3);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers)
    caller = std::jthread([&] {
      for (int round = 0; round < 100; ++round)
        runGroups(pool, 3, 5000, [&](long long, void*) { EXPECT_TRUE(runsEachGroupOnce(pool, 9, 5000)); });
    });
}

TEST(ThreadPool, WakesSleepersAndWaitsForThem) {
  ThreadPool pool(3, 1);
  const std::thread::id caller = std::this_thread::get_id();
  for (int round = 0; round < 20; ++round) {
    std::atomic<int> started{0};
    std::atomic<int> finished{0};
    runGroups(pool, 3, 0, [&](long long, void*) {
      for (++started; started < 3;)
        std::this_thread::yield();
      if (std::this_thread::get_id() != caller)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++finished;
    });
    ASSERT_EQ(finished, 3);
  }
}

TEST(ThreadPool, AWorkerWhoseShareWasTakenTakesAnother) {
  ThreadPool pool(4, 1);
  for (int round = 0; round < 3000; ++round) {
    std::atomic<int> started{0};
    runGroups(pool, 4, 0, [&](long long, void*) {
      for (++started; started < 4;)
        std::this_thread::yield();
    });
    ASSERT_EQ(started, 4);
  }
}

TEST(ThreadPool, WorkersFallAsleep) {
  ThreadPool pool(3, 3);
  onEveryThread(pool, 3, [] {});
  for (int tries = 0; workerStates() != "SS" && tries < 10'000; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(workerStates(), "SS");
}

TEST(ThreadPool, StartsNoWorkerForBriefJobsUntilTheyKeepComing) {
  ThreadPool pool(2, 2);
  const size_t before = threadCount();
  const auto runBriefJob = [&] { runGroups(pool, 2, 0, [](long long, void*) {}, 1000); };
  for (int round = 0; round < 10; ++round) {
    runBriefJob();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_LE(threadCount(), before);
  for (int round = 0; round < 10'000; ++round)
    runBriefJob();
  EXPECT_GT(threadCount(), before);
}

TEST(ThreadPool, GetsHelpWithAJobThatOnlySeemedBrief) {
  ThreadPool pool(2, 2);
  std::atomic<int> waiting{0};
  const Group group = [&](long long index, void*) {
    if (index == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    else
      for (++waiting; waiting < 2;)
        std::this_thread::yield();
  };
  runGroups(pool, 3, 0, group, 1000);
  EXPECT_EQ(waiting, 2);
}

TEST(ThreadPool, LeavesAProcessorToEachOtherCaller) {
  ThreadPool pool(2, 2);
  std::atomic<int> step{0};
  const std::jthread other([&] {
    runGroups(pool, 1, 0, [&](long long, void*) {
      for (step = 1; step != 2;)
        std::this_thread::yield();
    });
  });
  while (step != 1)
    std::this_thread::yield();
  const size_t before = threadCount();
  EXPECT_TRUE(runsEachGroupOnce(pool, 100, 0));
  EXPECT_LE(threadCount(), before);
  step = 2;
}

TEST(Threads, LeaveAProcessorAndKeepTheirAffinity) {
  std::thread([] {
    cpu_set_t before, after;
    ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
    const int processor = sched_getcpu();
    EXPECT_EQ(leaveProcessor(processor), CPU_COUNT(&before) > 1);
    ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
    EXPECT_TRUE(CPU_EQUAL(&before, &after));
    CPU_ZERO(&after);
    CPU_SET(processor, &after);
    ASSERT_EQ(sched_setaffinity(0, sizeof after, &after), 0);
    EXPECT_FALSE(leaveProcessor(processor));
  }).join();
}

TEST(ThreadPool, WorkersBlockSignalsAndRoundToNearest) {
  ThreadPool pool(3, 3);
  std::atomic<int> blocking{0};
  std::atomic<int> nearest{0};
  std::fesetround(FE_UPWARD);
  onEveryThread(pool, 3, [&] {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    blocking += sigismember(&mask, SIGUSR1);
    const volatile float tiny = 1e-20F;
    nearest += 1 + tiny == 1 ? 1 : 0;
  });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(blocking, 2);
  EXPECT_EQ(nearest, 2);
}

TEST_F(Cpu, RoundsToNearestOnTheCallerToo) {
  Runtime runtime(settingsFor(DeviceKind::Cpu));
  const volatile float tiny = 1e-20F;
  volatile float sum = 0;
  TestNest nest;
  nest.epilogue = [&] { sum = 1 + tiny; };
  std::fesetround(FE_UPWARD);
  runNest(runtime, nest);
  const volatile float sumAfterwards = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum, 1);
  EXPECT_GT(sumAfterwards, 1);
}

TEST_F(Cpu, PassesLocalAndScratchMemory) {
  Runtime runtime(settingsFor(DeviceKind::Cpu));
  for (const long long bytes : {4, 100'000, 3'000'000, 50'000}) {
    int out = 0;
    RelayNest nest(&out, bytes);
    EXPECT_TRUE(runNest(runtime, nest));
    EXPECT_EQ(out, 42);
  }
  EXPECT_CONTAINS(trace(), R"("kernels":["produce","consume"])");
}

TEST_F(Cpu, FallsBackWhenScratchCannotBeAllocated) {
  Runtime runtime(settingsFor(DeviceKind::Cpu));
  int out = 0;
  RelayNest nest(&out, std::numeric_limits<long long>::max());
  EXPECT_FALSE(runNest(runtime, nest));
  EXPECT_CONTAINS(trace(), "not enough memory");
}

TEST_F(Cpu, UsesTheHighestAllowedInstructionSet) {
  for (int cap = 0; cap < MDH_ISA_COUNT; ++cap) {
    int used = -1;
    int vectorBytes = 0;
    TestNest nest;
    nest.addBuffer("used", &used, sizeof used);
    mdh_kernel& kernel = nest.kernel(nest.addKernel("k", nullptr));
    kernel.cpu[0] = [](const mdh_value*, void* const* out, long long, void*) { *static_cast<int*>(*out) = 0; };
    kernel.cpu[1] = [](const mdh_value*, void* const* out, long long, void*) { *static_cast<int*>(*out) = 1; };
    kernel.cpu[2] = [](const mdh_value*, void* const* out, long long, void*) { *static_cast<int*>(*out) = 2; };
    nest.choose = [&](const mdh_device_facts& facts) {
      vectorBytes = facts.vector_bytes;
      return Launches{{0, 1, 1, 0, 0}};
    };
    Settings settings = settingsFor(DeviceKind::Cpu);
    settings.highestIsa = cap;
    Runtime capped(settings);
    runNest(capped, nest);
    EXPECT_EQ(used, std::min(cap, detectIsa()));
    EXPECT_EQ(vectorBytes, 16 << used);
    settings.vectorBytes = 64;
    Runtime overridden(settings);
    runNest(overridden, nest);
    EXPECT_EQ(vectorBytes, 64);
  }
}

#if defined(__x86_64__)
TEST_F(Cpu, DetectsWhatTheCompilersOwnCheckDoes) {
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  EXPECT_EQ(detectIsa(), !avx2 ? MDH_ISA_BASELINE : avx512 ? MDH_ISA_AVX512 : MDH_ISA_AVX2);
}
#endif

TEST_F(Cpu, AForkedChildGetsItsOwnWorkers) {
  Runtime runtime(settingsFor(DeviceKind::Cpu));
  std::vector<int> data(100);
  IncrementNest nest({data.data(), 1}, {data.data(), 1}, 100, 1, true);
  ASSERT_TRUE(runNest(runtime, nest));
  EXPECT_TRUE(holdsInChild([&] { return runNest(runtime, nest) && data == std::vector<int>(100, 2); }));
}

TEST_F(Cpu, ReadsTheTightestQuotaOfEitherKindOfControlGroup) {
  EXPECT_EQ(readCpuQuota(folder), std::nullopt);
  writeFile(folder + "/proc/self/cgroup", "0::/outer/inner\n");
  writeFile(folder + "/sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  EXPECT_EQ(readCpuQuota(folder), std::nullopt);
  writeFile(folder + "/sys/fs/cgroup/cpu.max", "800000 100000\n");
  writeFile(folder + "/sys/fs/cgroup/outer/cpu.max", "250000 100000\n");
  EXPECT_EQ(readCpuQuota(folder), 3U);

  writeFile(folder + "/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/unseen\n");
  writeFile(folder + "/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  writeFile(folder + "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(readCpuQuota(folder), std::nullopt);
  writeFile(folder + "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(readCpuQuota(folder), 1U);
}

TEST_F(Cpu, DividesTheSharedCacheAmongItsProcessors) {
  EXPECT_EQ(readSharedCacheBytes(folder), 0);
  writeFile(folder + "/sys/devices/system/cpu/cpu0/cache/index3/size", "32768K\n");
  writeFile(folder + "/sys/devices/system/cpu/cpu0/cache/index3/shared_cpu_map", "000000ff,000000ff\n");
  EXPECT_EQ(readSharedCacheBytes(folder), 2 << 20);
}

} // namespace
} // namespace mdh::runtime

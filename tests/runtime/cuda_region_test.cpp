// Regions on CUDA. The emulator puts all work off, so each of these tests also checks the dependencies.
#include "tests/runtime/cuda_fixture.h"
#include "tests/runtime/stage_checks.h"

#include <malloc.h>
#include <map>
#include <set>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace mdh::runtime {
namespace {

/// Where launches, uploads and waits went.
struct StreamLog {
  explicit StreamLog(cu::Driver& driver) {
    static StreamLog* log = nullptr;
    log = this;
    driver.launchKernel = [](auto... arguments) {
      log->launches.push_back(std::get<cu::Stream>(std::tuple(arguments...)));
      return realDriver().launchKernel(arguments...);
    };
    driver.memcpyHtoDAsync = [](cu::Address to, const void* from, size_t bytes, cu::Stream stream) {
      log->uploads.insert(stream);
      return realDriver().memcpyHtoDAsync(to, from, bytes, stream);
    };
    driver.eventRecord = [](cu::Event event, cu::Stream stream) {
      log->recordedIn[event] = stream;
      return realDriver().eventRecord(event, stream);
    };
    driver.streamWaitEvent = [](cu::Stream stream, cu::Event event, unsigned flags) {
      log->waits.emplace(stream, log->recordedIn[event]);
      return realDriver().streamWaitEvent(stream, event, flags);
    };
    driver.eventSynchronize = [](cu::Event event) {
      log->hostWaits.insert(log->recordedIn[event]);
      return realDriver().eventSynchronize(event);
    };
  }

  std::vector<cu::Stream> launches;
  std::set<cu::Stream> uploads, hostWaits;
  std::map<cu::Event, cu::Stream> recordedIn;
  std::set<std::pair<cu::Stream, cu::Stream>> waits; ///< The first for the second.
};

class CudaRegion : public Cuda {
protected:
  CudaRegion() { shareCache(); }
  static void bump(StageRig& rig, std::vector<int>& data) {
    rig.increment({data.data(), 0}, {data.data(), 0}, 1, std::ssize(data));
  }
};

TEST_F(CudaRegion, GridsCrossOnceInAFewCopies) {
  const Spy<&cu::Driver::memcpy2DAsync> pitched(driver);
  const Spy<&cu::Driver::memcpyHtoDAsync> in(driver);
  const Spy<&cu::Driver::memcpyDtoHAsync> back(driver);
  StageRig rig(reopen(), settings);
  checkGridsCrossOnce(rig);
  EXPECT_EQ((std::array{pitched.calls, in.calls, back.calls}), (std::array{3, 1, 0}));
  EXPECT_TRUE(rig.stage->wouldUseGpu(*relay.preparedCall()));
}

TEST_F(CudaRegion, TouchesFetchLittleAndSeldom) {
  StageRig rig(reopen(), settings);
  checkTouchesFetchLittleAndSeldom(rig);
}

TEST_F(CudaRegion, TheHostsWalkAlongTheEdgesMovesOnlyThem) {
  constexpr int rows = 400, pitch = 512;
  std::vector<int> grid(size_t{rows} * pitch);
  StageRig rig(reopen(), settings);
  // The kernel writes one element, but claims the grid.
  const auto step = [&] {
    rig.nest.aim({grid.data(), 0}, {grid.data(), 0}, 1, 1);
    rig.nest.touch(0, MDH_WRITE, 0, {{std::ssize(grid), 4}});
    rig.submit(rig.nest);
  };
  step();
  rig.takeTotals();
  for (int row = 0; row < rows; ++row)
    for (const int column : {0, pitch - 9}) {
      rig.touch(&grid[row * pitch + column], 1, MDH_WRITE);
      grid[row * pitch + column] += 5;
    }
  const Spy<&cu::Driver::memcpy2DAsync> pitched(driver);
  const Spy<&cu::Driver::memcpyHtoDAsync> plain(driver);
  step();
  const StageRig::Totals totals = rig.takeTotals();
  EXPECT_LT(totals.toDevice + totals.fromDevice, rows * pitch);
  EXPECT_LE(totals.writeBacks, 20);
  EXPECT_LE(pitched.calls + plain.calls, 40);

  for (int column = 0; column < pitch; ++column)
    for (int row = 0; row < rows; ++row)
      rig.touch(&grid[row * pitch + column], 1, MDH_READ);
  EXPECT_LE(rig.takeTotals().writeBacks, 20);
  EXPECT_EQ(std::ranges::count(grid, 5), (2 * rows) - 1);
  EXPECT_EQ(grid[0], 7);
  rig.stage->finish();
}

TEST_F(CudaRegion, GrowthStaysOnTheDevice) {
  const Spy<&cu::Driver::memAlloc> allocations(driver);
  StageRig rig(reopen(), settings);
  checkGrowthStaysOnTheDevice(rig);
  EXPECT_LT(allocations.calls, 90);
}

TEST_F(CudaRegion, RandomRegionsMatchTheirModel) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    driver = realDriver();
    if (seed >= 4) // Without staging, which the program's own pinned memory skips too.
      driver.memHostAlloc = [](auto...) { return cu::outOfMemory; };
    settings.deviceMemory = seed % 2 == 0 ? 1 << 20 : 2500;
    settings.asGpu = seed % 3 == 0;
    StageRig rig(reopen(), settings);
    checkRandomRegion(rig, seed, 400);
  }
}

TEST_F(CudaRegion, ThreadsEvictEachOthersArrays) {
  settings.deviceMemory = 2500;
  reopen();
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 3; ++seed)
    threads.emplace_back([this, seed] {
      StageRig rig(*device, settings);
      checkRandomRegion(rig, seed, 150);
    });
}

TEST_F(CudaRegion, WhatFitsAloneFitsInARegionAndBesideOne) {
  settings.deviceMemory = 4064;
  StageRig rig(reopen(), settings);
  std::vector<int> data(2000);
  for (const int first : {0, 500, 1000})
    rig.increment({&data[first], 0}, {&data[first], 0}, 1, 1000);
  RelayNest alone(&out, 3000);
  EXPECT_EQ(run(alone), "ran");
  EXPECT_EQ((std::array{data[0], data[500], data[1000], data[1999]}), (std::array{1, 2, 2, 1}));
  EXPECT_CONTAINS(errorOf([&] { bump(rig, data); }), "test.c:7: cuda:0: the nest needs 80");
}

TEST_F(CudaRegion, IndependentNestsAndCopiesDoNotWaitForEachOther) {
  StreamLog log(driver);
  StageRig rig(reopen(), settings);
  std::vector<int> a(64), b(64);
  for (std::vector<int>* data : {&a, &b, &a, &b})
    bump(rig, *data);
  const std::vector<cu::Stream> streams = log.launches;
  EXPECT_TRUE(streams[0] != streams[1] && streams[0] == streams[2] && streams[1] == streams[3]);
  ASSERT_EQ(log.uploads.size(), 1U);
  cu::Stream uploads = *log.uploads.begin();
  EXPECT_EQ(log.waits, (decltype(log.waits){{streams[0], uploads}, {streams[1], uploads}}));
  EXPECT_TRUE(log.hostWaits.empty());

  rig.touch(b.data(), 64, MDH_WRITE);
  EXPECT_EQ(b[63], 2);
  EXPECT_EQ(log.hostWaits, std::set{streams[1]});
  rig.stage->finish();
  EXPECT_EQ(a[63], 2);
}

TEST_F(CudaRegion, IndependentNestsGetTheirOwnScratchMemory) {
  StreamLog log(driver);
  StageRig rig(reopen(), settings);
  std::array<int, 2> results{};
  for (int& result : results) {
    relay.argument(1).pointer = &result;
    rig.submit(relay);
  }
  EXPECT_NE(log.launches.front(), log.launches.back());
  EXPECT_TRUE(log.waits.empty());
  rig.stage->finish();
  EXPECT_EQ(results, (std::array{42, 42}));
}

TEST_F(CudaRegion, ScratchMemoryWaitsForTheLastReaderOfAFreedArray) {
  settings.deviceMemory = 1500;
  RelayNest reuser(&out, 1000);
  for (const bool isInRegion : {true, false}) {
    StageRig rig(reopen(), settings);
    alignas(64) std::array<int, 250> freed{7};
    int result = 0;
    rig.nest.aim({&result, 0}, {freed.data(), 0}, 1, 1);
    rig.nest.touch(1, MDH_READ, 0, {{250, 4}});
    rig.submit(rig.nest);
    rig.stage->wait();
    rig.submit(rig.nest);
    rig.stage->forget(StageRig::spanOf(freed.data(), freed.size()));
    if (isInRegion)
      rig.submit(reuser);
    else
      run(reuser);
    rig.touch(&out, 1, MDH_READ);
    rig.stage->finish();
    EXPECT_EQ(result, 8);
  }
}

TEST_F(CudaRegion, TheHostWaitsForAnUploadBeforeItWrites) {
  StageRig rig(reopen(), settings);
  expectRelayToRun();
  cu::Context context = nullptr;
  driver.devicePrimaryCtxRetain(&context, 0);
  driver.ctxPushCurrent(context);
  void* pinned = nullptr;
  ASSERT_EQ(driver.memHostAlloc(&pinned, 4, 0), cu::success);
  driver.ctxPopCurrent(&context);
  int* source = static_cast<int*>(pinned);
  for (const bool forgets : {false, true}) {
    *source = 1;
    rig.increment({&out, 0}, {source, 0}, 1, 1);
    if (forgets)
      rig.stage->forget(StageRig::spanOf(source, 1));
    else
      rig.touch(source, 1, MDH_OVERWRITE);
    *source = 100;
    rig.stage->finish();
    EXPECT_EQ(out, 2);
  }
}

TEST_F(CudaRegion, UploadsMoreThanItsStagingHolds) {
  StageRig rig(reopen(), settings);
  const std::vector<int> data = countingInts(5 << 20);
  std::array<int, 5> samples{};
  rig.nest.aim({samples.data(), 1}, {data.data(), 1 << 20}, 5, 1);
  rig.nest.touch(1, MDH_READ, 0, {{2, 10 << 20}, {(5 << 19) - 1, 4}});
  rig.submit(rig.nest);
  rig.stage->finish();
  EXPECT_EQ(samples, (std::array{1, (1 << 20) + 1, (2 << 20) + 1, (3 << 20) + 1, (4 << 20) + 1}));
}

TEST_F(CudaRegion, NeverTouchesThePagesBetweenRows) {
  const long long page = sysconf(_SC_PAGESIZE), ints = page / 4;
  auto* pages = static_cast<int*>(mmap(nullptr, 5 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int row = 0; row < 3; ++row)
    mprotect(pages + 2 * row * ints, page, PROT_READ | PROT_WRITE);
  StageRig rig(reopen(), settings);
  rig.increment({pages, 2 * ints}, {pages, 2 * ints}, 3, ints);
  rig.touch(pages, 5 * ints, MDH_WRITE);
  EXPECT_EQ(pages[5 * ints - 1], 1);
  munmap(pages, 5 * page);
}

TEST_F(CudaRegion, ALongLoopTakesNoMoreMemoryOrEvents) {
  const Spy<&cu::Driver::eventCreate> events(driver);
  driver.launchKernel = [](auto...) { return cu::success; };
  StageRig rig(reopen(), settings);
  const mdh_nest& nest = relay.descriptor();
  const std::unique_ptr<Stage> stage = device->makeStage(rig.cpu, nullptr);
  const auto runSteps = [&] {
    for (int step = 0; step < 5000; ++step) {
      auto call = std::make_unique<Call>(nest, relay.arguments());
      call->prepare();
      stage->submit({.nest = nullptr, .call = std::move(call), .locations = {}});
    }
    return mallinfo2().uordblks;
  };
  const size_t before = runSteps();
  EXPECT_LT(runSteps(), before + 50'000);
  EXPECT_LT(events.calls, 200);
  stage->finish();
}

TEST_F(CudaRegion, TheCpuTakesAStepThatTheDeviceRefusesLate) {
  StageRig rig(reopen(), settings);
  std::vector<int> data(8);
  bump(rig, data);
  rig.nest.cudaSource = nullptr;
  EXPECT_STREQ(device->whyUnfit(*rig.nest.preparedCall()), "the nest has no CUDA kernels");
  bump(rig, data);
  EXPECT_EQ(data[7], 2);
  EXPECT_CONTAINS(trace(), "\"device\":\"cpu\"");
  rig.stage->finish();
  EXPECT_EQ(device->whyUnfit(*relay.preparedCall()), nullptr);
  EXPECT_TRUE(holdsInChild([&] { return device->whyUnfit(*relay.preparedCall()) != nullptr; }));
  relay.fits = false;
  EXPECT_STREQ(device->whyUnfit(*relay.preparedCall()), noScheduleFits);
}

TEST_F(CudaRegion, AFaultOrAResetIsNeverASilentLoss) {
  std::vector<int> data(8);
  StageRig rig(reopen(), settings);
  bump(rig, data);
  driver.eventSynchronize = [](auto...) { return cu::illegalAddress; };
  EXPECT_CONTAINS(errorOf([&] { rig.stage->finish(); }), "test.c:7, or an earlier nest of its region: cuda:0: cannot");
  EXPECT_EQ(data[0], 0);
  driver = realDriver();
  ASSERT_EQ(callDriver("cuDevicePrimaryCtxReset_v2", 0), cu::success);
  EXPECT_CONTAINS(errorOf([&] { rig.stage->finish(); }), "was reset");
}

TEST_F(CudaRegion, AnExitWaitsForAnotherThreadsResults) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::atomic<bool> hasStarted{false};
  static std::vector<int>& data = *new std::vector<int>(1);
  settings.cacheBytes = 0;
  settings.traceFile = "/dev/null";
  const auto exitDuringRegion = [&] {
    rmdir(folder.c_str());
    // The other thread goes on counting, on the CPU by then.
    std::atexit([]() __attribute__((no_sanitize("thread"))) { _exit(data[0] > 0 ? 42 : 1); });
    std::thread([&] {
      for (StageRig rig(reopen(), settings);; hasStarted.notify_one()) {
        bump(rig, data);
        hasStarted.store(true);
      }
    }).detach();
    hasStarted.wait(false);
    std::exit(0);
  };
  EXPECT_EXIT(exitDuringRegion(), testing::ExitedWithCode(42), "");
}

} // namespace
} // namespace mdh::runtime

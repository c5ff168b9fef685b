#include "runtime/auto_device.h"
#include "runtime/drivers.h"
#include "tests/runtime/cuda_fixture.h"
#include "tests/runtime/device_checks.h"

#include <thread>
#include <unistd.h>

namespace mdh::runtime {
namespace {

TEST_F(Cuda, SlicesOfOneArrayMatchTheCpu) {
  checkSlicesOfOneArray(reopen(), true);
  settings.asGpu = true;
  checkSlicesOfOneArray(reopen(), true);
}

TEST_F(Cuda, NeverTouchesThePagesBetweenRows) { checkPagesBetweenRows(reopen()); }

TEST_F(Cuda, ServesSeveralThreads) { checkSeveralThreads(reopen()); }

TEST_F(Cuda, CopiesEachPlaneAtOnceUnlessItsPitchIsTooLong) {
  const Spy<&cu::Driver::memcpy2DAsync> pitched(driver);
  checkPlanes(reopen(), true);
  EXPECT_EQ(pitched.calls, 12);
  driver.deviceGetAttribute = withAttribute<cu::maxPitch, 39>;
  checkPlanes(reopen(), true);
  EXPECT_EQ(pitched.calls, 12);
}

TEST_F(Cuda, KeepsTheHostsAlignment) {
  relay.cudaSource = R"(
extern "C" __global__ void produce(int*) {}
extern "C" __global__ void consume(int* out, int*, int*) { *out = (unsigned long)out % 64; })";
  run(relay);
  EXPECT_EQ(out, reinterpret_cast<intptr_t>(&out) % 64);
}

TEST_F(Cuda, PoisonsFreshMemoryForTests) {
  settings.asGpu = true;
  int forgotten = 0;
  relay.touch(relay.addBuffer("forgotten", &forgotten, 4), MDH_OVERWRITE, 0, {});
  expectRelayToRun();
  EXPECT_EQ(forgotten, -1);
}

TEST_F(Cuda, TimesOnlyTheLaunches) {
  static std::string order;
  order.clear();
  driver.eventRecord = [](auto... arguments) { return order += 'e', realDriver().eventRecord(arguments...); };
  driver.launchKernel = [](auto... arguments) { return order += 'k', realDriver().launchKernel(arguments...); };
  driver.memcpyHtoDAsync = [](auto... arguments) { return order += '>', realDriver().memcpyHtoDAsync(arguments...); };
  driver.memcpyDtoHAsync = [](auto... arguments) { return order += '<', realDriver().memcpyDtoHAsync(arguments...); };
  driver.eventElapsedTime = [](float* milliseconds, auto...) { return *milliseconds = 250, cu::success; };
  relay.touch(0, MDH_READ, 0, {});
  expectRelayToRun();
  EXPECT_EQ(order, ">ekke<");
  EXPECT_EQ(report.kernelSeconds, 0.25);
}

TEST_F(Cuda, ReusesMemoryWithinTheLimit) {
  settings.deviceMemory = 150'000;
  const Spy<&cu::Driver::memAlloc> allocations(driver);
  const Spy<&cu::Driver::memFree> frees(driver);
  expectRelayToRun();
  expectRelayToRun();
  EXPECT_EQ(allocations.calls, 2);
  EXPECT_EQ(frees.calls, 0);
  RelayNest larger(&out, 120'000);
  EXPECT_EQ(run(larger), "ran");
  EXPECT_EQ(frees.calls, 1);
  RelayNest huge(&out, 150'001);
  EXPECT_CONTAINS(run(huge), "MDH_DEVICE_MEMORY allow 150000");
}

TEST_F(Cuda, GivesMemoryBackWhenTheDeviceRunsOut) {
  expectRelayToRun();
  const Spy<&cu::Driver::memAlloc> allocations(driver, 1, cu::outOfMemory);
  const Spy<&cu::Driver::memFree> frees(driver);
  RelayNest larger(&out, 200'000);
  EXPECT_EQ(run(larger), "ran");
  EXPECT_EQ(frees.calls, 1);

  driver.memAlloc = [](auto...) { return cu::outOfMemory; };
  RelayNest largest(&out, 300'000);
  EXPECT_CONTAINS(run(largest), "error: cuda:0: the device is out of memory: the nest needs 3000");
  driver = realDriver();
  expectRelayToRun();
}

TEST_F(Cuda, ReusesCachedCubinsOnlyWhereTheyFit) {
  const auto breakCompiler = [](cu::Nvrtc& nvrtc) { nvrtc.createProgram = [](auto...) { return 1U; }; };
  expectRelayToRun();
  changeNvrtc(breakCompiler);
  expectRelayToRun();

  const auto compilesAgain = [&] {
    const bool tried = run(relay).find("cannot create a program") != std::string::npos;
    driver = realDriver();
    reopen();
    return tried;
  };
  reopen();
  driver.driverGetVersion = [](int* version) { return *version = 99000, cu::success; };
  EXPECT_TRUE(compilesAgain());
  driver.deviceGetName = [](char* name, auto...) { return name[0] = '?', cu::success; };
  EXPECT_TRUE(compilesAgain());
  driver.moduleLoadData = [](auto...) { return 200U; };
  EXPECT_TRUE(compilesAgain());
  changeNvrtc([&](cu::Nvrtc& nvrtc) {
    breakCompiler(nvrtc);
    nvrtc.version = [](int* major, int* minor) { return *major = 12, *minor = 99, cu::nvrtcSuccess; };
  });
  EXPECT_TRUE(compilesAgain());
}

TEST_F(Cuda, RunsPtxOnADeviceThatNvrtcDoesNotKnow) {
  driver.deviceGetAttribute = withAttribute<cu::computeCapabilityMinor, 7>;
  changeNvrtc([](cu::Nvrtc& nvrtc) { nvrtc.getCubin = [](auto...) { return 1U; }; });
  expectRelayToRun();
}

TEST_F(Cuda, ChoosesAgainWithinTheKernelsOwnLimits) {
  driver.funcGetAttribute = [](int* value, cu::Enumerator which, cu::Function) {
    *value = which == cu::functionMaxThreadsPerBlock ? 32 : 1000;
    return cu::success;
  };
  std::vector<std::pair<long long, long long>> offers;
  relay.choose = [&](const mdh_device_facts& facts) {
    EXPECT_TRUE(facts.api == MDH_API_CUDA && facts.is_gpu == 1);
    const long long bytes = std::max(facts.local_bytes, facts.matrix_local_bytes);
    offers.emplace_back(facts.group_items, bytes);
    return Launches{{0, 1, facts.group_items, bytes, 0}};
  };
  EXPECT_EQ(run(relay), "ran");
  EXPECT_EQ(offers, (decltype(offers){{1024, 232448}, {32, 231448}}));

  driver.deviceGetAttribute = withAttribute<cu::maxSharedMemoryPerBlockOptin, 0>; // As without tensor cores.
  reopen();
  offers.clear();
  EXPECT_EQ(run(relay), "ran");
  EXPECT_EQ(offers, (decltype(offers){{1024, 49152}, {32, 48152}}));
}

TEST_F(Cuda, ShowsTheLogOfAFailedBuild) {
  relay.cudaSource = "#if HALF == 21\n#error wrong tile\n#endif\n";
  const std::string error = run(relay);
  for (const char* part : {"error: cuda:0: cannot build", "sm_90", "wrong tile"})
    EXPECT_CONTAINS(error, part);
}

TEST_F(Cuda, SaysWhatIsMissing) {
  settings.device.index = 2;
  EXPECT_CONTAINS(run(relay), "cuda:2: there is no such device; the last is cuda:1");
  driver.init = [](unsigned) { return cu::notInitialized; };
  EXPECT_CONTAINS(run(relay), "forked");
  driver.init = [](unsigned) { return cu::noDevice; };
  EXPECT_CONTAINS(run(relay), "offers no device");
  EXPECT_EQ(findCudaGpu(settings, loaders), nullptr);
  loaders.driver = [] { return nullptr; };
  reopen();
  EXPECT_CONTAINS(run(relay), "libcuda.so.1 cannot be loaded");
  EXPECT_EQ(findCudaGpu(settings, loaders), nullptr);
}

// Each call of the driver fails in turn, the first time, the second time, and so on.
TEST_F(Cuda, NoFailureWritesUnnoticedOrLeavesTheContextPushed) {
  static int depth = 0;
  relay.touch(0, MDH_READ, 0, {});
  const auto failEachCall = [&]<auto Function>() {
    for (int call = 1;; ++call) {
      driver = realDriver();
      const Spy<Function> spy(driver, call, cu::launchFailed);
      driver.ctxPushCurrent = [](cu::Context context) { return ++depth, realDriver().ctxPushCurrent(context); };
      driver.ctxPopCurrent = [](cu::Context* context) { return --depth, realDriver().ctxPopCurrent(context); };
      reopen();
      out = 0;
      const std::string result = run(relay);
      EXPECT_EQ(depth, 0);
      if (result == "ran") {
        EXPECT_EQ(out, 42);
      } else {
        EXPECT_CONTAINS(result, "(CUDA_ERROR_LAUNCH_FAILED); the device is lost");
        EXPECT_TRUE(out == 0 || result.starts_with("lost results")) << result;
      }
      if (spy.calls < call)
        return;
    }
  };
#define MDH_CU_FUNCTION(name, symbol, ...) failEachCall.operator()<&cu::Driver::name>();
#include "runtime/cuda/api.def"
}

TEST_F(Cuda, UnderAutoTheCpuTakesOverOnlyBeforeResultsComeBack) {
  CpuDevice cpu(settings);
  relay.work = 1e15;
  const Spy<&cu::Driver::streamSynchronize> waits(driver, 1, cu::illegalAddress);
  device = std::make_unique<AutoDevice>(cpu, [&] { return findCudaGpu(settings, loaders); });
  testing::internal::CaptureStderr();
  expectRelayToRun();
  EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), "lost to this process\nThe CPU takes over");
  EXPECT_EQ(report.device, "cpu");

  RelayNest other(&out);
  other.work = 1e15;
  driver.memcpyDtoHAsync = [](auto...) { return cu::illegalAddress; };
  EXPECT_CONTAINS(run(other), "lost results: cuda:0: cannot copy from the device");
}

TEST_F(Cuda, AutoFindsTheFastestDevice) {
  device = findFastestGpu(settings);
  ASSERT_NE(device, nullptr);
  expectRelayToRun();
  EXPECT_EQ(report.device, "cuda:0");
  driver.deviceGetAttribute = [](int* value, cu::Enumerator which, cu::DeviceId id) {
    const cu::Status status = realDriver().deviceGetAttribute(value, which, id);
    *value += which == cu::multiprocessorCount ? id : 0;
    return status;
  };
  device = findCudaGpu(settings, loaders);
  expectRelayToRun();
  EXPECT_EQ(report.device, "cuda:1");
  loaders.nvrtc = [](const std::string&) { return std::nullopt; };
  EXPECT_CONTAINS(errorOf([&] { findCudaGpu(settings, loaders); }), "libnvrtc.so cannot be loaded");
}

TEST_F(Cuda, KeepsTheProgramsOwnContextCurrent) {
  cu::Context own = nullptr;
  ASSERT_EQ(driver.devicePrimaryCtxRetain(&own, 0), cu::success);
  ASSERT_EQ(driver.ctxPushCurrent(own), cu::success);
  settings.device.index = 1;
  expectRelayToRun();
  cu::Context current = nullptr;
  EXPECT_EQ(driver.ctxPopCurrent(&current), cu::success);
  EXPECT_EQ(current, own);
}

TEST_F(Cuda, ForgetsItsMemoryAndKernelsAfterAReset) {
  expectRelayToRun();
  const Spy<&cu::Driver::memAlloc> allocations(driver);
  const Spy<&cu::Driver::memFree> frees(driver);
  const Spy<&cu::Driver::moduleLoadData> loads(driver);
  ASSERT_EQ(callDriver("cuDevicePrimaryCtxReset_v2", 0), cu::success);
  expectRelayToRun();
  expectRelayToRun();
  EXPECT_EQ((std::array{allocations.calls, frees.calls, loads.calls}), (std::array{2, 0, 1}));
}

TEST_F(Cuda, BuildsAheadWithoutTheDescriptor) { checkBuildWithoutTheDescriptor(reopen()); }

TEST_F(Cuda, AForkedChildFallsBack) {
  expectRelayToRun();
  EXPECT_TRUE(holdsInChild([&] { return run(relay).find("forked") != std::string::npos; }));
  expectRelayToRun();
}

TEST_F(Cuda, FallsBackOnceTheDriverHasShutDown) {
  expectRelayToRun();
#define MDH_CU_FUNCTION(name, symbol, ...) driver.name = [](auto...) { return cu::deinitialized; };
#include "runtime/cuda/api.def"
  EXPECT_CONTAINS(run(relay), "the process is exiting");
}

TEST_F(Cuda, AnExitHandlerRunsOnlyBuiltKernelsAndOnlyOnItsOwnThread) {
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // A fresh process, since a forked one cannot use the driver.
  static std::function<void()> handler;
  handler = [&] {
    std::string elsewhere;
    std::thread([&] { elsewhere = run(relay); }).join();
    IncrementNest unbuilt({&out, 1}, {&out, 1}, 1, 1, true);
    const std::string results = run(relay) + "|" + run(unbuilt) + "|" + elsewhere;
    std::fputs(results.c_str(), stderr);
    rmdir(folder.c_str());
  };
  settings.cacheBytes = 0;
  const auto runAndExit = [&] {
    std::atexit([] { handler(); });
    run(relay);
    std::exit(0);
  };
  EXPECT_EXIT(runAndExit(), testing::ExitedWithCode(0), "ran\\|the process is exiting.*\\|the process is exiting");
}

TEST_F(Cuda, AnExitWaitsForACallOnAnotherThread) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::atomic<bool> launching{false};
  static const int* result = &out;
  driver.launchKernel = [](auto... arguments) {
    launching.store(true);
    launching.notify_one();
    usleep(100'000);
    return realDriver().launchKernel(arguments...);
  };
  settings.cacheBytes = 0;
  const auto exitDuringCall = [&] {
    rmdir(folder.c_str());
    std::atexit([] { _exit(*result); });
    std::thread([&] { run(relay); }).detach();
    launching.wait(false);
    std::exit(0);
  };
  EXPECT_EXIT(exitDuringCall(), testing::ExitedWithCode(42), "");
}

} // namespace
} // namespace mdh::runtime

// Runs on the first OpenCL device, which must be a CPU, as PoCL's is.
#include "runtime/opencl/opencl_device.h"
#include "tests/runtime/device_checks.h"
#include "tests/runtime/fixture.h"
#include "tests/runtime/stage_checks.h"

#include <algorithm>

namespace mdh::runtime {
namespace {

const cl::Api& realApi() {
  const cl::Api* api = cl::loadApi();
  if (api == nullptr)
    throw Error("these tests need OpenCL");
  return *api;
}

/// `api` starts as the real driver, and a test may replace its functions.
class OpenCl : public TestWithFolder {
protected:
  Device& reopen() {
    device = makeOpenClDevice(settings, [this] { return &api; });
    return *device;
  }
  /// Returns the reason for a fallback, or "ran".
  std::string run(TestNest& nest) {
    if (!device)
      reopen();
    report = {};
    const char* reason = device->run(*nest.preparedCall(), report);
    return reason != nullptr ? reason : "ran";
  }

  int out = 0;
  RelayNest relay{&out};
  Settings settings = settingsFor(DeviceKind::OpenCl);
  cl::Api api = realApi();
  Report report;
  std::unique_ptr<Device> device;
};

enum class Memory : uint8_t { Shared, Copied, AsGpu };

class OpenClMemory : public OpenCl, public testing::WithParamInterface<Memory> {
protected:
  OpenClMemory() {
    settings.asGpu = GetParam() == Memory::AsGpu;
    settings.cacheBytes = 0;
    // Like a driver that keeps a hidden copy of the host's memory.
    if (GetParam() == Memory::Copied)
      api.createBuffer = [](cl::Context context, uint64_t flags, size_t size, void*, cl::Status* status) {
        return realApi().createBuffer(context, flags & ~cl::memUseHostPtr, size, nullptr, status);
      };
  }
  [[nodiscard]] static bool isCopied() { return GetParam() != Memory::Shared; }
};

TEST_P(OpenClMemory, SlicesOfOneArrayMatchTheCpu) { checkSlicesOfOneArray(reopen(), isCopied()); }

TEST_P(OpenClMemory, NeverTouchesThePagesBetweenRows) { checkPagesBetweenRows(reopen()); }

TEST_P(OpenClMemory, CopiesPlanesWithPitches) { checkPlanes(reopen(), isCopied()); }

TEST_P(OpenClMemory, PassesScratchLocalAndNullBuffers) {
  for (int round = 0; round < 2; ++round) {
    out = 0;
    EXPECT_EQ(run(relay), "ran");
    EXPECT_EQ(out, 42);
  }
  EXPECT_EQ(report.device, "opencl:0");
}

TEST_P(OpenClMemory, KeepsRoughFootprintsOnlyWhereNothingIsCopied) {
  const unsigned roughness = relay.addValue(0);
  const auto staysRough = [&] {
    mdh_nest& nest = relay.descriptor();
    nest.roughness = roughness + 1;
    Call call(nest, relay.arguments());
    call.allowRoughness();
    call.prepare();
    errorOf([&] { device->run(call, report); });
    return call.isRough();
  };
  reopen();
  EXPECT_EQ(staysRough(), !isCopied());
  relay.touch(0, MDH_READ, 0, {{2, 1LL << 45}});
  EXPECT_FALSE(staysRough());
}

TEST_P(OpenClMemory, ServesSeveralThreads) { checkSeveralThreads(reopen()); }

INSTANTIATE_TEST_SUITE_P(Modes, OpenClMemory, testing::Values(Memory::Shared, Memory::Copied, Memory::AsGpu),
                         [](const testing::TestParamInfo<Memory>& mode) {
                           return (std::array{"Shared", "Copied", "AsGpu"}[mode.index]);
                         });

TEST_F(OpenCl, AsAGpuItHasAGpusFactsAndPoisonedBuffers) {
  settings.asGpu = true;
  int forgotten = 0;
  relay.touch(relay.addBuffer("forgotten", &forgotten, 4), MDH_OVERWRITE, 0, {});
  relay.choose = [choose = relay.choose](const mdh_device_facts& facts) {
    EXPECT_TRUE(facts.api == MDH_API_OPENCL && facts.is_gpu == 1);
    EXPECT_TRUE(facts.local_bytes <= 48 << 10 && facts.group_items <= 1024);
    return choose(facts);
  };
  run(relay);
  EXPECT_EQ(forgotten, -1);
}

TEST_F(OpenCl, KeepsARegionsArrays) {
  settings.asGpu = true;
  settings.deviceMemory = 1 << 20;
  StageRig rig(reopen(), settings);
  checkGridsCrossOnce(rig);
  checkTouchesFetchLittleAndSeldom(rig);
  checkGrowthStaysOnTheDevice(rig);
  checkRandomRegion(rig, 1, 300);
}

TEST_F(OpenCl, ARegionEvictsWhereADriverFindsOutLateThatItIsFull) {
  settings.asGpu = true;
  static bool isFull = false;
  api.enqueueFillBuffer = [](auto... arguments) {
    return std::exchange(isFull, false) ? cl::allocationFailure : realApi().enqueueFillBuffer(arguments...);
  };
  StageRig rig(reopen(), settings);
  std::array<int, 3> data{};
  rig.increment({data.data(), 0}, {data.data(), 0}, 1, 1);
  isFull = true;
  rig.increment({&data[2], 0}, {&data[2], 0}, 1, 1);
  EXPECT_EQ(data, (std::array{1, 0, 0}));
  rig.stage->finish();
  EXPECT_EQ(data, (std::array{1, 0, 1}));
}

TEST_F(OpenCl, ARegionInTheHostsMemoryRunsEachStepAtOnce) {
  StageRig rig(reopen(), settings);
  rig.submit(relay);
  EXPECT_EQ(out, 42);
  EXPECT_TRUE(rig.stage->isIdle());
  EXPECT_FALSE(rig.stage->wouldUseGpu(*relay.preparedCall()));
}

TEST_F(OpenCl, ReusesCachedProgramsAndRebuildsRejectedOnes) {
  run(relay);
  api.createProgramWithSource = [](cl::Context, uint32_t, const char**, const size_t*, cl::Status* status) {
    *status = -3;
    return cl::Program();
  };
  reopen();
  out = 0;
  EXPECT_EQ(run(relay), "ran");
  EXPECT_EQ(out, 42);

  api = realApi();
  api.createProgramWithBinary = [](cl::Context, uint32_t, const cl::DeviceId*, const size_t*, const unsigned char**,
                                   cl::Status*, cl::Status* status) {
    *status = -42;
    return cl::Program();
  };
  reopen();
  EXPECT_EQ(run(relay), "ran");
}

TEST_F(OpenCl, ChoosesAgainWithinTheKernelsOwnLimits) {
  api.getKernelWorkGroupInfo = [](cl::Kernel, cl::DeviceId, uint32_t property, size_t, void* value, size_t*) {
    *static_cast<uint64_t*>(value) = property == cl::kernelWorkGroupSize ? 1 : 1000;
    return cl::success;
  };
  std::vector<mdh_device_facts> offers;
  relay.choose = [&](const mdh_device_facts& facts) {
    offers.push_back(facts);
    return Launches{{0, 1, facts.group_items, facts.local_bytes, 0}};
  };
  EXPECT_EQ(run(relay), "ran");
  ASSERT_EQ(offers.size(), 2U);
  EXPECT_EQ(offers[1].group_items, 1);
  EXPECT_EQ(offers[1].local_bytes, offers[0].local_bytes - 1000);
  relay.choose = [](const mdh_device_facts&) { return Launches{{0, 1, 2, 0, 0}}; };
  EXPECT_EQ(run(relay), noScheduleFits);
}

TEST_F(OpenCl, FallsBackWhereTheDeviceLacksAType) {
  api.getDeviceInfo = [](cl::DeviceId id, uint32_t property, size_t size, void* value, size_t* sizeOut) {
    const cl::Status status = realApi().getDeviceInfo(id, property, size, value, sizeOut);
    if (property == cl::deviceExtensions || property == cl::singleFpConfig)
      std::fill_n(static_cast<char*>(value), size, 0);
    return status;
  };
  for (const auto& [need, reason] :
       {std::pair{1, "lacks double"}, {2, "subnormals"}, {4, "division"}, {8, "feature"}}) {
    relay.needs = need;
    EXPECT_CONTAINS(run(relay), reason);
  }
}

TEST_F(OpenCl, BuildsWithTheNestsOptionsAndShowsTheLog) {
  settings.vectorBytes = 64;
  relay.needs = MDH_NEEDS_EXACT_FLOAT_DIVISION;
  relay.source = "#if MDH_VECTOR_BYTES == 64\n#error wide vectors\n#endif";
  const std::string error = errorOf([&] { run(relay); });
  for (const char* part : {"opencl:0: cannot build", "-cl-fp32-correctly-rounded-divide-sqrt", "wide vectors"})
    EXPECT_CONTAINS(error, part);
}

TEST_F(OpenCl, SaysWhatIsMissing) {
  settings.device.index = 99;
  EXPECT_CONTAINS(errorOf([&] { run(relay); }), "opencl:99: there is no such device");
  api.getPlatformIds = [](uint32_t, cl::Platform*, uint32_t*) { return cl::platformNotFound; };
  EXPECT_CONTAINS(errorOf([&] { run(relay); }), "no OpenCL driver");
  device = makeOpenClDevice(settings, [] { return nullptr; });
  EXPECT_CONTAINS(errorOf([&] { run(relay); }), "OpenCL is not installed");
  EXPECT_EQ(findOpenClGpu(settings, [] { return nullptr; }), nullptr);
}

TEST_F(OpenCl, RespectsTheLimitsOnMemory) {
  settings.deviceMemory = 1000;
  EXPECT_CONTAINS(errorOf([&] { run(relay); }), "MDH_DEVICE_MEMORY allow 1000");
  relay.touch(relay.addBuffer("sparse", &out + 1, 4), MDH_READ, 0, {{2, 1LL << 45}});
  EXPECT_CONTAINS(errorOf([&] { run(relay); }), "'sparse' spans");
}

TEST_F(OpenCl, TellsWhetherAFailureCameAfterAWrite) {
  settings.asGpu = true;
  api.enqueueReadBuffer = [](auto...) { return -5; };
  EXPECT_THROW(run(relay), LostResults);
  api.enqueueNdRangeKernel = [](auto...) { return -4; };
  EXPECT_CONTAINS(errorOf([&] { run(relay); }), "the device is out of memory (CL_MEM_OBJECT_ALLOCATION_FAILURE)");
  try {
    run(relay);
  } catch (const Error& error) {
    EXPECT_EQ(dynamic_cast<const LostResults*>(&error), nullptr);
  }
  EXPECT_EQ(out, 0);
}

TEST_F(OpenCl, BuildsAheadWithoutTheDescriptor) { checkBuildWithoutTheDescriptor(reopen()); }

TEST_F(OpenCl, AForkedChildFallsBack) {
  run(relay);
  EXPECT_TRUE(holdsInChild([&] { return run(relay).find("forked") != std::string::npos; }));
}

TEST_F(OpenCl, AutoTakesNoCpuForAGpu) {
  EXPECT_EQ(findOpenClGpu(settings), nullptr);
  settings.asGpu = true;
  EXPECT_NE(findOpenClGpu(settings), nullptr);
}

} // namespace
} // namespace mdh::runtime

// The program's own memory and stream, and `auto` in a region.
#include "runtime/auto_device.h"
#include "runtime/background.h"
#include "runtime/regions/region.h"
#include "runtime/transfer_plan.h"
#include "tests/runtime/cuda_fixture.h"
#include "tests/runtime/stage_checks.h"

#include <thread>

namespace mdh::runtime {
namespace {

constexpr long long count = 16;
constexpr size_t bytes = count * sizeof(int);

class CudaProgram : public Cuda {
protected:
  CudaProgram() {
    shareCache();
    driver.init(0);
    enter(0);
  }
  ~CudaProgram() override {
    programStream() = nullptr;
    leave();
  }

  void enter(int ordinal) const {
    cu::Context context = nullptr;
    driver.devicePrimaryCtxRetain(&context, ordinal);
    driver.ctxPushCurrent(context);
  }
  void leave() const {
    cu::Context context = nullptr;
    driver.ctxPopCurrent(&context);
  }
  /// The program's stream, or the default one, has yet to set each byte to 1.
  int* allocate(MemoryKind kind) const {
    cu::Address address = 0;
    if (kind == MemoryKind::Device)
      driver.memAlloc(&address, bytes);
    else
      callDriver(kind == MemoryKind::Managed ? "cuMemAllocManaged" : "cuMemHostAlloc", &address, bytes, 1U);
    driver.memsetD8Async(address, 1, bytes, programStream());
    return static_cast<int*>(hostPointer(static_cast<int64_t>(address)));
  }
  int lastOf(const int* array, cu::Stream stream) const {
    int value = 0;
    driver.memcpyDtoHAsync(&value, reinterpret_cast<uintptr_t>(array + count - 1), sizeof value, stream);
    return value - filled;
  }
  [[nodiscard]] cu::Stream newStream() const {
    cu::Stream stream = nullptr;
    driver.streamCreate(&stream, cu::streamNonBlocking);
    return stream;
  }

  /// Returns "ran", "loop" or an error's message.
  std::string increment(const int* to, const int* from) {
    nest.aim({to, 0}, {from, 0}, 1, count);
    try {
      if (!runtime)
        runtime = std::make_unique<Runtime>(settings);
      if (!isInRegion)
        return runNest(*runtime, nest) ? "ran" : "loop";
      Region region(*runtime);
      mdh_region_nest inRegion{};
      inRegion.size = sizeof inRegion;
      inRegion.nest = &nest.descriptor();
      inRegion.inspect_prepare = inspectPrepare;
      mdh_call notes;
      const bool ran = region.begin(notes, Span::none(), inRegion, nest.arguments());
      region.finish();
      return ran ? "ran" : "loop";
    } catch (const Error& error) {
      return error.what();
    }
  }
  void inEachSetting(std::initializer_list<DeviceKind> kinds, const std::function<void()>& check) {
    for (const DeviceKind kind : kinds)
      for (const bool inRegion : {false, true}) {
        SCOPED_TRACE(std::to_string(static_cast<int>(kind)) + (inRegion ? " in a region" : ""));
        settings.device.kind = kind;
        isInRegion = inRegion;
        runtime = nullptr;
        writeFile(settings.traceFile, "");
        check();
      }
  }

  static constexpr int filled = 0x01010101;
  IncrementNest nest{{nullptr, 0}, {nullptr, 0}, 1, 1};
  std::vector<int> host = std::vector<int>(count);
  std::unique_ptr<Runtime> runtime;
  mdh_inspect* inspectPrepare = nullptr;
  bool isInRegion = false;
};

TEST_F(CudaProgram, ItsMemoryIsUsedInPlaceAfterTheDefaultStream) {
  inEachSetting({DeviceKind::Cuda, DeviceKind::Auto}, [&] {
    int* const array = allocate(MemoryKind::Device);
    int* const managed = allocate(MemoryKind::Managed);
    EXPECT_EQ(increment(managed, array), "ran");
    EXPECT_EQ(managed[count - 1], filled + 1);
    EXPECT_EQ(increment(array, managed), "ran");
    EXPECT_EQ(lastOf(array, newStream()), 2);
    EXPECT_EQ(trace().find("_device\":64"), std::string::npos);
    EXPECT_EQ(increment(host.data(), array), "ran");
    EXPECT_EQ(host.back(), filled + 3);
    EXPECT_EQ(trace().find("\"cpu\""), std::string::npos);
  });
}

TEST_F(CudaProgram, ARememberedCallStillLooksAtItsArrays) {
  nest.roles.assign(nest.descriptor().argument_count, 8);
  inEachSetting({DeviceKind::Auto}, [&] {
    std::vector<int> other(count);
    for (int call = 0; call < 3; ++call)
      EXPECT_EQ(increment(host.data(), other.data()), "ran");
    EXPECT_EQ(increment(host.data(), allocate(MemoryKind::Device)), "ran");
    EXPECT_EQ(host.back(), filled + 1);
  });
}

TEST_F(CudaProgram, WithItsStreamOnlyTheHostsArraysAreWaitedFor) {
  inEachSetting({DeviceKind::Cuda, DeviceKind::Auto}, [&] {
    cu::Stream stream = programStream() = newStream();
    std::thread([] { EXPECT_EQ(programStream(), nullptr); }).join();
    int* const first = allocate(MemoryKind::Device);
    int* const second = allocate(MemoryKind::Device);
    EXPECT_EQ(increment(second, first), "ran");
    EXPECT_EQ(increment(first, second), "ran");
    EXPECT_EQ(lastOf(first, newStream()), -1 - filled); // Not even the fill has run.
    EXPECT_EQ(lastOf(first, stream), 2);
    for (const MemoryKind kind : {MemoryKind::Pinned, MemoryKind::Managed}) {
      int* const visible = allocate(kind);
      EXPECT_EQ(increment(host.data(), visible), "ran");
      EXPECT_EQ(host.back(), filled + 1);
      EXPECT_EQ(increment(visible, first), "ran");
      EXPECT_EQ(visible[count - 1], filled + 3);
    }
  });
}

TEST_F(CudaProgram, ACallThatIsLeftToTheStreamKeepsItsScratchMemory) {
  programStream() = newStream();
  RelayNest left(allocate(MemoryKind::Device), 64);
  EXPECT_EQ(run(left), "ran");
  StageRig rig(*device, settings);
  alignas(64) int number = 0;
  rig.increment({&number, 0}, {&number, 0}, 1, 1);
  rig.stage->wait();
  driver.streamSynchronize(programStream());
  rig.stage->finish();
  EXPECT_EQ(number, 1);
}

TEST_F(CudaProgram, InARegionTheHostWaitsForManagedMemoryOnlyWhereItTouches) {
  int* const managed = allocate(MemoryKind::Managed);
  driver.streamSynchronize(nullptr);
  StageRig rig(reopen(), settings);
  rig.increment({managed + 8, 0}, {managed, 0}, 1, 8);
  EXPECT_EQ(rig.touch(managed, 1, MDH_READ).end, reinterpret_cast<intptr_t>(managed + 8));
  EXPECT_EQ(managed[0], filled);
  EXPECT_EQ(managed[8], filled);
  rig.touch(managed + 8, 1, MDH_READ);
  EXPECT_EQ(managed[8], filled + 1);
  rig.stage->finish();
}

TEST_F(CudaProgram, TheHostTakesManagedMemoryButNotTheDevices) {
  inEachSetting({DeviceKind::Cpu, DeviceKind::Sequential}, [&] {
    int* const managed = allocate(MemoryKind::Managed);
    EXPECT_EQ(increment(host.data(), managed), settings.device.kind == DeviceKind::Cpu ? "ran" : "loop");
    EXPECT_EQ(managed[0], filled);
    EXPECT_EQ(increment(host.data(), allocate(MemoryKind::Device)),
              "test.c:7: 'in' lies in the memory of cuda:0, but MDH_DEVICE names a device that cannot reach it\n"
              "Set MDH_DEVICE to 'auto' or 'cuda:0'; or allocate it with cudaMallocManaged.");
  });
  settings.verify = true;
  inEachSetting({DeviceKind::Cuda},
                [&] { EXPECT_CONTAINS(increment(host.data(), allocate(MemoryKind::Device)), "Unset MDH_VERIFY"); });
}

TEST_F(CudaProgram, AFallbackNeedsTheHost) {
  inEachSetting({DeviceKind::Cuda, DeviceKind::Auto}, [&] {
    int* const array = allocate(MemoryKind::Device);
    int* const managed = allocate(MemoryKind::Managed);
    EXPECT_CONTAINS(increment(array, array), "must run on the host: 'out' and 'in' overlap");
    EXPECT_EQ(increment(managed, managed), "loop");
    EXPECT_EQ(managed[0], filled);
    nest.hostUses = {MDH_EPILOGUE_WRITES, 0};
    EXPECT_CONTAINS(increment(array, managed), "'out' lies in the memory of cuda:0, but the host must set it");
    nest.hostUses.clear();
  });
}

TEST_F(CudaProgram, GuardsAndTheEpilogueReadCurrentCopies) {
  static constexpr unsigned outValue = 6, inValue = 7;
  static std::vector<int> seen;
  nest.hostUses = {MDH_EPILOGUE_READS, MDH_PREPARE_READS};
  nest.readValues = [](const mdh_value* values, bool isEpilogue) {
    seen.push_back(static_cast<const int*>(values[isEpilogue ? outValue : inValue].pointer)[count - 1] - filled);
  };
  inspectPrepare = [](const mdh_value* values, mdh_touch* touch, void* state) {
    touch(state, values[inValue].pointer, 0, bytes - 4, 4, MDH_READ);
  };
  inEachSetting({DeviceKind::Cuda, DeviceKind::Auto}, [&] {
    programStream() = isInRegion ? newStream() : nullptr;
    int* const first = allocate(MemoryKind::Device);
    int* const second = allocate(MemoryKind::Device);
    seen.clear();
    EXPECT_EQ(increment(second, first), "ran");
    EXPECT_EQ(increment(first, second), "ran");
    EXPECT_EQ(seen, (std::vector{0, 1, 1, 2}));
  });
}

TEST_F(CudaProgram, AutoFollowsItToAnotherGpu) {
  int* const near = allocate(MemoryKind::Device);
  enter(1);
  int* const far = allocate(MemoryKind::Device);
  leave();
  inEachSetting({DeviceKind::Auto}, [&] {
    EXPECT_EQ(increment(host.data(), far), "ran");
    EXPECT_CONTAINS(trace(), "cuda:1");
    EXPECT_CONTAINS(increment(near, far), "'in' lies in the memory of cuda:1, but the nest runs on cuda:0");
  });
  inEachSetting({DeviceKind::Cuda}, [&] { EXPECT_CONTAINS(increment(host.data(), far), "runs on cuda:0"); });
}

class CudaAuto : public Cuda {
protected:
  CudaAuto() {
    shareCache();
    driver.deviceGetAttribute = withAttribute<cu::multiprocessorCount, 1 << 20>;
  }
  /// Returns the first letter of the device that ran it.
  char step(double cpuSeconds) {
    rig.nest.work = cpuSeconds * rig.cpu.operationsPerSecond(rig.nest.descriptor());
    rig.takeTotals();
    rig.increment({data.data(), 0}, {data.data(), 0}, 1, 4);
    awaitBackground(60);
    ++steps;
    return trace().find("\"cpu\"") != std::string::npos ? 'c' : 'G';
  }
  std::string repeat(int times, double cpuSeconds, const std::function<void()>& between) {
    std::string devices;
    for (int i = 0; i < times; ++i) {
      devices += step(cpuSeconds);
      between();
    }
    return devices;
  }
  void warmUp() {
    EXPECT_EQ(step(1000), 'G');
    rig.stage->finish();
  }

  std::vector<int> data = std::vector<int>(4);
  int steps = 0;
  CpuDevice cpu{settings};
  AutoDevice automatic{cpu, [this] { return findCudaGpu(settings, loaders); }};
  StageRig rig{automatic, settings};
};

// Such a step saves 8.5 µs on the GPU, and its copies cost 20 µs.
constexpr double briefSeconds = 18.5e-6;

TEST_F(CudaAuto, MovesOnceTheStepsWouldHavePaidForTheCopiesAndThenStays) {
  EXPECT_EQ(step(briefSeconds), 'c');
  EXPECT_EQ(automatic.gpu(), nullptr);
  warmUp();
  EXPECT_EQ(repeat(6, briefSeconds, [] {}), "ccGGGG");
  EXPECT_TRUE(rig.stage->wouldUseGpu(*rig.nest.preparedCall()));
  EXPECT_EQ(step(1e-9), 'G');
  rig.stage->finish();
  EXPECT_EQ(step(1e-9), 'c');
  EXPECT_FALSE(rig.stage->wouldUseGpu(*rig.nest.preparedCall()));
  EXPECT_EQ(data[3], steps);
}

TEST_F(CudaAuto, GivesUpWhereTheHostKeepsTakingTheArraysBack) {
  warmUp();
  EXPECT_EQ(repeat(10, briefSeconds, [&] { rig.stage->finish(); }), "cccccccccc");
  const std::string devices = repeat(100, briefSeconds, [&] { rig.touch(data.data(), 4, MDH_WRITE); });
  EXPECT_LE(std::ranges::count(devices, 'G'), 7) << devices;
  EXPECT_EQ(data[3], steps);
  rig.stage->finish();
}

TEST_F(CudaAuto, KeepsBothDevicesCoherent) {
  warmUp();
  NestState& state = rig.nest.preparedCall()->state();
  rig.nest.work = 1e15;
  rig.beforeSubmit = [&, turn = 0]() mutable { state.keptOnCpu.store(++turn % 5 < 2); };
  checkRandomRegion(rig, 7, 400);
  EXPECT_TRUE(trace().find("\"cpu\"") != std::string::npos && rig.takeTotals().toDevice > 0);
}

TEST_F(CudaAuto, TheCpuTakesAStepForWhichTheGpuHasNoRoom) {
  settings.deviceMemory = 1000;
  EXPECT_EQ(step(1000), 'G');
  RelayNest huge(data.data());
  huge.work = 1e15;
  testing::internal::CaptureStderr();
  rig.submit(huge);
  EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), "The CPU takes over this nest");
  rig.stage->finish();
  EXPECT_EQ(data, (std::vector{42, 1, 1, 1}));
}

} // namespace
} // namespace mdh::runtime

// The choices of `auto`, and its work in the background.
#include "runtime/auto_device.h"
#include "runtime/background.h"
#include "tests/runtime/fixture.h"

#include <cstdlib>
#include <thread>

namespace mdh::runtime {
namespace {

/// Holds up the background until a test opens it.
class Gate {
public:
  void close() { isOpen_ = false; }
  void open() {
    isOpen_ = true;
    ASSERT_TRUE(awaitBackground(60));
  }
  void pass() const {
    while (!isOpen_)
      std::this_thread::yield();
  }

private:
  std::atomic<bool> isOpen_{true};
};

struct Driver {
  Gate gate;
  std::atomic<int> searches{0}, builds{0};
  std::function<void()> build = [] {};
  std::function<const char*()> run = [] { return nullptr; };
};

class FakeGpu final : public Device {
public:
  explicit FakeGpu(Driver& driver) : driver_(driver) {
    driver.gate.pass();
    ++driver.searches;
  }
  const char* run(Call&, Report& report) override {
    report.device = "gpu";
    return driver_.run();
  }
  std::function<void()> buildFor(Call&) override {
    if (driver_.builds > 0)
      return nullptr;
    return [this] {
      driver_.gate.pass();
      driver_.build();
      ++driver_.builds;
    };
  }
  double operationsPerSecond(const mdh_nest&) override { return 5e12; }

private:
  Driver& driver_;
};

class Auto : public testing::Test {
protected:
  Auto() {
    nest.choose = [&](const mdh_device_facts& facts) {
      workers = facts.workers;
      return Launches();
    };
  }

  /// Runs a call that takes the CPU that long to compute.
  std::string_view deviceFor(double seconds) {
    nest.work = seconds * cpu.operationsPerSecond(nest.descriptor());
    Report report;
    EXPECT_EQ(device.run(*nest.preparedCall(), report), nullptr);
    return report.device;
  }

  TestNest nest;
  long long workers = 0;
  Driver driver;
  CpuDevice cpu{readSettings([](std::string_view name) { return name == "MDH_THREADS" ? "2" : nullptr; })};
  AutoDevice device{cpu, [&] { return std::make_unique<FakeGpu>(driver); }};
};

TEST_F(Auto, KeepsATinyCallOnTheCaller) {
  EXPECT_EQ(deviceFor(1e-8), "cpu");
  EXPECT_EQ(workers, 1);
  EXPECT_EQ(deviceFor(1e-4), "cpu");
  EXPECT_EQ(workers, 2);
}

TEST_F(Auto, NeverLoadsADriverWhereCopiesWouldCostMore) {
  nest.touch(nest.addBuffer("large", &workers, 8), MDH_WRITE, 0, {{1LL << 32, 8}});
  for (int i = 0; i < 100; ++i)
    EXPECT_EQ(deviceFor(2), "cpu");
  EXPECT_TRUE(awaitBackground(60) && driver.searches == 0);
}

TEST_F(Auto, AnswersOnTheCpuWhileTheDriverLoadsAndTheKernelsBuild) {
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(deviceFor(0.01), "cpu");
  driver.gate.open();
  for (const std::atomic<int>* steps : {&driver.searches, &driver.builds}) {
    driver.gate.close();
    for (int i = 0; i < 20; ++i)
      EXPECT_EQ(deviceFor(0.01), "cpu");
    EXPECT_EQ(*steps, 0);
    driver.gate.open();
    EXPECT_EQ(*steps, 1);
  }
  EXPECT_EQ(deviceFor(0.01), "gpu");
  EXPECT_EQ(deviceFor(1e-5), "cpu");
  EXPECT_EQ(driver.searches, 1);
}

TEST_F(Auto, WaitsWhereOneCallPaysForEverything) { EXPECT_EQ(deviceFor(1000), "gpu"); }

TEST_F(Auto, TakesOverForGoodAfterAFailedBuild) {
  driver.build = [] { throw Error("cannot build"); };
  testing::internal::CaptureStderr();
  EXPECT_EQ(deviceFor(1000), "cpu");
  EXPECT_EQ(deviceFor(1000), "cpu");
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "mdh: warning: test.c:7: cannot build\nThe CPU takes over this nest.\n");
}

TEST_F(Auto, TakesOverFromADriverThatDoesNotLoad) {
  AutoDevice broken(cpu, []() -> std::unique_ptr<Device> { throw Error("no driver"); });
  nest.work = 1e15;
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) {
    Report report;
    EXPECT_EQ(broken.run(*nest.preparedCall(), report), nullptr);
    EXPECT_EQ(report.device, "cpu");
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "mdh: warning: no driver\nThe CPU takes over.\n");
}

TEST_F(Auto, TakesOverForGoodFromAGpuThatFails) {
  driver.run = []() -> const char* { throw Error("out of memory"); };
  testing::internal::CaptureStderr();
  EXPECT_EQ(deviceFor(1000), "cpu");
  EXPECT_EQ(deviceFor(1000), "cpu");
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "mdh: warning: test.c:7: out of memory\nThe CPU takes over this nest.\n");
}

TEST_F(Auto, TakesOverFromAGpuThatLacksAType) {
  driver.run = [] { return "the device lacks double"; };
  EXPECT_EQ(deviceFor(1000), "cpu");
}

TEST_F(Auto, DoesNotRepeatACallThatHasWritten) {
  driver.run = []() -> const char* { throw LostResults("copy failed"); };
  EXPECT_EQ(errorOf([&] { deviceFor(1000); }), "copy failed");
}

TEST(Background, RunsOneTaskAtATime) {
  Gate gate;
  gate.close();
  ASSERT_TRUE(startInBackground([&] { gate.pass(); }));
  EXPECT_FALSE(startInBackground([] { FAIL(); }));
  EXPECT_FALSE(awaitBackground(0.002));
  gate.open();
}

TEST(Background, EndsBeforeAFork) {
  static std::atomic<bool> ended;
  ended = false;
  ASSERT_TRUE(startInBackground([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ended = true;
  }));
  EXPECT_TRUE(holdsInChild([] { return ended && awaitBackground(0); }));
}

TEST(Background, EndsBeforeEvenItsOwnExitHandlersRun) {
  static std::atomic<int> step{0};
  EXPECT_TRUE(holdsInChild([]() -> bool {
    startInBackground([] {
      std::atexit([] { std::_Exit(step == 2 && !startInBackground([] {}) ? 0 : 1); });
      step = 1;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      step = 2;
    });
    while (step == 0)
      std::this_thread::yield();
    std::exit(1);
  }));
}

} // namespace
} // namespace mdh::runtime

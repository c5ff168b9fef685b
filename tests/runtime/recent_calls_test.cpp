#include "tests/runtime/fixture.h"

#include <algorithm>
#include <thread>

namespace mdh::runtime {
namespace {

class RecentCalls : public TestWithFolder {
protected:
  enum Argument : uint8_t { Columns = 1, Out = 6, In = 7 };

  RecentCalls() {
    nest.roles.assign(In + 1, 8);
    nest.roles[Columns] += MDH_DECIDES;
    nest.choose = [this, choose = nest.choose](const mdh_device_facts& facts) {
      ++choices;
      return choose(facts);
    };
  }

  void runThrice(Runtime& on) {
    for (int i = 0; i < 3; ++i)
      ASSERT_TRUE(runNest(on, nest));
  }

  /// Checks the results, too.
  bool runsAt(int out, int in) {
    nest.argument(Out).pointer = &data[out];
    nest.argument(In).pointer = &data[in];
    std::vector<int> expected = data;
    const bool ran = runNest(runtime, nest);
    for (const int at : {0, 1, 4, 5})
      expected[out + at] = ran ? expected[in + at] + 1 : expected[out + at];
    EXPECT_EQ(data, expected);
    return ran;
  }

  Runtime runtime{settingsFor(DeviceKind::Cpu)};
  std::vector<int> data = countingInts(40);
  IncrementNest nest{{data.data(), 4}, {&data[20], 4}, 2, 2};
  int choices = 0;
};

TEST_F(RecentCalls, ServeOtherAddressesWithoutAnotherChoice) {
  int epilogues = 0;
  nest.epilogue = [&] { ++epilogues; };
  for (int out = 0; out < 10; ++out)
    EXPECT_TRUE(runsAt(out, 30 - out));
  EXPECT_EQ(choices, 2);
  EXPECT_EQ(epilogues, 10);
  EXPECT_EQ(std::ranges::count(trace(), '\n'), 10);
  EXPECT_CONTAINS(trace().substr(trace().rfind('{')), R"("kernels":["increment"])");
}

TEST_F(RecentCalls, NoticeEveryOverlap) {
  for (int round = 0; round < 3; ++round)
    for (int distance = -8; distance <= 8; ++distance) {
      const int away = std::abs(distance);
      EXPECT_EQ(runsAt(10, 10 + distance), away == 2 || away > 5) << distance;
    }
}

TEST_F(RecentCalls, TrustSlicesAtADistanceThatHasPassed) {
  runThrice(runtime);
  for (int out = 0; out < 10; ++out)
    EXPECT_TRUE(runsAt(out, out + 2));
  EXPECT_EQ(choices, 3);
}

TEST_F(RecentCalls, TellSizesApartButNotTheBytesBeyondAnArgument) {
  const unsigned size = nest.addValue(0);
  nest.roles.push_back(2 + MDH_DECIDES);
  for (int round = 0; round < 5; ++round) {
    nest.argument(size).i64 = round * 0x0101010101010101;
    nest.argument(size).i16 = 7;
    EXPECT_TRUE(runsAt(0, 20));
  }
  EXPECT_EQ(choices, 2);
  nest.failedGuard = "the size is wrong";
  nest.argument(size).i16 = 7 + 256;
  EXPECT_FALSE(runsAt(0, 20));
  nest.argument(size).i16 = 7;
  EXPECT_TRUE(runsAt(0, 20));
}

TEST_F(RecentCalls, BelongToOneThreadAndOneRuntime) {
  runThrice(runtime);
  std::thread([&] { runThrice(runtime); }).join();
  EXPECT_EQ(choices, 4);
  Runtime other(settingsFor(DeviceKind::Auto));
  runThrice(other);
  EXPECT_GT(choices, 4);
}

TEST_F(RecentCalls, AreNotThoseOfAnUnloadedLibrary) {
  runThrice(runtime);
  const std::unique_ptr<NestState> unloaded(static_cast<NestState*>(std::exchange(*nest.descriptor().state, nullptr)));
  nest.failedGuard = "it is another nest";
  EXPECT_FALSE(runsAt(0, 20));
}

TEST_F(RecentCalls, SurviveACallThatInterruptsThem) {
  runThrice(runtime);
  int depth = 0;
  nest.epilogue = [&] {
    if (++depth == 1)
      runThrice(runtime);
  };
  EXPECT_TRUE(runsAt(0, 20));
  EXPECT_EQ(choices, 4);
}

TEST_F(RecentCalls, KeepLocalAndScratchMemory) {
  int out = 0;
  RelayNest relay(&out), larger(&out, 5'000'000);
  relay.roles.assign(4, 8);
  for (int round = 0; round < 5; ++round) {
    out = 0;
    EXPECT_TRUE(runNest(runtime, round == 3 ? larger : relay));
    EXPECT_EQ(out, 42);
  }
}

TEST_F(RecentCalls, LeaveOutWhatAGpuMayTakeLater) {
  Runtime automatic(settingsFor(DeviceKind::Auto));
  nest.work = 1e8;
  runThrice(automatic);
  EXPECT_EQ(choices, 3);
}

} // namespace
} // namespace mdh::runtime

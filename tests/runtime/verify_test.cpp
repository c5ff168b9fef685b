// Whole nests under MDH_VERIFY are in tests/lit/verify.
#include "runtime/verify/number.h"
#include "runtime/verify/spelling.h"
#include "tests/runtime/fixture.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace mdh::runtime {
namespace {

Number real(double value, double radius = 0) { return {.real = value, .slack = {.radius = radius}}; }

TEST(Bounds, HoldForASumInAnyOrder) {
  std::mt19937 engine(1); // NOLINT(cert-msc32-c, cert-msc51-cpp): tests are seeded.
  std::vector<float> terms(500);
  Number sum;
  double magnitude = 0;
  for (float& term : terms) {
    term = std::ldexp(static_cast<float>(engine() % 20001) - 10000, static_cast<int>(engine() % 20));
    sum = operate(MDH_OP_ADD, MDH_F32, sum, real(term));
    magnitude += std::abs(term);
  }
  sum = settled(MDH_F32, sum);
  EXPECT_LT(sum.slack.radius, 503 * 0x1p-24 * magnitude);
  for (int round = 0; round < 50; ++round) {
    std::ranges::shuffle(terms, engine);
    float other = 0;
    for (const float term : terms)
      other += term;
    EXPECT_LE(std::abs(other - sum.real), sum.slack.radius);
  }
}

TEST(Bounds, SurviveTheWayThroughTheBitsOfAHalf) {
  const auto throughBits = [](const Number& half) {
    return reinterpret(MDH_U16, MDH_F16, reinterpret(MDH_F16, MDH_U16, half));
  };
  const Number near = throughBits(real(-3, 0.01));
  EXPECT_EQ(near.real, -3);
  EXPECT_NEAR(near.slack.radius, 0.01, 0x1p-9);
  EXPECT_TRUE(throughBits(real(0x1p-24)).slack.isExact());
  EXPECT_EQ(throughBits(real(0.5, 0.6)).slack.radius, unbounded);
  EXPECT_EQ(throughBits(real(65504, 20)).slack.radius, unbounded);
}

TEST(Bounds, SurviveTheWayThroughTheBitsOfABfloat) {
  const Number bits = reinterpret(MDH_BF16, MDH_U16, real(-0x3p40, 0x1p36));
  const Number near = reinterpret(MDH_U16, MDH_BF16, bits);
  EXPECT_EQ(bits.integer, 0xd440);
  EXPECT_EQ(near.real, -0x3p40);
  EXPECT_EQ(near.slack.radius, 0x1p36);
}

TEST(Bounds, CoverALongSumThatTheLoopGetsWrong) {
  // In order, a float that counts 2^25 ones stops at 2^24.
  Number sum = real(1);
  for (int doubling = 0; doubling < 25; ++doubling)
    sum = operate(MDH_OP_ADD, MDH_F32, sum, sum);
  EXPECT_GE(settled(MDH_F32, sum).slack.radius, 0x1p24);
}

TEST(Bounds, LeaveExactWhatIsRoundedAsInC) {
  EXPECT_TRUE(operate(MDH_OP_DIV, MDH_F32, real(1), real(3)).slack.isExact());
  EXPECT_TRUE(call(*findFunction("sqrt"), MDH_F32, real(2), {}).slack.isExact());
  EXPECT_TRUE(convert(MDH_F32, MDH_I32, real(2.5, 0.25)).slack.isExact());
  EXPECT_TRUE(operate(MDH_OP_LT, MDH_F64, real(1, 0.25), real(2, 0.25)).slack.isExact());
  EXPECT_EQ(operate(MDH_OP_MUL, MDH_I8, {.integer = 100}, {.integer = 2}).integer, -56);
}

TEST(Bounds, GrowAtStepsAndPoles) {
  EXPECT_EQ(convert(MDH_F32, MDH_I32, real(2.875, 0.25)).slack.radius, 1);
  EXPECT_GE(call(*findFunction("floor"), MDH_F32, real(2.875, 0.25), {}).slack.radius, 1);
  EXPECT_EQ(operate(MDH_OP_LT, MDH_F64, real(1, 0.75), real(2, 0.5)).slack.radius, unbounded);
  EXPECT_EQ(operate(MDH_OP_DIV, MDH_F32, real(1), real(0.5, 1)).slack.radius, unbounded);
  EXPECT_EQ(call(*findFunction("tan"), MDH_F64, real(1.57, 0.01), {}).slack.radius, unbounded);
  EXPECT_EQ(call(*findFunction("log"), MDH_F64, real(0.5, 1), {}).slack.radius, unbounded);
}

TEST(Spelling, FollowsArraysAndMembers) {
  // struct { char tag; struct { double mass; float at[3]; }; } (*grid)[n], with n = 5.
  TestNest nest;
  const auto length = static_cast<int>(nest.addValue(5));
  const unsigned grid = nest.addBuffer("grid", nullptr, sizeof(float));
  const auto parts = std::to_array<mdh_part>({{nullptr, 0, 32, length, 0},
                                              {nullptr, 0, 32, -1, 1},
                                              {"tag", 0, 1, -1, 2},
                                              {"", 8, 24, -1, 2},
                                              {"mass", 0, 8, -1, 3},
                                              {"at", 8, 12, -1, 3},
                                              {nullptr, 0, 4, -1, 4}});
  const mdh_shape shape{"grid", nullptr, MDH_F32, 0, parts.size(), parts.data()};
  const mdh_replay replay{MDH_REPLAY_VERSION, 0, 0, 0, 0, nullptr, nullptr, &shape};
  mdh_nest descriptor = nest.descriptor();
  descriptor.replay = &replay;
  const Call prepared(descriptor, nest.arguments());
  EXPECT_EQ(spellElement(prepared, grid, (13 * 32) + 20, 0).text, "grid[2][3].at[1]");
  EXPECT_EQ(spellElement(prepared, grid, -32 + 8, 0).text, "grid[-1][4].mass");
  EXPECT_EQ(spellElement(prepared, grid, 0, 0).text, "grid[0][0].tag");
  EXPECT_EQ(spellElement(prepared, grid, 4, 0).text, "byte 4 of grid[0][0]");
}

using Verifying = TestWithFolder;

TEST_F(Verifying, RunsAnOlderNestUncheckedWithOneWarning) {
  Settings settings = settingsFor(DeviceKind::Cpu);
  settings.verify = true;
  Runtime runtime(settings);
  std::vector<int> data(2);
  IncrementNest nest({&data[1], 1}, {data.data(), 1}, 1, 1);
  mdh_nest& descriptor = nest.descriptor();
  descriptor.size = offsetof(mdh_nest, replay);
  mdh_call notes;
  testing::internal::CaptureStderr();
  EXPECT_TRUE(runtime.begin(notes, descriptor, nest.arguments()));
  EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), "test.c:7: MDH_VERIFY=1 cannot check this nest");
  testing::internal::CaptureStderr();
  EXPECT_TRUE(runtime.begin(notes, descriptor, nest.arguments()));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(data[1], 1);
}

} // namespace
} // namespace mdh::runtime

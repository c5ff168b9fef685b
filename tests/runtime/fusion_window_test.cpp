#include "runtime/regions/fusion_window.h"
#include "tests/runtime/test_nest.h"

#include <gtest/gtest.h>

namespace mdh::runtime {
namespace {

using Log = std::vector<std::string>;

class Recorder final : public Stage {
public:
  void submit(Step step) override {
    std::string line = step.nest->nest->location;
    for (const std::string_view member : step.locations.size() > 1 ? step.locations : std::vector<std::string_view>())
      line.append(" ").append(member);
    log.push_back(line);
  }
  Span touch(Span /*bytes*/, unsigned /*use*/) override { return allAddresses; }
  void forget(Span /*bytes*/) override { log.emplace_back("forget"); }
  void wait() override {}
  void finish() override {}
  [[nodiscard]] bool isIdle() const override { return true; }
  bool wouldUseGpu(Call& /*call*/) override { return isGpu; }

  Log log;
  bool isGpu = false;
};

constexpr long long length = 8;

/// Overwrites one array from another.
struct Copy : TestNest {
  Copy(const char* name, const int* out, const int* in, long long count = length) {
    location = name;
    touch(addBuffer("out", out, sizeof(int)), MDH_OVERWRITE, 0, {{count, sizeof(int)}});
    touch(addBuffer("in", in, sizeof(int)), MDH_READ, 0, {{count, sizeof(int)}});
    checkOverlap(0, 1);
  }

  const mdh_region_nest* inRegion() {
    region = {.size = sizeof region,
              .nest = &descriptor(),
              .inspect_survey = nullptr,
              .inspect_prepare = nullptr,
              .inspect_epilogue = nullptr,
              .survey_reads_rows = 0,
              .slices = nullptr,
              .fusion_count = static_cast<unsigned>(fusions.size()),
              .fusions = fusions.data()};
    return &region;
  }

  mdh_region_nest region{};
  std::vector<const mdh_fusion*> fusions;
};

/// `first` copies a to b, and `second` b to c. Both fusions copy a to c, and only `omitting` admits that it skips b.
class FusionWindowTest : public testing::Test {
protected:
  FusionWindowTest() {
    auto owned = std::make_unique<Recorder>();
    last_ = owned.get();
    window_ = makeFusionWindow(std::move(owned));
    arguments_[0] = {0, first_.addValue(reinterpret_cast<intptr_t>(static_cast<TestNest*>(&fused_)))};
    first_.fusions = {&keeping_};
    omitting_.omission_count = 1;
    omitting_.fused = omitted_.inRegion();
  }

  void submit(Copy& nest) {
    const mdh_region_nest* descriptor = nest.inRegion();
    window_->submit({.nest = descriptor, .call = nest.preparedCall(), .locations = {nest.location}});
  }
  void submitBoth() {
    submit(first_);
    submit(second_);
  }
  static Span spanOf(const int* array, long long count = length) {
    return {reinterpret_cast<intptr_t>(array), reinterpret_cast<intptr_t>(array + count)};
  }

  std::array<int, 5 * length> memory_{};
  int *a_ = memory_.data(), *b_ = a_ + length, *c_ = b_ + length, *d_ = c_ + length, *e_ = d_ + length;
  Copy first_{"first", b_, a_}, second_{"second", c_, b_}, fused_{"fused", c_, a_}, omitted_{"omitting", c_, a_};
  std::array<const mdh_nest*, 2> members_{&first_.descriptor(), &second_.descriptor()};
  std::array<mdh_place, 3> arguments_{{{}, {1, 1}, {0, 2}}};
  mdh_tie tie_{{0, 0}, {1, 1}};
  mdh_omission omission_{{0, 0}, 0};
  mdh_fusion keeping_{sizeof keeping_,   1,     1,         0, 2, 3, 1, 0, fused_.inRegion(), members_.data(),
                      arguments_.data(), &tie_, &omission_};
  mdh_fusion omitting_ = keeping_;
  Recorder* last_ = nullptr;
  std::unique_ptr<Stage> window_;
};

const Log unfused{"first", "second"};

TEST_F(FusionWindowTest, MembersInOrderFuse) {
  submit(first_);
  EXPECT_FALSE(window_->isIdle());
  submit(second_);
  EXPECT_EQ(last_->log, Log{"fused first second"});
  EXPECT_TRUE(window_->isIdle());
}

TEST_F(FusionWindowTest, ACallThatBreaksOneFusionMayStartTheNext) {
  submit(first_);
  submitBoth();
  EXPECT_EQ(last_->log, (Log{"first", "fused first second"}));
}

TEST_F(FusionWindowTest, ABrokenTieKeepsTheMembersApart) {
  second_.argument(2).pointer = d_;
  submitBoth();
  EXPECT_EQ(last_->log, unfused);
}

TEST_F(FusionWindowTest, SoDoesAGuard) {
  fused_.failedGuard = "the extents differ";
  submitBoth();
  EXPECT_EQ(last_->log, unfused);
}

TEST_F(FusionWindowTest, SoDoesAnOverlap) {
  second_.argument(1).pointer = a_;
  submitBoth();
  EXPECT_EQ(last_->log, unfused);
}

TEST_F(FusionWindowTest, SoDoesTheKindOfDevice) {
  keeping_.suits_cpu = 0;
  submitBoth();
  last_->isGpu = true;
  submitBoth();
  EXPECT_EQ(last_->log, (Log{"first", "second", "fused first second"}));
}

TEST_F(FusionWindowTest, TheHostMayTouchWhatDoesNotConflict) {
  submit(first_);
  EXPECT_EQ(window_->touch(spanOf(a_, 1), MDH_READ).end, spanOf(b_).begin);
  const Span free = window_->touch(spanOf(d_, 1), MDH_WRITE);
  EXPECT_EQ(free.begin, spanOf(b_).end);
  EXPECT_EQ(free.end, allAddresses.end);
  EXPECT_EQ(last_->log, Log());
}

TEST_F(FusionWindowTest, AConflictOrTheEndReleasesACall) {
  submit(first_);
  window_->touch(spanOf(b_ + 7, 1), MDH_READ);
  submit(first_);
  window_->touch(spanOf(a_, 1), MDH_WRITE);
  submit(first_);
  window_->forget(spanOf(a_));
  submit(first_);
  window_->finish();
  EXPECT_EQ(last_->log, (Log{"first", "first", "first", "forget", "first"}));
  EXPECT_TRUE(window_->isIdle());
}

class OmissionTest : public FusionWindowTest {
protected:
  OmissionTest() { first_.fusions = {&omitting_, &keeping_}; }
};

TEST_F(OmissionTest, ForgottenBytesAreDead) {
  submitBoth();
  window_->forget(spanOf(b_));
  submitBoth();
  window_->forget(spanOf(b_, length - 1));
  EXPECT_EQ(last_->log, (Log{"omitting first second", "forget", "fused first second", "forget"}));
}

TEST_F(OmissionTest, ALoopWritesThemOnlyInItsLastTrip) {
  submitBoth();
  submitBoth();
  window_->finish();
  EXPECT_EQ(last_->log, (Log{"omitting first second", "fused first second"}));
}

TEST_F(OmissionTest, AReaderKeepsThemAlive) {
  Copy shorter("shorter", b_, d_, length - 1), reader("reader", e_, b_);
  submitBoth();
  submit(shorter);
  submit(reader);
  EXPECT_EQ(last_->log, (Log{"fused first second", "shorter", "reader"}));
}

TEST_F(OmissionTest, TheyMustLieApartFromTheRest) {
  first_.argument(2).pointer = b_;
  submitBoth();
  EXPECT_EQ(last_->log, Log{"fused first second"});
}

TEST_F(OmissionTest, TheWaitIsBounded) {
  Copy other("other", d_, e_);
  submitBoth();
  for (size_t held = 2; held < mostHeldCalls; ++held)
    submit(other);
  EXPECT_EQ(last_->log, Log());
  submit(other);
  ASSERT_EQ(last_->log.size(), mostHeldCalls);
  EXPECT_EQ(last_->log.front(), "fused first second");
}

} // namespace
} // namespace mdh::runtime

// The overlap test and the transfer plan, against sets of single bytes.
#include "runtime/transfer_plan.h"
#include "tests/runtime/fixture.h"

#include <random>

namespace mdh::runtime {
namespace {

using Steps = std::vector<mdh_step>;

/// No test here touches the memory itself.
const std::array<std::byte, 8192> arena alignas(64){};
const std::byte* const middle = arena.data() + arena.size() / 2;

struct Access {
  long long first;
  unsigned size;
  Steps steps;
  unsigned use = MDH_READ;
};

/// How often each byte of the arena is touched.
class Bytes {
public:
  void add(long long offset, long long width, std::span<const mdh_step> steps) {
    if (steps.empty())
      for (long long i = 0; i < width; ++i)
        ++counts_.at(offset + i + arena.size() / 2);
    else
      for (long long n = 0; n < steps[0].count; ++n)
        add(offset + n * steps[0].stride, width, steps.subspan(1));
  }
  void add(const Access& access) { add(access.first, access.size, access.steps); }
  void addCopies(const std::vector<ByteSet>& sets) {
    for (const ByteSet& set : sets)
      forEachCopy(set, [&](const PitchedCopy& copy) {
        EXPECT_GE(copy.rows.stride, copy.width);
        EXPECT_GE(copy.slices.stride, copy.rows.count * copy.rows.stride);
        EXPECT_EQ(copy.slices.stride % copy.rows.stride, 0);
        add(copy.address - reinterpret_cast<intptr_t>(middle), copy.width, Steps{copy.rows, copy.slices});
      });
  }
  [[nodiscard]] bool meets(const Bytes& other) const {
    return anyByte(other, [](int own, int others) { return own > 0 && others > 0; });
  }
  [[nodiscard]] bool within(const Bytes& other) const {
    return !anyByte(other, [](int own, int others) { return own > 0 && others == 0; });
  }
  [[nodiscard]] bool repeats() const { return std::ranges::max(counts_) > 1; }

private:
  bool anyByte(const Bytes& other, bool (*holds)(int, int)) const {
    const int* own = counts_.data();
    const int* others = other.counts_.data();
    for (size_t i = 0, size = counts_.size(); i < size; ++i)
      if ((own[i] | others[i]) != 0 && holds(own[i], others[i]))
        return true;
    return false;
  }
  std::array<int, arena.size()> counts_{};
};

class Draw {
public:
  explicit Draw(unsigned seed) : engine_(seed) {}
  long long between(long long low, long long high) {
    return low + static_cast<long long>(engine_() % (high - low + 1));
  }

  /// Half of the strides come from a few pitches, so that accesses often share them.
  Access access() {
    Access drawn{.first = between(-60, 60), .size = 1U << between(0, 3), .steps = {}};
    for (long long i = between(0, 3); i > 0; --i) {
      const std::array<long long, 6> pitches{drawn.size, 2LL * drawn.size, 24, 72, -72, 216};
      const long long stride = between(0, 1) == 0 ? pitches[between(0, 5)] : between(-100, 100);
      drawn.steps.push_back({.count = between(1, 5), .stride = stride});
    }
    drawn.use = between(MDH_READ, MDH_OVERWRITE);
    return drawn;
  }

private:
  std::mt19937 engine_;
};

/// Each access gets its own buffer, at one address.
void addAccesses(TestNest& nest, const std::vector<Access>& accesses) {
  for (const Access& access : accesses)
    nest.touch(nest.addBuffer("a", middle, access.size), access.use, access.first, access.steps);
}

bool overlap(Access first, const Access& second) {
  first.use = MDH_WRITE;
  TestNest nest;
  addAccesses(nest, {first, second});
  nest.checkOverlap(0, 1);
  return static_cast<bool>(checkOverlaps(*nest.preparedCall()));
}

Transfers transfersOf(const std::vector<Access>& accesses) {
  TestNest nest;
  addAccesses(nest, accesses);
  const auto call = nest.preparedCall();
  const Layout layout = planLayout(*call).value();
  Transfers all;
  for (const Allocation& allocation : layout.allocations) {
    const Transfers transfers = planTransfers(*call, allocation);
    for (const ByteSet& set : transfers.toDevice)
      EXPECT_TRUE(allocation.span.begin <= set.base && set.span().end <= allocation.span.end);
    std::ranges::copy(transfers.toDevice, std::back_inserter(all.toDevice));
    std::ranges::copy(transfers.fromDevice, std::back_inserter(all.fromDevice));
  }
  return all;
}

std::vector<PitchedCopy> copiesIn(const std::vector<ByteSet>& sets) {
  std::vector<PitchedCopy> copies;
  for (const ByteSet& set : sets)
    forEachCopy(set, [&](const PitchedCopy& copy) { copies.push_back(copy); });
  return copies;
}

/// The access, and the gaps that may be copied with it: those of its shortest stride, if that is short.
void addWithRowGaps(Bytes& bytes, const Access& access) {
  Steps steps = access.steps;
  std::erase_if(steps, [](const mdh_step& step) { return step.stride == 0; });
  std::ranges::sort(steps, {}, [](const mdh_step& step) { return std::abs(step.stride); });
  const auto isShort = [&](const mdh_step& step) { return std::abs(step.stride) <= access.size; };
  const bool denseRows = std::ranges::any_of(steps, [&](auto step) { return std::abs(step.stride) == access.size; }) &&
                         std::abs(steps[0].stride) == access.size;
  const auto row = std::ranges::find_if_not(steps, isShort);
  if (!denseRows && row != steps.end() && std::abs(row->stride) <= 64) {
    // Later steps that continue the row belong to it.
    const long long stride = std::abs(row->stride);
    for (mdh_step& step : std::span(row, steps.end()))
      if (std::abs(step.stride) == stride)
        step = {.count = (step.count - 1) * stride + 1, .stride = step.stride / stride};
  }
  bytes.add(access.first, access.size, steps);
}

TEST(Overlap, AgreesWithBruteForce) {
  Draw draw(1);
  int overlapping = 0;
  constexpr int rounds = 5000;
  for (int round = 0; round < rounds; ++round) {
    const Access first = draw.access();
    const Access second = draw.access();
    Bytes firstBytes;
    Bytes secondBytes;
    firstBytes.add(first);
    secondBytes.add(second);
    const bool expected = firstBytes.meets(secondBytes);
    ASSERT_EQ(overlap(first, second), expected) << "round " << round;
    overlapping += expected ? 1 : 0;
  }
  EXPECT_GT(overlapping, rounds / 10);
  EXPECT_LT(overlapping, rounds * 9 / 10);
}

TEST(Overlap, TellsLargeSlicesOfOneArrayApart) {
  constexpr long long n = 1'000'000;
  constexpr long long pitch = 4 * (2 * n + 3);
  const Steps block{{n, pitch}, {n, 4}};
  EXPECT_FALSE(overlap({0, 4, block}, {4 * n, 4, block}));
  EXPECT_TRUE(overlap({0, 4, block}, {4 * n - 4, 4, block}));
  EXPECT_FALSE(overlap({0, 4, block}, {(n - 1) * pitch + 4 * n, 4, {{n, -pitch}, {n, 4}}}));
  EXPECT_FALSE(overlap({0, 4, {{n, 2 * pitch}, {n, 4}}}, {4 * n, 4, {{n, 3 * pitch}, {n / 2, 8}}}));
  EXPECT_FALSE(overlap({0, 4, {{n * n, 8}}}, {4, 4, {{n * n, 24}}}));
  EXPECT_FALSE(overlap({0, 8, {{n, 12 * n + 24}, {n, 12}}}, {8, 4, {{n, 12 * n + 36}, {n, 12}}}));
  EXPECT_FALSE(overlap({0, 4, {{n, pitch + 4}}}, {4, 4, {{n, pitch + 4}}}));
}

TEST(Overlap, AllowsReadsWaiversAndAccessesThatNeverRun) {
  TestNest nest;
  addAccesses(nest, {{0, 4, {{9, 4}}}, {0, 4, {{9, 4}}}, {100, 4, {}, MDH_WRITE}, {100, 4, {}}});
  nest.touchNothing(0, MDH_WRITE);
  nest.checkOverlap(0, 1);
  nest.checkOverlap(2, 3, true);
  EXPECT_FALSE(checkOverlaps(*nest.preparedCall()));
}

TEST(Overlap, RefusesExtentsThatOverflow) {
  EXPECT_TRUE(overlap({0, 4, {{1LL << 40, 1LL << 40}}}, {-8, 4, {}}));
  EXPECT_TRUE(overlap({0, 4, {{3, -(1LL << 60)}}}, {8, 4, {}}));
  EXPECT_FALSE(overlap({0, 4, {{1, std::numeric_limits<long long>::min()}, {2, 8}}}, {4, 4, {}}));
}

TEST(Transfers, CoverTheFootprintsAndStayInTheirRows) {
  Draw draw(2);
  for (int round = 0; round < 2000 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    std::vector<Access> accesses{draw.access()};
    for (long long i = draw.between(0, 4); i > 0; --i) {
      Access next = draw.between(0, 1) == 0 ? draw.access() : accesses.back();
      next.first += next.steps.empty() ? 1 : next.steps[draw.between(0, next.steps.size() - 1)].stride / 2 * 2;
      accesses.push_back(next);
    }
    Bytes needed;
    Bytes written;
    Bytes readable;
    Bytes writable;
    Bytes known;
    for (const Access& access : accesses) {
      (access.use == MDH_OVERWRITE ? known : needed).add(access);
      addWithRowGaps(readable, access);
      if (access.use != MDH_READ) {
        written.add(access);
        addWithRowGaps(writable, access);
      }
    }
    const Transfers transfers = transfersOf(accesses);
    Bytes in;
    Bytes out;
    in.addCopies(transfers.toDevice);
    known.addCopies(transfers.toDevice);
    out.addCopies(transfers.fromDevice);
    EXPECT_TRUE(needed.within(in) && in.within(readable));
    EXPECT_TRUE(written.within(out) && out.within(writable));
    EXPECT_TRUE(out.within(known));
  }
}

TEST(Transfers, CopyEachByteOfAnyStencilOnce) {
  Draw draw(3);
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Steps box{{draw.between(1, 4), 360}, {draw.between(3, 4), 40}, {draw.between(3, 5), 4}};
    std::vector<Access> accesses;
    Bytes expected;
    for (long long i = draw.between(1, 12); i > 0; --i) {
      const long long shift = 360 * draw.between(-1, 1) + 40 * draw.between(-1, 1) + 4 * draw.between(-1, 1);
      expected.add(accesses.emplace_back(Access{shift, 4, box}));
    }
    Bytes in;
    in.addCopies(transfersOf(accesses).toDevice);
    EXPECT_TRUE(in.within(expected) && expected.within(in));
    EXPECT_FALSE(in.repeats());
  }
}

TEST(Transfers, CopyAStarAsLongRows) {
  constexpr long long n = 256;
  const Steps interior{{n - 2, 4 * n * n}, {n - 2, 4 * n}, {n - 2, 4}};
  std::vector<Access> star;
  for (const long long shift : {0LL, 1LL, -1LL, n, -n, n * n, -n * n})
    star.push_back({4 * shift, 4, interior});
  const std::vector<PitchedCopy> copies = copiesIn(transfersOf(star).toDevice);
  EXPECT_EQ(copies.size(), 5U);
  for (const PitchedCopy& copy : copies)
    EXPECT_GE(copy.width, 4 * (n - 2));
}

TEST(Transfers, CollapseAConvolutionsInputIntoOneCopy) {
  const auto copies = copiesIn(transfersOf({{0, 4, {{8, 120}, {8, 12}, {64, 0}, {3, 120}, {3, 12}, {3, 4}}}}).toDevice);
  ASSERT_EQ(copies.size(), 1U);
  EXPECT_EQ(copies[0].width, 10 * 10 * 3 * 4);
}

TEST(Transfers, FillOnlyTheGapsWithinRows) {
  EXPECT_TRUE(transfersOf({{0, 4, {{9, 16}, {3, 4}}, MDH_OVERWRITE}}).toDevice.empty());
  EXPECT_EQ(copiesIn(transfersOf({{0, 4, {{9, 16}, {1, 4}}, MDH_OVERWRITE}}).fromDevice).at(0).bytes(), 36);
  const Transfers member = transfersOf({{0, 4, {{9, 16}}, MDH_OVERWRITE}});
  EXPECT_EQ(copiesIn(member.toDevice).at(0).width, 132);
  EXPECT_EQ(copiesIn(member.fromDevice).at(0).width, 132);
}

TEST(Layout, JoinsBuffersThatOverlapOrAreWaived) {
  TestNest nest;
  addAccesses(nest, {{0, 4, {{9, 8}}}, {4, 4, {{9, 8}}, MDH_WRITE}, {200, 4, {}}, {300, 4, {}}, {404, 4, {}}});
  nest.touchNothing(nest.addBuffer("null", nullptr, 4), MDH_WRITE);
  nest.checkOverlap(2, 3, true);
  const Layout layout = planLayout(*nest.preparedCall()).value();
  EXPECT_EQ(layout.allocationOf, (std::vector<std::optional<size_t>>{0, 0, 1, 1, 2, std::nullopt}));
  EXPECT_TRUE(layout.allocations[0].written);
  EXPECT_FALSE(layout.allocations[1].written);
  EXPECT_EQ(layout.allocations[2].origin, reinterpret_cast<intptr_t>(middle + 384));
}

TEST(Layout, AlignsElementsThatTheHostMisaligns) {
  TestNest nest;
  nest.touch(nest.addBuffer("odd", middle + 1, 4), MDH_READ, 8, {{9, 4}});
  EXPECT_EQ(planLayout(*nest.preparedCall()).value().allocations[0].origin, reinterpret_cast<intptr_t>(middle + 1));
}

} // namespace
} // namespace mdh::runtime

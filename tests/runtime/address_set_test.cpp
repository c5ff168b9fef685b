#include "runtime/address_set.h"

#include <gtest/gtest.h>

#include <random>

namespace mdh::runtime {
namespace {

ByteSet box(int64_t base, int64_t width, std::initializer_list<mdh_step> steps) {
  ByteSet set;
  set.base = base;
  set.width = width;
  for (const mdh_step& step : steps)
    set.addStep(step);
  return set;
}

void countBytes(const ByteSet& set, std::vector<int>& counts) {
  forEachRun(set.steps(), set.base, [&](int64_t address) {
    for (int64_t i = address; i < address + set.width; ++i)
      ++counts.at(i);
  });
}

TEST(AddressSet, MatchesABitmap) {
  constexpr int64_t size = 3000;
  std::mt19937 random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto stride = [&] { return std::array<int64_t, 8>{3, 4, 8, 10, 12, 24, 60, 120}[below(8)]; };
  for (int round = 0; round < 200; ++round) {
    AddressSet set;
    std::vector<int> model(size);
    for (int turn = 0; turn < 12; ++turn) {
      const int64_t operation = below(4);
      const ByteSet operand = operation == 0
                                  ? box(below(1000), 1 + below(300), {})
                                  : box(below(500), 1 + below(6), {{1 + below(9), stride()}, {1 + below(9), stride()}});
      std::vector<int> counts(size);
      countBytes(operand, counts);
      if (operation <= 1 && turn % 2 == 0)
        set.remove(AddressSet(operand));
      else if (operation <= 1)
        set = set.without(AddressSet(operand));
      else
        set.add(AddressSet(operand));
      for (int64_t i = 0; i < size; ++i)
        model[i] = counts[i] == 0 ? model[i] : operation >= 2;

      std::ranges::fill(counts, 0);
      for (const ByteSet& piece : set.pieces())
        countBytes(piece, counts);
      ASSERT_EQ(counts, model);
      ASSERT_EQ(set.size(), std::ranges::count(model, 1));
      ASSERT_EQ(set.empty(), set.size() == 0); // NOLINT(readability-container-size-empty)
      const int64_t address = below(1500);
      ASSERT_EQ(std::min(set.firstFrom(address), size),
                std::find(model.begin() + address, model.end(), 1) - model.begin());
      ASSERT_EQ(std::max<int64_t>(set.endBefore(address), 0),
                model.rend() - std::find(model.rend() - address, model.rend(), 1));
    }
  }
}

TEST(AddressSet, KeepsAHugeGridsShellInAFewPieces) {
  constexpr int64_t row = 1 << 16, plane = row << 14, planes = 1 << 14;
  const AddressSet interior(box(plane + row + 8, row - 16, {{(plane / row) - 2, row}, {planes - 2, plane}}));
  const AddressSet shell = AddressSet(Span{.begin = 0, .end = planes * plane}).without(interior);
  EXPECT_EQ(interior.pieces().size(), 1U);
  EXPECT_LE(shell.pieces().size(), 4U);
  EXPECT_EQ(shell.size() + interior.size(), planes * plane);
}

TEST(AddressSet, HealsItsCutsAndJoinsSingleRows) {
  const AddressSet rows(box(0, 90, {{1000, 100}}));
  AddressSet set = rows;
  for (int64_t probe = 7; probe < 100'000; probe += 1234) {
    set.remove(AddressSet(Span{.begin = probe, .end = probe + 8}));
    set.add(rows);
  }
  EXPECT_EQ(set.pieces().size(), 1U);
  set = {};
  for (int64_t i = 0; i < 1000; ++i)
    set.add(AddressSet(box(100 * i, 90, {})));
  EXPECT_EQ(set.pieces().size(), 1U);
}

} // namespace
} // namespace mdh::runtime

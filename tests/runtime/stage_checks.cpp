#include "tests/runtime/stage_checks.h"

#include "tests/runtime/fixture.h"

#include <random>
#include <unistd.h>

namespace mdh::runtime {

using Totals = StageRig::Totals;

StageRig::StageRig(Device& device, const Settings& settings)
    : traceFile(settings.traceFile), cpu(settings), trace(traceFile), stage(device.makeStage(cpu, &trace)) {
  regionNest_.size = sizeof regionNest_;
}

void StageRig::submit(TestNest& one) {
  beforeSubmit();
  std::unique_ptr<Call> call = one.preparedCall();
  regionNest_.nest = &call->nest();
  stage->submit({.nest = &regionNest_, .call = std::move(call), .locations = {one.location}});
}

void StageRig::increment(Slice out, Slice in, long long rows, long long columns) {
  nest.aim(out, in, rows, columns);
  submit(nest);
}

Span StageRig::spanOf(const int* first, size_t count) {
  return {.begin = reinterpret_cast<intptr_t>(first), .end = reinterpret_cast<intptr_t>(first + count)};
}

std::ostream& operator<<(std::ostream& out, const Totals& totals) {
  return out << totals.toDevice << " bytes in, " << totals.fromDevice << " out in " << totals.writeBacks;
}

Totals StageRig::takeTotals() const {
  const std::string text = readFile(traceFile);
  EXPECT_EQ(truncate(traceFile.c_str(), 0), 0);
  const auto sum = [&](std::string_view key, bool counts) {
    int64_t total = 0;
    for (size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + 1))
      total += counts ? 1 : std::strtoll(&text[at + key.size()], nullptr, 10);
    return total;
  };
  return {sum("to_device\":", false), sum("from_device\":", false), sum("\"nests\":[]", true)};
}

void checkGridsCrossOnce(StageRig& rig) {
  // Each step reads one row higher than it writes, so the top row of each grid is never written.
  constexpr long long n = 12, inner = n - 2;
  std::vector<int> now = countingInts(n * n), next(n * n, 7);
  std::vector<int> expectedNow = now, expectedNext = next;
  for (int step = 0; step < 6; ++step) {
    rig.increment({&next[n + 1], n}, {&now[1], n}, inner, inner);
    for (long long i = 0; i < inner * inner; ++i)
      expectedNext[(i / inner + 1) * n + i % inner + 1] = expectedNow[i / inner * n + i % inner + 1] + 1;
    std::swap(now, next);
    std::swap(expectedNow, expectedNext);
  }
  EXPECT_FALSE(rig.stage->isIdle());
  rig.stage->wait();
  EXPECT_EQ(rig.takeTotals(), (Totals{4 * (inner + 1) * inner, 0, 0}));
  rig.stage->finish();
  EXPECT_TRUE(rig.stage->isIdle());
  EXPECT_EQ(rig.takeTotals(), (Totals{0, 8 * inner * inner, 2}));
  EXPECT_EQ(now, expectedNow);
  EXPECT_EQ(next, expectedNext);
}

void checkTouchesFetchLittleAndSeldom(StageRig& rig) {
  constexpr int n = 4096;
  std::vector<int> data(n);
  const auto step = [&] { rig.increment({data.data(), 0}, {data.data(), 0}, 1, n); };
  step();
  const Span probed = rig.touch(&data[100], 1, MDH_READ);
  EXPECT_EQ(data[100], 1);
  EXPECT_EQ(probed.size(), 4);
  EXPECT_EQ(rig.touch(data.data() + n, 1, MDH_WRITE).end, allAddresses.end);
  rig.touch(&data[200], 1, MDH_OVERWRITE);
  data[200] = 10;
  step();
  EXPECT_EQ(rig.takeTotals(), (Totals{(4 * n) + 4, 4, 1}));

  int misses = 0;
  Span free = Span::none();
  for (int i = n; i-- > 0;) {
    if (!free.holds(StageRig::spanOf(&data[i], 1))) {
      free = rig.touch(&data[i], 1, MDH_READ);
      ++misses;
    }
    ASSERT_EQ(data[i], i == 200 ? 11 : 2);
  }
  EXPECT_LE(misses, 10);
  step();
  rig.stage->forget(StageRig::spanOf(data.data(), n));
  rig.stage->finish();
  EXPECT_EQ(data[0], 2);
  EXPECT_EQ(rig.takeTotals(), (Totals{0, 4 * n, misses}));
}

void checkGrowthStaysOnTheDevice(StageRig& rig) {
  // First separate rows, each from the one before; then all at once.
  constexpr long long rows = 150, pitch = 4;
  std::vector<int> data(rows * pitch);
  for (long long row = 1; row < rows; ++row)
    rig.increment({&data[row * pitch], 0}, {&data[(row - 1) * pitch], 0}, 1, 3);
  rig.increment({data.data(), pitch}, {data.data(), pitch}, rows, 3);
  rig.stage->finish();
  EXPECT_EQ(rig.takeTotals(), (Totals{12, rows * 12, 1}));
  for (long long i = 0; i < rows * pitch; ++i)
    ASSERT_EQ(data[i], i % pitch < 3 ? (i / pitch) + 1 : 0);
}

void checkRandomRegion(StageRig& rig, unsigned seed, int steps) {
  constexpr long long arrays = 6, length = 700;
  std::mt19937 random(seed);
  const auto below = [&](long long limit) { return static_cast<long long>(random() % limit); };
  std::vector<int> data = countingInts(arrays * length);
  std::vector<int> model = data;
  std::array<Span, 2> free{Span::none(), Span::none()}; // For reading and for writing, as a region remembers them.
  for (int step = 0; step < steps; ++step) {
    const long long rows = 1 + below(6), columns = 1 + below(4);
    const auto sliceIn = [&](long long array) {
      const long long stride = std::array{1, 1, 2, 20}[below(4)];
      const Slice shape{nullptr, stride == 20 ? 1 + below(3) : 10 * (1 + below(4)), stride};
      return Slice{&data[array * length + (below(2) == 0 ? 0 : below(400))], shape.pitch, shape.stride};
    };
    const long long target = below(arrays), source = below(arrays);
    const Slice out = sliceIn(target);
    const Slice in = target == source ? out : sliceIn(source);
    rig.increment(out, in, rows, columns);
    free.fill(Span::none());
    const auto inModel = [&](const Slice& slice, long long i) -> int& {
      return model[slice.first - data.data() + i / columns * slice.pitch + i % columns * slice.stride];
    };
    for (long long i = 0; i < rows * columns; ++i)
      inModel(out, i) = inModel(in, i) + 1;

    while (below(3) == 0) {
      const long long first = below(arrays) * length + below(below(2) == 0 ? 30 : 500), count = 1 + below(20);
      const Span bytes = StageRig::spanOf(&data[first], count);
      const auto use = static_cast<unsigned>(below(4));
      if (use > MDH_OVERWRITE)
        rig.stage->forget(bytes);
      else if (Span& known = free[use != MDH_READ]; !known.holds(bytes))
        known = rig.stage->touch(bytes, use);
      for (long long i = first; i < first + count; ++i) {
        ASSERT_TRUE(use >= MDH_OVERWRITE || data[i] == model[i]) << "seed " << seed << ", step " << step;
        if (use != MDH_READ)
          data[i] = model[i] = static_cast<int>(below(1000));
      }
    }
  }
  rig.stage->finish();
  EXPECT_EQ(data, model) << "seed " << seed;
}

} // namespace mdh::runtime

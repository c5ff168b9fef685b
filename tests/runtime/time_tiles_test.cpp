#include "runtime/regions/time_tiles.h"
#include "tests/runtime/fixture.h"

#include <numeric>
#include <random>
#include <thread>

namespace mdh::runtime {
namespace {

using Cell = unsigned;
constexpr long long cellBytes = sizeof(Cell);

/// Group g accesses the cells `first + g * stride + [0, width)` of an array.
struct Window {
  long long first, stride, width;
};

/// Each cell of a group's output mixes its old value with the group's whole input, so any wrong order shows.
class Sweep : public TestNest {
public:
  Sweep(Cell* cells, Window out, Window in, long long groups, bool hasSlices = true)
      : windows_{out, in}, groups_(groups) {
    addValue(reinterpret_cast<intptr_t>(this));
    for (const Window& window : windows_)
      touch(addBuffer("cells", cells, cellBytes), &window == windows_.data() ? MDH_WRITE : MDH_READ,
            window.first * cellBytes, {{window.width, cellBytes}, {groups, window.stride * cellBytes}});
    addKernel("sweep", [](const mdh_value* values, void* const* buffers, long long group, void*) {
      sweepIn(values).apply(static_cast<Cell*>(buffers[0]), group);
    });
    choose = [groups](const mdh_device_facts&) { return Launches{{0, groups, 1, 0, 0}}; };
    static constexpr mdh_slices slices{sizeof slices, 2, cut};
    region_ = {sizeof region_, &descriptor(), nullptr, nullptr, nullptr, 0, hasSlices ? &slices : nullptr, 0, nullptr};
  }

  Step step() { return {&region_, preparedCall(), {location}}; }
  void applyTo(std::vector<Cell>& cells) const {
    for (long long group = 0; group < groups_; ++group)
      apply(cells.data(), group);
  }

private:
  static const Sweep& sweepIn(const mdh_value* values) { return *static_cast<const Sweep*>(values[1].pointer); }

  static int cut(mdh_value* values, const mdh_device_facts* /*device*/, mdh_launch* /*launch*/, long long /*grains*/,
                 mdh_envelope* envelopes) {
    for (unsigned i = 0; i < 2; ++i) {
      const auto& [first, stride, width] = sweepIn(values).windows_[i];
      envelopes[i] = {i, i == 0 ? unsigned{MDH_WRITE} : unsigned{MDH_READ}, first * cellBytes,
                      (first + width) * cellBytes, stride * cellBytes};
    }
    return 2;
  }

  void apply(Cell* cells, long long group) const {
    const auto at = [&](const Window& window) {
      return std::span(cells + window.first + (group * window.stride), static_cast<size_t>(window.width));
    };
    Cell mix = 1;
    for (const Cell cell : at(windows_[1]))
      mix = (mix * 31) + cell;
    for (Cell& cell : at(windows_[0]))
      cell = (cell * 17) + mix;
  }

  std::array<Window, 2> windows_;
  long long groups_;
  mdh_region_nest region_{};
};

class TimeTilesTest : public TestWithFolder {
protected:
  static constexpr long long margin = 64, length = 2400, arrays = 4;
  static long long startOf(long long array) { return margin + (array * (length + (2 * margin))); }

  /// A stage, its cells, and those that the same steps give in order.
  struct Run {
    Run(CpuDevice& cpu, const Trace* trace) : stage(makeCpuStage(cpu, trace)) {
      std::iota(cells.begin(), cells.end(), 0);
      expected = cells;
    }
    void submit(Window out, Window in, long long groups, bool hasSlices = true) {
      Sweep& sweep = sweeps.emplace_back(cells.data(), out, in, groups, hasSlices);
      sweep.applyTo(expected);
      stage->submit(sweep.step());
    }
    void stencil(long long to, long long from) { submit({startOf(to), 4, 4}, {startOf(from) - 4, 4, 12}, length / 4); }
    [[nodiscard]] Span spanOf(long long cell, long long count = 1) const {
      const auto address = reinterpret_cast<intptr_t>(cells.data() + cell);
      return {.begin = address, .end = address + (count * cellBytes)};
    }

    std::vector<Cell> cells = std::vector<Cell>(startOf(arrays)), expected;
    std::deque<Sweep> sweeps;
    std::unique_ptr<Stage> stage;
  };

  [[nodiscard]] Settings settingsWith(unsigned threads) const {
    Settings settings = settingsFor(DeviceKind::Cpu);
    settings.threads = threads;
    settings.tileBytes = 256;
    return settings;
  }

  [[nodiscard]] int countInTrace(std::string_view part) const {
    const std::string text = trace();
    int count = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
      ++count;
    return count;
  }

  static void drawStep(Run& run, std::mt19937& random) {
    const auto below = [&](long long limit) { return static_cast<long long>(random() % limit); };
    const long long to = below(arrays), from = (to + 1 + below(arrays - 1)) % arrays;
    const long long pitch = 1 + below(6), groups = (length / pitch) - below(3), reach = below(12);
    Window out{startOf(to) + below(9) - 4, pitch, 1 + below(pitch)};
    Window in{startOf(from) - below(reach + 1), pitch, pitch + reach};
    const auto reverse = [&](Window& window) {
      window = {window.first + ((groups - 1) * window.stride), -window.stride, window.width};
    };
    switch (below(40)) {
    case 0: // A border, or a source in the middle.
    case 1:
      run.submit({out.first + below(length - 8), 1, 1}, {in.first + (below(2) * below(length - 30)), 1, 3}, 4,
                 below(2) == 0);
      return;
    case 2:
      reverse(in);
      break;
    case 3:
      in.stride = 0;
      break;
    case 4: // From a coarser grid.
      in.stride = pitch / 2;
      break;
    case 5:
    case 6:
      in = out;
      break;
    case 7:
    case 8:
    case 9:
      reverse(in);
      reverse(out);
      break;
    default:
      break;
    }
    run.submit(out, in, groups, below(50) != 0);
  }

  /// With reads and writes of the host between the steps.
  static bool drawnRunMatches(CpuDevice& cpu, const Trace* trace, unsigned seed) {
    std::mt19937 random(seed);
    Run run(cpu, trace);
    bool matches = true;
    for (int step = 0; step < 40; ++step) {
      drawStep(run, random);
      if (random() % 16 != 0)
        continue;
      const auto cell = static_cast<long long>(random() % run.cells.size());
      const bool writes = random() % 2 == 0;
      const Span free = run.stage->touch(run.spanOf(cell), writes ? MDH_WRITE : MDH_READ);
      for (size_t at = 0; at < run.cells.size(); ++at)
        if (free.meets(run.spanOf(static_cast<long long>(at)))) {
          matches = matches && run.cells[at] == run.expected[at];
          run.expected[at] = run.cells[at] += writes ? 1 : 0;
        }
      matches = matches && free.meets(run.spanOf(cell));
    }
    run.stage->finish();
    return matches && run.cells == run.expected && run.stage->isIdle();
  }
};

TEST_F(TimeTilesTest, DrawnChainsMatchTheirOrder) {
  const TraceFile lines(folder + "/trace");
  for (const unsigned threads : {1, 2, 5}) {
    CpuDevice cpu(settingsWith(threads));
    for (unsigned seed = 100 * threads; seed < (100 * threads) + 40; ++seed)
      ASSERT_TRUE(drawnRunMatches(cpu, &lines, seed)) << "seed " << seed << " on " << threads << " threads";
  }
  EXPECT_EQ(countInTrace("\n"), 3 * 40 * 40);
  EXPECT_GT(countInTrace("\"tiled\":true"), 1000);
}

TEST_F(TimeTilesTest, SeveralCallersShareTheWorkers) {
  CpuDevice cpu(settingsWith(3));
  std::array<bool, 3> matches{};
  std::vector<std::jthread> callers;
  for (unsigned i = 0; i < matches.size(); ++i)
    callers.emplace_back([&, i] { matches[i] = drawnRunMatches(cpu, nullptr, i); });
  callers.clear();
  EXPECT_EQ(matches, (std::array{true, true, true}));
}

TEST_F(TimeTilesTest, IndependentLoopsAreBothTiledAndWaitForTheHost) {
  const TraceFile lines(folder + "/trace");
  CpuDevice cpu(settingsWith(2));
  Run run(cpu, &lines);
  for (int step = 0; step < 10; ++step) {
    run.stencil(step % 2, 1 - (step % 2));
    run.stencil(2 + (step % 2), 3 - (step % 2));
  }
  EXPECT_EQ(run.stage->touch(run.spanOf(0), MDH_READ).end, run.spanOf(startOf(0)).begin);
  EXPECT_EQ(trace(), "");
  run.stage->forget(run.spanOf(startOf(3)));
  EXPECT_EQ(countInTrace("\"kernels\":[\"sweep\"]"), 10);
  run.stage->wait();
  EXPECT_EQ(countInTrace("\"tiled\":true"), 20);
  EXPECT_EQ(run.cells, run.expected);
}

TEST_F(TimeTilesTest, ALoneStepRunsAsEver) {
  const TraceFile lines(folder + "/trace");
  CpuDevice cpu(settingsWith(2));
  Run run(cpu, &lines);
  run.stencil(0, 1);
  run.stage->finish();
  EXPECT_EQ(countInTrace("\n"), 1);
  EXPECT_EQ(countInTrace("tiled"), 0);
}

TEST_F(TimeTilesTest, FewStepsWaitAtAnyTime) {
  const TraceFile lines(folder + "/trace");
  CpuDevice cpu(settingsWith(1));
  Run run(cpu, &lines);
  run.stencil(0, 1);
  for (int step = 0; step < 500; ++step)
    run.submit({startOf(0), 1, 1}, {startOf(1), 1, 1}, 1, false);
  EXPECT_GT(countInTrace("\n"), 350);
  run.stage->finish();
  EXPECT_EQ(run.cells, run.expected);
}

} // namespace
} // namespace mdh::runtime

#include "codegen/tuner/search/search.h"

#include <cmath>
#include <gtest/gtest.h>

namespace mdh::tuner {
namespace {

using Range = std::function<bool(std::int64_t)>;

/// Zero where no value is left.
std::int64_t pick(const Chooser& choose, const std::string& name, std::int64_t most, const Range& isValid) {
  std::vector<Value> options;
  for (std::int64_t value = 1; value <= most; ++value)
    if (isValid(value))
      options.emplace_back(value);
  return options.empty() ? 0 : std::get<std::int64_t>(choose({name, Choice::Kind::Scale, options}));
}

bool any(std::int64_t) { return true; }

/// Some tiles leave no part, and the parameter between them has nothing to do with that.
Space smallSpace() {
  return Space([](const Chooser& choose) -> std::optional<DeadEnd> {
    const std::int64_t tile = pick(choose, "TILE", 12, [](auto value) { return 12 % value == 0; });
    pick(choose, "OTHER", 2, any);
    if (pick(choose, "PART", 12, [&](auto value) { return tile % value == 0 && value % 2 == 0; }) == 0)
      return DeadEnd{{"TILE"}};
    const std::vector<Value> loops{"i", "i", "j"};
    choose({"LOOPS", Choice::Kind::Order, loops});
    return std::nullopt;
  });
}

std::set<Configuration> bruteForce() {
  std::set<Configuration> points;
  for (std::int64_t tile = 1; tile <= 12; ++tile)
    for (std::int64_t part = 1; part <= 12; ++part)
      for (const std::int64_t other : {1, 2})
        for (const char* loops : {"i i j", "i j i", "j i i"})
          if (12 % tile == 0 && tile % part == 0 && part % 2 == 0)
            points.insert({{"TILE", tile}, {"OTHER", other}, {"PART", part}, {"LOOPS", loops}});
  return points;
}

TEST(Space, SamplesExactlyTheValidPoints) {
  const Space space = smallSpace();
  Random random(1);
  std::set<Configuration> sampled;
  for (int draw = 0; draw < 2000; ++draw)
    sampled.insert(space.sample(random).value().configuration);
  EXPECT_EQ(sampled, bruteForce());
  EXPECT_EQ(space.size(), bruteForce().size());
}

TEST(Space, MendsAnInvalidPoint) {
  EXPECT_EQ(smallSpace().nearest({{"TILE", 7}, {"OTHER", 2}, {"PART", 12}, {"LOOPS", "j k i"}}).value().configuration,
            (Configuration{{"TILE", 6}, {"OTHER", 2}, {"PART", 6}, {"LOOPS", "i j i"}}));
}

TEST(Space, CanBeRestricted) {
  const Space space = smallSpace().restricted({{"TILE", 12}}, [](const std::string& name) { return name == "PART"; });
  EXPECT_EQ(space.size(), 4);
}

TEST(Space, WithoutPointsGivesNone) {
  const Space space([](const Chooser& choose) {
    pick(choose, "A", 5, any);
    return DeadEnd{{"A"}};
  });
  EXPECT_FALSE(Search(space, "bandit", 1, {{}}).next());
}

TEST(Search, EveryTechniqueVisitsEachPointOnceWithTwoUnderWay) {
  const Space space = smallSpace();
  for (const std::string_view technique : techniqueNames) {
    Search search(space, technique, 1, {});
    std::multiset<Configuration> visited;
    std::optional<Configuration> waiting;
    while (const std::optional<Search::Candidate> candidate = search.next()) {
      visited.insert(candidate->configuration);
      if (waiting) // Negative costs and failures too.
        search.tell(*waiting, visited.size() % 5 == 0 ? HUGE_VAL : static_cast<double>(visited.size() % 7) - 3);
      waiting = candidate->configuration;
    }
    const std::set<Configuration> all = bruteForce();
    EXPECT_EQ(visited, std::multiset(all.begin(), all.end())) << technique;
  }
}

/// A made-up matrix product, with cliffs where registers spill and where a cache overflows.
Space productSpace() {
  return Space([](const Chooser& choose) {
    const std::int64_t rows = pick(choose, "ROWS", 12, any);
    pick(choose, "COLUMNS", 6, [&](auto value) { return value * rows <= 24; });
    const std::int64_t depth = pick(choose, "DEPTH", 384, [](auto value) { return 384 % value == 0 && value >= 4; });
    pick(choose, "UNROLL", 8, [&](auto value) { return depth % value == 0; });
    return std::optional<DeadEnd>();
  });
}

double costOf(const Configuration& point) {
  const auto at = [&](const char* name) { return static_cast<double>(std::get<std::int64_t>(point.at(name))); };
  const double rows = at("ROWS"), columns = at("COLUMNS"), depth = at("DEPTH"), unroll = at("UNROLL");
  const double edges = std::ceil(50 / rows) * rows / 50 * std::ceil(14 / columns) * columns / 14;
  const double roughness = static_cast<double>(std::hash<std::string>()(codegen::textOf(point)) % 100) * 0.0004;
  return (1 + 1.5 * (1 / rows + 1 / columns) + 12 / depth + 0.4 / unroll + 0.04 * unroll + roughness) * edges *
         (rows * columns + columns >= 16 ? 1.6 : 1) * (depth * (rows + 8 * columns) > 3000 ? 1.3 : 1);
}

/// In how many of 20 searches the technique comes within 5% of the best with a tenth of the trials.
int successesOf(std::string_view technique) {
  const Space space = productSpace();
  double best = HUGE_VAL;
  std::size_t size = 0;
  for (Space::Enumerator points(space); const std::optional<Point> point = points.next(); ++size)
    best = std::min(best, costOf(point->configuration));
  int successes = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Search search(space, technique, seed, {{}});
    for (std::size_t trial = 0; trial < size / 10 && (trial == 0 || search.ranking().front().cost > 1.05 * best);
         ++trial) {
      const Configuration point = search.next().value().configuration;
      search.tell(point, costOf(point));
    }
    successes += search.ranking().front().cost <= 1.05 * best ? 1 : 0;
  }
  return successes;
}

TEST(Search, TheDefaultComesWithinFivePercentWithATenthOfTheTrials) {
  EXPECT_EQ(successesOf("bandit"), 20);
  EXPECT_LT(successesOf("random"), 17) << "the space is too easy to show anything";
}

TEST(Search, TakesUpEarlierTrials) {
  const Space space = smallSpace();
  const Configuration start = *bruteForce().begin(), earlier = *bruteForce().rbegin();
  Search search(space, "pattern", 1, {start});
  search.tell(start, 2);
  search.tell(earlier, 1);
  search.tell({{"GONE", 1}}, 0);
  EXPECT_EQ(search.ranking().front().point.configuration, earlier);
  EXPECT_EQ(search.next().value().technique, "pattern");
}

} // namespace
} // namespace mdh::tuner

#include "codegen/tuner/contest.h"
#include "codegen/tuner/nests/program.h"
#include "codegen/tuner/nests/yardstick.h"

#include <gtest/gtest.h>

namespace mdh::tuner {
namespace {

/// A configuration is its own true cost, in percent of the default's. With zero it crashes, and below that it is not
/// built.
Configuration costing(std::int64_t percent) { return {{"PERCENT", percent}}; }

/// A machine that gets faster all the time, and on which a run may take a tenth longer.
class NoisySubject final : public Subject {
public:
  explicit NoisySubject(std::uint64_t seed) : random_(seed) {}

  std::unique_ptr<Contest> prepareContest(const std::vector<Entrant>& entrants) override {
    return std::make_unique<Runs>(entrants, random_);
  }
  std::optional<double> defaultCost() const override { return 100; }

  Identity identity() const override { return {}; }
  const Space& space() const override { return space_; }
  std::vector<Configuration> starts() const override { return {}; }
  std::size_t capacity() const override { return 1; }
  void start(const Configuration&) override {}
  std::optional<Trial> finish(double, double) override { return std::nullopt; }
  void abandon() override {}
  ContestTimes contestTimes() const override { return {}; }

private:
  struct Runs final : Contest {
    Runs(std::vector<Entrant> all, Random& dice) : entrants(std::move(all)), random(dice) {}
    std::optional<double> measure(std::size_t entrant) override {
      const auto percent =
          static_cast<double>(std::get<std::int64_t>(entrants[entrant].value_or(costing(100)).at("PERCENT")));
      drift *= 0.98;
      return percent <= 0 ? std::nullopt : std::optional(percent * drift * (1 + 0.1 * random.fraction()));
    }
    std::optional<Trial> failureOf(std::size_t entrant) const override {
      if (entrants[entrant] != costing(0) && entrants[entrant] != costing(-1))
        return std::nullopt;
      return Trial{{}, entrants[entrant] == costing(0) ? Outcome::Crashed : Outcome::NotBuilt};
    }
    std::vector<Entrant> entrants;
    Random& random;
    double drift = 1;
  };

  Random random_;
  Space space_{{}};
};

/// Of 200 contests.
int winsOf(const std::optional<Configuration>& winner, const Field& field) {
  int wins = 0;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    NoisySubject subject(seed);
    const Verdict verdict = holdContest(subject, field);
    wins += verdict.stands && verdict.winner == winner ? 1 : 0;
  }
  return wins;
}

TEST(Contest, NoiseDoesNotMakeASlowerCandidateWin) {
  EXPECT_EQ(winsOf(std::nullopt, {{costing(102), costing(103), costing(104)}}), 200);
}

TEST(Contest, TheFastestWinsIfItIsClearlyFaster) {
  EXPECT_EQ(winsOf(costing(70), {{costing(85), costing(0), costing(70)}}), 200);
  EXPECT_GE(winsOf(costing(90), {{costing(90)}}), 195);
}

TEST(Contest, AnEarlierWinnerStaysUnlessItIsBeatenOrFails) {
  EXPECT_EQ(winsOf(costing(98), {{costing(101)}, costing(98)}), 200);
  EXPECT_EQ(winsOf(costing(60), {{costing(60)}, costing(80)}), 200);
  EXPECT_EQ(winsOf(std::nullopt, {{}, costing(130)}), 200);
  EXPECT_EQ(winsOf(std::nullopt, {{}, costing(0)}), 200);
}

TEST(Contest, AnEarlierWinnerThatCannotBeMeasuredIsNotReplaced) {
  NoisySubject subject(1);
  const Verdict verdict = holdContest(subject, {{costing(50)}, costing(-1)});
  EXPECT_FALSE(verdict.stands);
  EXPECT_EQ(verdict.failures.size(), 1);
}

TEST(Yardstick, CancelsTheMachinesDrift) {
  const auto costAt = [](double seconds, double slowdown) {
    const Timer candidate = [&] { return seconds * slowdown; };
    return Yardstick{10e-4, 10e-4}.costOf(*candidate(), candidate, [&] { return 10e-4 * slowdown; }).value();
  };
  EXPECT_DOUBLE_EQ(costAt(9e-4, 1.8), 9e-4);
  EXPECT_DOUBLE_EQ(costAt(11e-4, 0.6), 11e-4);
}

TEST(Yardstick, ALuckyTurnIsNoGain) {
  EXPECT_EQ((Yardstick{1, 1}.costOf(0.5, [] { return 1; }, [] { return 1; })), 1);
}

TEST(Budget, FollowsTheCostsAmongThoseThatGetEnough) {
  using List = std::vector<double>;
  EXPECT_DOUBLE_EQ(secondsForFirst(List{0.6, 0.3, 0.1}, List{5, 5, 5}, 60), 36);
  EXPECT_DOUBLE_EQ(secondsForFirst(List{0.6, 0.3, 0.1}, List{5, 5, 7}, 60), 40);
  EXPECT_DOUBLE_EQ(secondsForFirst(List{0.6, 0.3, 0.1}, List{5, 5, 5}, 6), 6);
}

} // namespace
} // namespace mdh::tuner

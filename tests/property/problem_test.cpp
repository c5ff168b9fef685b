// The drawn nests are valid and varied, and the comparison notices a wrong byte.
#include "ir/slice.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "ir/views.h"
#include "tests/property/call.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace mdh::property {
namespace {

using namespace ir;

constexpr std::uint64_t seeds = 300;

/// The same hom, with each reduced dimension running backwards.
Hom reversed(Hom hom) {
  Substitution mirror;
  for (const Dimension& dimension : hom.dimensions)
    if (dimension.reduced)
      mirror[dimension.index] = dimension.extent - indexConstant(1) - dimension.index;
  hom.body = substitute(hom.body, mirror);
  for (Expr& constraint : hom.constraints)
    constraint = substitute(constraint, mirror);
  return hom;
}

/// How a call ended the second time, in another order.
struct Repetition {
  bool endsAlike = false;
  std::optional<std::string> difference;
  std::string context; ///< The call's parameters and the nest.
};

/// Checks the nest, its text and one call. Then repeats the call on what the text gives, once `reorder` has changed it.
void checkAndRepeat(const Problem& problem, std::int64_t points, void (*reorder)(Nest&), Repetition& repetition) {
  const std::string text = print(problem.nest);
  ASSERT_EQ(verify(problem.nest).value_or(Error{}).message, "") << text;
  Result<Nest> parsed = parseNest(text);
  ASSERT_TRUE(parsed) << parsed.error().message << '\n' << text;
  ASSERT_EQ(print(*parsed), text);

  const Call original(problem, 1, points);
  repetition.context = original.parameters() + '\n' + text;
  const Outcome outcome =
      interpret(problem.nest, original.arguments(), {.checkFootprints = true, .checkIndependence = true});
  ASSERT_NE(outcome.kind, Outcome::Kind::Fault) << outcome.reason << '\n' << repetition.context;
  reorder(*parsed);
  const Call again(problem, 1, points);
  repetition.endsAlike = interpret(*parsed, again.arguments()).kind == outcome.kind;
  repetition.difference = again.differenceFrom(original);
}

TEST(DrawnNests, AreValidAndSurviveTheirTextAndAnotherOrder) {
  const auto reverseAll = [](Nest& nest) {
    for (Hom& hom : nest.homs)
      hom = reversed(hom);
  };
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    Repetition repetition;
    ASSERT_NO_FATAL_FAILURE(checkAndRepeat(drawProblem(seed), 200, reverseAll, repetition));
    ASSERT_TRUE(repetition.endsAlike) << repetition.context;
    ASSERT_EQ(repetition.difference.value_or(""), "") << repetition.context;
  }
}

TEST(DrawnNests, ForLanesAreValid) {
  for (std::uint64_t seed = 1; seed <= seeds / 3; ++seed) {
    const Problem problem = drawProblem(seed, Family::Lanes);
    ASSERT_EQ(verify(problem.nest).value_or(Error{}).message, "") << print(problem.nest);
  }
}

TEST(DrawnNests, WithOperatorsAreValidAndSurviveTheirText) {
  const auto reverseLast = [](Nest& nest) { nest.homs.back() = reversed(nest.homs.back()); };
  int orderMatters = 0;
  for (std::uint64_t seed = 1; seed <= seeds / 2; ++seed) {
    Repetition repetition;
    ASSERT_NO_FATAL_FAILURE(checkAndRepeat(drawProblem(seed, Family::Operators), 100, reverseLast, repetition));
    orderMatters += repetition.difference ? 1 : 0;
  }
  EXPECT_GE(orderMatters, 50);
}

TEST(DrawnNests, CoverEachOperatorInEachRole) {
  std::set<Combine> scans, scatters;
  std::set<std::string> users;
  int highestLevel = 0, scannedBins = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const Hom hom = drawProblem(seed, Family::Operators).nest.homs.back();
    highestLevel = std::max(highestLevel, std::ranges::max(scanLevelsOf(hom).value_or(std::vector{0})));
    for (const Accumulator& result : hom.results) {
      if (result.bins || result.isScan)
        (result.bins ? scatters : scans).insert(result.op);
      if (result.user)
        users.insert(result.user->name);
      scannedBins += result.bins && result.isScan ? 1 : 0;
    }
  }
  EXPECT_EQ(scans.size(), 12);
  EXPECT_EQ(scatters.size(), 12);
  EXPECT_EQ(users.size(), 10);
  EXPECT_GE(highestLevel, 2);
  EXPECT_GT(scannedBins, 0);
}

TEST(DrawnNests, CoverTheLanguage) {
  std::set<Category> categories;
  std::set<Combine> operators;
  std::set<std::size_t> ranks;
  std::set<std::size_t> statements;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const Problem problem = drawProblem(seed);
    for (const Hom& hom : problem.nest.homs) {
      categories.insert(categoryOf(hom));
      ranks.insert(hom.dimensions.size());
      for (const Accumulator& result : hom.results)
        operators.insert(result.op);
      forEachStmt(hom.body, [&](const Stmt& stmt) { statements.insert(stmt.kind.index()); });
    }
  }
  EXPECT_EQ(categories.size(), 6);
  EXPECT_EQ(operators.size(), 11);
  EXPECT_TRUE(ranks.contains(0) && ranks.contains(6));
  EXPECT_EQ(statements.size(), 11); // All but guards, effects and comments.
}

TEST(Calls, DifferWhereANestDidNotRun) {
  int noticed = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    const Problem problem = drawProblem(seed);
    const Call done(problem, 1, 200);
    interpret(problem.nest, done.arguments());
    noticed += Call(problem, 1, 200).differenceFrom(done) ? 1 : 0;
  }
  EXPECT_GE(noticed, 30); // The others have no points, or change nothing.
}

TEST(FencedMemory, StopsAccessesPastBothEnds) {
  const FencedMemory memory(1);
  volatile unsigned char* first = memory.bytes().data();
  EXPECT_DEATH(first[-1] = 0, "");
  EXPECT_DEATH(first[memory.bytes().size()] = 0, "");
}

} // namespace
} // namespace mdh::property

// Users' operators, scans and scatters: their text, their rules and their meaning.
#include "ir/interpreter.h"
#include "ir/slice.h"
#include "ir/verify.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

namespace mdh::ir {
namespace {

using Ints = std::vector<int>;

const std::string arrays = "argument x: i32 strides (1) argument y: i32 strides (1) argument z: i32 strides (1) ";
const std::string hom = arrays + "hom (i < 2, reduce k < 4) ";
/// Writes the digits of its operands one after the other; the second member is a power of ten.
const std::string digits = " operator (a: i32, m: i32) (b: i32, n: i32) {} gives (a * n + b, m * n) ";

std::string errorOf(const std::string& text) { return verify(nestOf(text)).value_or(Error{}).message; }

/// Gives "done", or why not.
std::string run(const std::string& text, const Ints& x, int* y, int* z) {
  const Nest nest = nestOf(arrays + text);
  if (const std::optional<Error> error = verify(nest))
    return error->message;
  const Outcome outcome = interpret(nest, std::vector{Argument::of(x.data()), Argument::of(y), Argument::of(z)},
                                    {.checkIndependence = true});
  return outcome.kind == Outcome::Kind::Done ? "done" : outcome.reason;
}

TEST(Operators, SurviveTheirText) {
  const std::string text = R"(nest "operators" at "operators.c:1" {
  parameter n: index
  argument x: i32 strides (1)
  argument y: i32 strides (1)
  argument z: i32 strides (1)

  hom (reduce k < n) {
    md_hom(f, ((scan(first), scan(+))))  # scan
    inp_view x: (k) -> (k)
    out_view y: (k) -> (0)
    out_view y: (k) -> (1)
    out_view y: (k) -> (2)
    out_view z: (k) -> (?)
    result best: i32 by scan("first") into y[0] if changed with (place: i32 into y[1])
    operator (a: i32, p: i32) (b: i32, q: i32) {
      let keeps: bool = b <= a
    } gives (keeps ? a : b, keeps ? p : q)
    result count: i32 by scan(+) into y[2]
    body {
      update best by x[k] with (i32(k))
      z[index(count)] = place
      update count by 1i32
    }
  }

  hom (reduce k < n) {
    md_hom(id, (max))  # scatter
    inp_view z: (k) -> (k)
    inp_view x: (k) -> (k)
    out_view y: (k) -> (?)
    result top: i32 by max over bin < 7 into y[2 * bin]
    body {
      update top at index(x[k]) by z[k]
    }
  }
}
)";
  const Result<Nest> nest = parseNest(text);
  ASSERT_TRUE(nest) << nest.error().message;
  EXPECT_EQ(verify(*nest).value_or(Error{}).message, "");
  EXPECT_EQ(print(*nest), text);
}

TEST(Operators, HaveTheirRules) {
  const std::string user = R"({ result s: i32 by "f" into y[i] operator (a: i32) )";
  const std::string scatter = "{ result h: i32 by + over b < 9 into y[b] ";
  const std::pair<std::string, std::string> cases[] = {
      {user + "(b: i32) {} gives (a, b) }", "must have 1 members"},
      {user + "(b: i64) {} gives (a) }", "'b' is no i32"},
      {user + "(b: i32) {} gives (a < b) }", "has type bool, not i32"},
      {user + "(b: i32) {} gives (a + i32(i)) }", "'i' is not visible"},
      {user + "(b: i32) { z[0] = b } gives (a) }", "'z' cannot be written here"},
      {R"({ result s: i32 by "f" into y[i] with (t: i32))" + digits + "}", "some have none"},
      {"{ result s: i32 by scan(max) with (place: i32) }", "has followers"},
      {"{ result s: i32 by scan(+) into y[i] body { update s by s } }", "depends on its own running value"},
      {"{ result s: i32 by scan(+) into y[i] body { if s < 9i32 { update s by 1i32 } } }", "its own running value"},
      {"{ result s: i32 by + into y[i] body { update s at k by 1i32 } }", "picks a bin, but there are none"},
      {"{ result h: i32 by + over b < 9 }", "has no target"},
      {"{ result h: i32 by + over b < 9 into y[b + i] }", "'i' is not visible"},
      {"{ result h: i32 by + over b < i into y[b] }", "'i' is not visible"},
      {scatter + "body { update h by 1i32 } }", "picks no bin"},
      {scatter + "body { update h at k by h } }", "'h' is not visible"},
      {scatter + "body { z[k] = 0i32 } }", "stores, though it is no scan"},
      {scatter + "finish { z[i] = 0i32 } }", "no init and no finish"},
      {scatter + "result s: i32 by + into z[i] }", "no other kind of result"},
      {"{ result h: i32 by scan(+) over b < 9 into y[8 - b] }", "rise evenly"},
      {"{ result h: i32 by scan(+) over b < 9 into y[b] body { update h at k by y[3] } }", "depends on the bins"},
  };
  for (const auto& [text, expected] : cases) {
    const std::string error = errorOf(hom + text);
    EXPECT_NE(error.find(expected), std::string::npos) << text << "\ngives: " << error;
  }
}

TEST(Operators, KeepTheOrderOfTheDimensionsAndThenOfTheBody) {
  Ints y{9}, z{1};
  EXPECT_EQ(run(R"(hom (reduce i < 2, reduce k < 2) { result s: i32 by "f" into y[0] with (t: i32 into z[0]))" +
                    digits +
                    "body { update s by x[2 * i + k] with (10i32)  if k == 1 { update s by 0i32 with (10i32) } } }",
                {1, 2, 3, 4}, y.data(), z.data()),
            "done");
  EXPECT_EQ(y, Ints{9120340});
  EXPECT_EQ(z, Ints{1000000});
}

TEST(Scans, ShowTheValueBeforeAndAfterAnUpdate) {
  Ints y{100, 200}, z(8);
  EXPECT_EQ(run(R"(hom (i < 2, reduce k < 2) { result s: i32 by scan(+) into y[i]
    body { z[4 * i + 2 * k] = s  update s by x[2 * i + k]  z[4 * i + 2 * k + 1] = s } })",
                {1, 2, 3, 4}, y.data(), z.data()),
            "done");
  EXPECT_EQ(y, (Ints{103, 207}));
  EXPECT_EQ(z, (Ints{100, 101, 101, 103, 200, 203, 203, 207}));
}

TEST(Scans, HaveLevels) {
  const auto levelsOf = [](const std::string& body) {
    return scanLevelsOf(nestOf(hom + R"({ result a: i32 by scan(+) into y[i]  result b: i32 by scan(+) into y[i + 2]
      result c: i32 by scan(max) into y[i + 4]  result d: i32 by + into y[i + 6]  body {)" +
                               body + "} }")
                            .homs[0]);
  };
  EXPECT_EQ(levelsOf("update a by x[k]  z[k] = a  update b by 1i32  update d by a + b"), (Ints{1, 1, 1, 0}));
  EXPECT_EQ(levelsOf("let t: i32 = c  update a by t  if a < 0i32 { update b by 1i32 }"), (Ints{2, 3, 1, 0}));
  EXPECT_EQ(levelsOf("scope next { if b == 0i32 { exit next }  update c by 1i32 }"), (Ints{1, 1, 2, 0}));
  EXPECT_EQ(levelsOf("update a by b  update b by a"), std::nullopt);
}

TEST(Scatters, TouchOnlyTheBinsThatAnUpdatePicks) {
  const std::string text = R"(hom (reduce k < 3) {
    result h: i32 by "f" over bin < 3 into y[2 - bin] with (t: i32 into z[bin]))" +
                           digits + "body { update h at index(x[k]) by i32(k) + 1i32 with (10i32) } }";
  Ints y{7, 8, 9}, z{1, 1, 1};
  EXPECT_EQ(run(text, {2, 0, 2}, y.data(), z.data()), "done");
  EXPECT_EQ(y, (Ints{713, 8, 92}));
  EXPECT_EQ(z, (Ints{10, 1, 100}));
  EXPECT_NE(run(text, {0, 3, 0}, y.data(), z.data()).find("'h' has no bin 3"), std::string::npos);
}

TEST(Scatters, NeedOtherBinsForEachConcatenatedPoint) {
  const std::string text = R"(hom (i < 2, reduce k < 2) { result h: i32 by + over b < 3 into y[b]
    body { update h at index(x[2 * i + k]) by 1i32 } })";
  Ints y(3);
  EXPECT_EQ(run(text, {0, 0, 1, 2}, y.data(), nullptr), "done");
  EXPECT_EQ(y, (Ints{2, 1, 1}));
  EXPECT_NE(run(text, {0, 1, 1, 2}, y.data(), nullptr), "done");
}

TEST(Scatters, SortStablyWhereTheyAreScanned) {
  Ints y{0, 2}, z(5);
  EXPECT_EQ(run(R"(hom (reduce k < 5) { result h: i32 by scan(+) over b < 2 into y[b]
    body { z[index(y[index(x[k])])] = i32(k)  update h at index(x[k]) by 1i32 } })",
                {1, 0, 1, 1, 0}, y.data(), z.data()),
            "done");
  EXPECT_EQ(y, (Ints{2, 5}));
  EXPECT_EQ(z, (Ints{1, 4, 0, 2, 3}));
}

} // namespace
} // namespace mdh::ir

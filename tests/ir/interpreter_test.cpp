#include "ir/interpreter.h"
#include "ir/verify.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

#include <cmath>

namespace mdh::ir {
namespace {

using Ints = std::vector<int>;
using Floats = std::vector<float>;

/// Gives "done", or the kind of outcome and its reason.
template <class... Values>
std::string run(const InterpreterOptions& options, const std::string& text, Values... values) {
  const Nest nest = nestOf(text);
  if (const std::optional<Error> error = verify(nest))
    return error->message;
  const Outcome outcome = interpret(nest, std::vector<Argument>{Argument::of(values)...}, options);
  if (outcome.kind == Outcome::Kind::Done)
    return "done";
  return (outcome.kind == Outcome::Kind::Declined ? "declined: " : "fault: ") + outcome.reason;
}

const std::string twoArrays = "argument x: i32 strides (1) argument y: i32 strides (1) ";

TEST(Interpreter, MultipliesATriangleWithAReversedVector) {
  const Floats matrix{1, 9, 9, 2, 3, 9};
  const Floats vector{10, 100};
  Floats result{1000, 2000};
  EXPECT_EQ(run({}, R"(parameter n: i16
    argument A: f32 strides (N + 1, 1)  argument x: f32 strides (-1) offset N - 1  argument y: f32 strides (1)
    setup { let N: index = index(n) }
    hom (reduce k < N, i < N) where 0 <= i - k { result s: f32 by + into y[i] body { update s by A[i, k] * x[k] } })",
                short{2}, matrix.data(), vector.data(), result.data()),
            "done");
  EXPECT_EQ(result, (Floats{1100, 2230}));
}

TEST(Interpreter, RunsInitAndFinishAroundAnEmptyReduction) {
  Ints y{0, 0};
  EXPECT_EQ(run({}, twoArrays + R"(temporary t: i32[2]
    hom (i < 2, reduce k < 0) { result s: i32 by + init { s = i32(i) + 5i32 } body { update s by x[k] } finish { t[i] = s } }
    hom (i < 2) { body { y[i] = t[1 - i] } }
    hom () when false { body { y[0] = x[0] } }
    epilogue { y[1] = -y[1] })",
                nullptr, y.data()),
            "done");
  EXPECT_EQ(y, (Ints{6, -5}));
}

TEST(Interpreter, RunsLoopsAndLeavesTheUnchosenSideAlone) {
  const Ints x{0, 6, 100};
  Ints y(3);
  EXPECT_EQ(run({}, twoArrays + R"(hom (i < 3) { body {
      private left: i32[1]
      left[0] = x[i] != 0i32 ? 600i32 / x[i] : 0i32
      y[i] = 0i32
      scope done { loop { for j from 0 to 4 by 2 {
        if left[0] == 0i32 { exit done }
        left[0] = left[0] >> 1i32
        y[i] = y[i] + 1i32
      } } }
    } })",
                x.data(), y.data()),
            "done");
  EXPECT_EQ(y, (Ints{0, 7, 3}));
}

TEST(Interpreter, TreatsNaNsAsEachExtremeSays) {
  const Floats x{3, NAN, 2};
  Floats y{NAN, NAN, 5};
  EXPECT_EQ(run({}, R"(argument x: f32 strides (1) argument y: f32 strides (1) hom (reduce k < 3) {
    result a: f32 by min into y[0]  result b: f32 by fmin into y[1]  result c: f32 by min into y[2]
    body { update a by x[k]  update b by x[k]  update c by x[k] } })",
                x.data(), y.data()),
            "done");
  EXPECT_TRUE(std::isnan(y[0]));
  EXPECT_EQ(y[1], 2);
  EXPECT_EQ(y[2], 2);
}

TEST(Interpreter, TheLowerFollowerWinsATie) {
  const Ints x{7, 9, 9, 1};
  Ints y(2);
  EXPECT_EQ(run({}, twoArrays + R"(hom (reduce k < 4) { result best: i32 by max with (rank: i32, at: i32)
    init { best = 0i32  rank = 0i32  at = -1i32 }
    body { update best by x[k] with (-i32(k), i32(k)) }
    finish { y[0] = best  y[1] = at } })",
                x.data(), y.data()),
            "done");
  EXPECT_EQ(y, (Ints{9, 2}));
}

TEST(Interpreter, TouchesATargetOnlyForAChange) {
  const std::string text = twoArrays + "read x steps (1 by 1) read y hom () { result s: i32 by || into y[0] if changed "
                                       "body { if x[0] != 0i32 { update s by x[0] } } }";
  int zero = 0;
  int one = 1;
  EXPECT_EQ(run({}, text, &zero, nullptr), "done");
  EXPECT_EQ(run({.checkFootprints = true}, text, &one, &one), "done");
  EXPECT_EQ(run({}, text, &one, &zero), "done");
  EXPECT_EQ(zero, 1);
}

TEST(Interpreter, DeclinesWhereAGuardFails) {
  EXPECT_EQ(run({}, "parameter n: i32 setup { require 0i32 < n else \"no trips\" }", 0), "declined: no trips");
  Ints memory(8);
  const std::string text = twoArrays + "read x steps (3 by 2) write y steps (3 by 2) disjoint x, y";
  EXPECT_EQ(run({}, text, memory.data(), &memory[1]), "done");
  EXPECT_EQ(run({}, text, memory.data(), &memory[2]), "declined: 'x' and 'y' overlap");
  EXPECT_EQ(run({}, text, memory.data(), memory.data()), "declined: 'x' and 'y' overlap");
  EXPECT_EQ(run({}, text + " or same", memory.data(), memory.data()), "done");
}

TEST(Interpreter, ReportsCallsWithoutMeaning) {
  Ints x(4);
  Ints y(4);
  const auto check = [&](const std::string& text) { return run({true, true}, twoArrays + text, x.data(), y.data()); };
  const std::string footprints = "read x steps (2 by 1) overwrite y steps (2 by 1) ";
  EXPECT_EQ(check(footprints + "hom (i < 2) { body { y[i] = x[i] } }"), "done");
  EXPECT_EQ(check(footprints + "hom (i < 2) { body { y[i] = x[i + 1] } }"),
            "fault: element 2 of 'x' is read outside its footprints");
  EXPECT_EQ(check(footprints + "hom (i < 2) { body { x[i] = 0i32 } }"),
            "fault: element 0 of 'x' is written outside its footprints");
  EXPECT_EQ(check(footprints + "hom () { body { y[0] = 0i32 } }"),
            "fault: element 1 of 'y' is not written, though its footprint says so");
  for (const char* dimension : {"i < 2", "reduce i < 2"})
    EXPECT_EQ(check(footprints + "hom (" + dimension + ") { body { y[0] = 0i32 } }"),
              "fault: element 0 of 'y' is written by one point and touched by another");
  EXPECT_EQ(check(footprints + "hom () { body { y[0] = 1i32 / x[0] } }"), "fault: the division 1i32 / x[0] traps");
  EXPECT_EQ(check("temporary t: i32[1] hom () { body { t[1] = 0i32 } }"), "fault: a subscript lies outside 't'");
  EXPECT_EQ(check("temporary t: i32[1] hom () { body { t[0] = t[0] } }"),
            "fault: an element of 't' is read before it is written");
  EXPECT_EQ(run({}, twoArrays, x.data()), "fault: the nest takes 2 arguments, not 1");
}

} // namespace
} // namespace mdh::ir

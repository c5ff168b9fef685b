#include "ir/verify.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

namespace mdh::ir {
namespace {

const std::string head = "parameter n: index argument a: i32 strides (1) temporary t: i32[n] ";
const std::string hom = head + "hom (i < n, reduce k < n) ";

std::string errorOf(const Nest& nest) { return verify(nest).value_or(Error{}).message; }

TEST(Verifier, NamesTheBrokenRule) {
  const std::pair<std::string, std::string> cases[] = {
      {"argument b: bool", "holds bool"},
      {"argument b: i32 strides (s) setup { let s: index = index(b[0]) }", "'s' is not visible"},
      {head + "setup { a[0] = 1i32 }", "in the setup: 'a' cannot be written here"},
      {head + "epilogue { t[0] = 1i32 }", "cannot reach the temporary"},
      {head + "epilogue { require true else \"\" }", "a guard belongs in the setup"},
      {head + "setup { var m: index = 0 } hom () { body { m = 1 } }", "'m' cannot be assigned"},
      {head + "read t", "'t' is not an argument"},
      {head + "read a from index(a[0])", "must be uniform"},
      {head + "hom (i < n, j < i) {}", "'i' is not visible"},
      {head + "hom (i < -1) {}", "is negative"},
      {hom + "where 0 <= i * k {}", "is not 0 <= e"},
      {hom + "where i < k {}", "is not 0 <= e"},
      {hom + "{ result s: i32 by + }", "gets no start value"},
      {hom + "{ result s: i32 by + init { s = s } }", "'s' is not visible"},
      {hom + "{ result s: f32 by ^ }", "does not combine f32"},
      {hom + "{ result s: i32 by + into a[k] }", "'k' is not visible"},
      {hom + "{ result s: i64 by + into a[i] }", "differ in type"},
      {hom + "{ result s: i32 by + if changed }", "has no target"},
      {hom + "{ result s: i32 by + with (at: i32) }", "must be a min or max"},
      {hom + "{ result s: i32 by min with (at: f32) }", "is not an integer"},
      {hom + "{ result s: i32 by + into a[i] init { s = 0i32 } }", "'s' cannot be assigned"},
      {hom + "{ result s: i32 by + into a[i] body { update s by s } }", "in the body of hom 1: 's' is not visible"},
      {hom + "{ result s: i32 by + into a[i] body { update s by a[i] } }", "touches the target"},
      {hom + "{ result s: i32 by + into a[i] body { update s by 1i32 with (i) } }", "has 0 followers"},
      {hom + "{ result s: i32 by + into a[i] finish { update s by 1i32 } }", "belongs in a hom's body"},
      {hom + "{ init { a[i] = 0i32 } }", "cannot be written here"},
      {hom + "{ init { let x: i32 = a[i] } body { a[i] = 0i32 } }", "that the body writes"},
      {hom + "{ init { let x: index = 0 } body { a[x] = 0i32 } }", "'x' is not visible"},
      {hom + "{ finish { a[k] = 0i32 } }", "'k' is not visible"},
      {hom + "{ body { let x: index = 0  x = 1 } }", "'x' cannot be assigned"},
      {hom + "{ body { private p: i32[n] } }", "not constant"},
      {hom + "{ body { for j from 0 to n by 0 {} } }", "is not positive"},
      {hom + "{ body { var m: index = n  for j from 0 to m { m = 0 } } }", "changes its bound"},
  };
  for (const auto& [text, expected] : cases) {
    const std::string error = errorOf(nestOf(text));
    EXPECT_NE(error.find(expected), std::string::npos) << text << "\ngives: " << error;
  }
}

TEST(Verifier, RefusesWhatTheTextCannotSay) {
  const auto inBody = [](Block body) {
    return errorOf({.name = "", .location = "", .homs = {{.body = std::move(body)}}});
  };
  const Var x = makeVar("x", Scalar::I32);
  const Expr zero = zeroOf(Scalar::I32);
  const std::string place = "in the body of hom 1: ";
  EXPECT_EQ(inBody({Let{x, zero}, Let{x, zero}}), place + "'x' is declared twice");
  EXPECT_EQ(inBody({Let{x, indexConstant(0)}}), place + "0 has type index, not i32");
  EXPECT_EQ(inBody({Let{x, {}}}), place + "an expression is missing");
  EXPECT_EQ(inBody({Let{x, Expr(Op::Add, Scalar::I32, {zero})}}), place + "'+' does not apply to (i32)");
  EXPECT_EQ(inBody({If{boolConstant(true), {Declare{x, zero}}}, Assign{x, zero}}),
            place + "'x' cannot be assigned here");
  EXPECT_EQ(inBody({Exit{makeLabel("out")}}), place + "'out' is not visible here");
  EXPECT_EQ(inBody({Effect{Effect::Kind::Barrier}}), place + "an effect belongs in a lowered kernel");
}

TEST(Verifier, AcceptsStartValuesFromBranches) {
  EXPECT_EQ(errorOf(nestOf(hom + R"({ result s: i32 by +
    init { var bias: i32 = 1i32  if i < 2 { s = 0i32 } else { s = bias } }
    body { update s by 1i32 }
    finish { bias = bias + s  a[i] = bias } })")),
            "");
}

} // namespace
} // namespace mdh::ir

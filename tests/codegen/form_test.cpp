#include "codegen/schedule/profile.h"

#include <gtest/gtest.h>

namespace mdh::codegen {
namespace {

using namespace ir;

class FormTest : public testing::Test {
protected:
  Buffer matrix(const char* name) const {
    return makeBuffer({.name = name, .element = Scalar::F32, .strides = {n, number(1)}});
  }

  Hom product(const Expr& term, const Expr& row, const Expr& column) const {
    const Var sum = makeVar("sum", Scalar::F32);
    return {.dimensions = {{i, n}, {j, n}, {k, n, true}},
            .results = {{sum, Combine::Add, Element{c, {row, column}}}},
            .body = {Update{sum, term}}};
  }

  Var n = indexVar("n"), i = indexVar("i"), j = indexVar("j"), k = indexVar("k");
  Buffer a = matrix("A"), b = matrix("B"), c = matrix("C");
};

TEST_F(FormTest, AnOperandIsAsLargeAsItsReuseAllows) {
  const Expr scaled = makeVar("alpha", Scalar::F32) * load(a, {i, k});
  const Form form = formOf(product(scaled * load(b, {k, j}), i, j));
  ASSERT_EQ(form.body.operands.size(), 2U);
  EXPECT_EQ(form.body.operands[0].value, scaled);
  EXPECT_TRUE(form.foldsInPlace);
}

TEST_F(FormTest, AGuardedLoadIsNoOperand) {
  const Expr guarded = select(less(k, i + j), load(a, {i, k}), zeroOf(Scalar::F32));
  EXPECT_TRUE(formOf(product(guarded, i, j)).body.operands.empty());
}

TEST_F(FormTest, ALoadAfterAStoreIsNoOperand) {
  const Function function =
      extractOperands({Store{c, {i, j}, load(a, {i, j})}, Store{a, {i, j}, load(b, {i, j})}}, {{i, n}, {j, n}});
  ASSERT_EQ(function.operands.size(), 1U);
  EXPECT_EQ(function.operands[0].value, load(a, {i, j}));
}

TEST_F(FormTest, ColumnsLieWhereTheOutputIsContiguous) {
  const Expr term = load(a, {i, k}) * load(b, {k, j});
  auto columns = [](const Hom& hom) { return Profile(formOf(hom)).outerProduct.value_or(OuterProduct()).columns; };
  EXPECT_EQ(columns(product(term, i, j)), Dimensions{1});
  EXPECT_EQ(columns(product(term, j, i)), Dimensions{0});
}

} // namespace
} // namespace mdh::codegen

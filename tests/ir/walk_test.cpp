#include "ir/verify.h"
#include "ir/walk.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

namespace mdh::ir {
namespace {

TEST(Walks, AreLinearInSharedGraphs) {
  const Var x = makeVar("x", Scalar::F32);
  const Expr y = variable("y", Scalar::F32);
  EXPECT_EQ(doubled(x, 200), doubled(x, 200));
  EXPECT_EQ(substitute(doubled(x, 200), {{x, y}}), doubled(y, 200));
  EXPECT_FALSE(uses(doubled(y, 200), x));
  EXPECT_LT(textOf(doubled(x, 200)).size(), 10000);
}

TEST(Walks, SubstitutionFoldsAndDoesNotEnterReplacements) {
  const Var i = makeVar("i", Scalar::Index);
  const Expr twice = i * indexConstant(2);
  EXPECT_EQ(substitute(twice, {{i, indexConstant(4)}}), indexConstant(8));
  EXPECT_EQ(textOf(substitute(twice, {{i, twice}})), "i * 2 * 2");
  EXPECT_EQ(substitute(twice, {}).identity(), twice.identity());
}

TEST(Walks, AnInstanceStandsBesideItsOriginal) {
  Nest nest = nestOf(R"(parameter n: index hom () { body {
    private t: index[2]
    var sum: index = 0
    scope done { for j from 0 to n { t[0] = j  sum = sum + t[0]  if 9 < sum { exit done } } }
  } })");
  Block& body = nest.homs[0].body;
  Substitution values;
  const Block copy = instantiate(body, values);
  EXPECT_EQ(print(copy), print(body));
  EXPECT_EQ(values.size(), 2);
  append(body, copy);
  EXPECT_FALSE(verify(nest));
  body = copy;
  EXPECT_FALSE(verify(nest));
}

TEST(Walks, KnowWhatMayBeSpeculated) {
  const Expr i = variable("i");
  const Expr x = variable("x", Scalar::F32);
  EXPECT_TRUE(isSpeculatable(i / indexConstant(3)));
  EXPECT_TRUE(isSpeculatable(x / x));
  EXPECT_FALSE(isSpeculatable(i / indexConstant(-1)));
  EXPECT_FALSE(isSpeculatable(indexConstant(3) % i));
  EXPECT_FALSE(isSpeculatable(x + load(makeBuffer({"a", Scalar::F32}), {})));
}

} // namespace
} // namespace mdh::ir

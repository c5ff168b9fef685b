#include "codegen/lower/vectorize.h"

#include <gtest/gtest.h>

namespace mdh::codegen {
namespace {

using namespace ir;

class VectorizeTest : public testing::Test {
protected:
  Block vectorized(const Expr& value) const {
    return vectorize({Store{y, {i}, value}}, {.width = number(8), .consecutive = {i}});
  }

  static int count(const Block& block, Primitive primitive) {
    int found = 0;
    forEachNode(block, [&](const Expr& node) { found += node.as<Primitive>() && *node.as<Primitive>() == primitive; });
    return found;
  }

  Var i = indexVar("i");
  Buffer x = makeBuffer({.name = "x", .element = Scalar::I32, .strides = {number(1)}});
  Buffer y = makeBuffer({.name = "y", .element = Scalar::I32, .strides = {number(1)}});
  Expr zero = zeroOf(Scalar::I32);
};

TEST_F(VectorizeTest, OnlySmallStridesLoadVectors) {
  EXPECT_EQ(count(vectorized(load(x, {i + number(3)})), Primitive::VectorLoad), 1);
  EXPECT_EQ(count(vectorized(load(x, {i * number(9)})), Primitive::VectorLoad), 0);
}

TEST_F(VectorizeTest, AGuardedLoadTakesAMask) {
  const Block block = vectorized(select(less(number(0), i), load(x, {i - number(1)}), zero));
  EXPECT_EQ(count(block, Primitive::VectorLoad), 1);
  forEachNode(block, [](const Expr& node) {
    if (node.as<Primitive>() && *node.as<Primitive>() == Primitive::VectorLoad) {
      EXPECT_EQ(node.operands().back().type(), Type(Scalar::Bool, true));
    }
  });
}

TEST_F(VectorizeTest, ALoadThatAllLanesMadeNeedsNoMask) {
  const Expr element = load(x, {i});
  EXPECT_EQ(count(vectorized(select(less(zero, element), element, zero)), Primitive::AnyLane), 0);
}

TEST_F(VectorizeTest, LoopsOfUnequalLengthAreVectorizedUnlessTheyMostlyGather) {
  const Var k = indexVar("k");
  const auto loopReading = [&](const Expr& position) {
    return Block{countTo(k, i, {Store{y, {i}, load(y, {i}) + load(x, {position})}}, false)};
  };
  EXPECT_TRUE(canVectorize(loopReading(i + k), {i}));
  EXPECT_FALSE(canVectorize(loopReading(i * k), {i}));
}

} // namespace
} // namespace mdh::codegen

#include "ir/views.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

namespace mdh::ir {
namespace {

Hom homOf(const std::string& text) {
  return nestOf(R"(parameter n: index  parameter ld: index
    argument A: f32 strides (ld, 1) offset 5  argument x: f32 strides (1)  argument y: f32 strides (1)
    argument at: i32 strides (1)  hom )" +
                text)
      .homs[0];
}

Hom sumOf(const std::string& term) {
  return homOf("(i < n, reduce k < n) { result s: f32 by + into y[i] body { update s by " + term + " } }");
}

Hom mapOf(const std::string& value) { return homOf("(i < n) { body { y[i] = " + value + " } }"); }

TEST(Views, AreDistinctAndKnowWhetherTheyAreAffine) {
  const std::vector<View> views = inputViews(mapOf("x[i * ld] + x[i * ld] + x[index(at[i])] + x[i * i]"));
  ASSERT_EQ(views.size(), 4);
  EXPECT_TRUE(views[0].affine);
  EXPECT_FALSE(views[1].affine);
  EXPECT_TRUE(views[2].affine);
  EXPECT_FALSE(views[3].affine);
  EXPECT_EQ(outputViews(sumOf("x[k]"))[0].element.buffer->name, "y");
}

TEST(Views, GiveTheCategory) {
  EXPECT_EQ(categoryOf(mapOf("x[i] + A[0, i] + A[1, i]")), Category::Elementwise);
  EXPECT_EQ(categoryOf(mapOf("x[i] + x[i + 1]")), Category::Stencil);
  EXPECT_EQ(categoryOf(sumOf("A[i, k]")), Category::Reduction);
  EXPECT_EQ(categoryOf(sumOf("A[i, k] * x[k]")), Category::Contraction);
  EXPECT_EQ(categoryOf(sumOf("x[2 * i + k]")), Category::Pooling);
  EXPECT_EQ(categoryOf(sumOf("x[i + k] * A[0, k]")), Category::Convolution);
}

TEST(Views, GiveTheSummary) {
  EXPECT_EQ(summaryOf(sumOf("A[i, k] * x[k]")), "md_hom(*, (++, +))");
  EXPECT_EQ(summaryOf(mapOf("x[i]")), "md_hom(id, (++))");
  EXPECT_EQ(summaryOf(mapOf("exp(x[i] * x[i])")), "md_hom(f, (++))");
}

TEST(Views, GiveFootprints) {
  const Hom hom = sumOf("A[i + 1, n - 2 * k] * x[k]");
  const Footprint matrix = footprintOf(inputViews(hom)[0].element, hom.dimensions, Footprint::Use::Read, {});
  EXPECT_EQ(textOf(matrix.first), "ld + n + 5");
  ASSERT_EQ(matrix.steps.size(), 2);
  EXPECT_EQ(textOf(matrix.steps[0].stride), "ld");
  EXPECT_EQ(textOf(matrix.steps[1].stride), "-2");
  EXPECT_FALSE(matrix.when);
  EXPECT_EQ(textOf(footprintOf(inputViews(hom)[1].element, hom.dimensions, Footprint::Use::Read, {}).when), "0 < n");
}

} // namespace
} // namespace mdh::ir

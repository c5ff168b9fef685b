#include "ir/text.h"
#include "tests/fusion/chain.h"

#include <gtest/gtest.h>

namespace mdh::fusion {
namespace {

using Lines = std::vector<std::string>;

Lines proposalsOf(const Chain& chain) {
  Lines lines;
  for (const ir::Fusion& fusion : chain.plan())
    lines.push_back(describe(fusion, chain.nests));
  return lines;
}

bool has(const ir::Fusion& fusion, const std::string& text) {
  return print(fusion.nest).find(text) != std::string::npos;
}

const std::string clear = "(i < n, j < m) { body { C[i, j] = 0i32 } }";
const std::string product =
    "(i < n, j < m, reduce l < k) { result s: i32 by + into C[i, j] body { update s by A[i, l] * E[l, j] } }";
const std::string bias = "(j < m, i < n) { body { C[i, j] = C[i, j] + v[j] } }";
const std::string flatRelu = "(i < n * m) { body { D.flat[i] = max(C.flat[i], 0i32) } }";
const std::string rowSums =
    "(i < n, reduce j < m) { result s: i32 by + into u[i] body { update s by A[i, j] * v[j] } }";
const std::string columnSums =
    "(reduce i < n, j < m) { result s: i32 by + into w[j] body { update s by A[i, j] * x[i] } }";
const std::string axpy = "(i < n) { body { y[i] = y[i] + 2i32 * x[i] } }";
const std::string dot = "(reduce i < n) { result s: i32 by + into total[] body { update s by y[i] * y[i] } }";
const std::string stencil = "(i < max(n - 2, 0), j < m) { body { D[i + 1, j] = C[i, j] + C[i + 2, j] } }";

TEST(Plan, ALayerBecomesOneHomThatReadsNoOutput) {
  const std::vector<ir::Fusion> fusions = Chain{clear, product, bias, flatRelu}.plan();
  ASSERT_EQ(fusions.size(), 1);
  EXPECT_EQ(fusions[0].members.size(), 4);
  EXPECT_EQ(fusions[0].nest.homs.size(), 1);
  EXPECT_TRUE(fusions[0].suitsCpu && fusions[0].suitsGpu && fusions[0].outgrowsFirst && fusions[0].omissions.empty());
  EXPECT_TRUE(has(fusions[0], "overwrite C") && has(fusions[0], "overwrite D"));
  EXPECT_FALSE(has(fusions[0], "inp_view C") || has(fusions[0], "read C"));
}

TEST(Plan, AShortLivedArrayAddsAFusionThatOmitsIt) {
  const std::vector<ir::Fusion> fusions = Chain({clear, product, bias, flatRelu}, {"C"}).plan();
  ASSERT_EQ(fusions.size(), 2);
  EXPECT_FALSE(fusions[0].omissions.empty() || has(fusions[0], "argument C"));
  EXPECT_TRUE(fusions[1].omissions.empty() && has(fusions[1], "overwrite C"));
}

TEST(Plan, AnArrayThatALaterNestReadsIsKept) {
  for (const ir::Fusion& fusion : Chain({clear, product, flatRelu, stencil}, {"C"}).plan())
    EXPECT_TRUE(fusion.omissions.empty());
}

TEST(Plan, ANestThatSetsAVariableComesLast) {
  EXPECT_EQ(proposalsOf({axpy, dot, axpy}), Lines{"test.c:1 + test.c:2: one pass"});
}

TEST(Plan, RowsAndColumnsShareAPassOnACpu) {
  EXPECT_EQ(proposalsOf({rowSums, columnSums}),
            Lines{"test.c:1 + test.c:2: sums of rows and columns in one pass; on a CPU"});
  EXPECT_EQ(proposalsOf({rowSums + " hom " + columnSums}),
            Lines{"test.c:1: sums of rows and columns in one pass; on a CPU"});
}

TEST(Plan, TwoFoldsOfOneMatrixShareAPass) {
  EXPECT_EQ(
      proposalsOf({rowSums, "(i < n, reduce j < m) { result s: i32 by max into w[i] body { update s by A[i, j] } }"}),
      Lines{"test.c:1 + test.c:2: one pass"});
}

TEST(Plan, ACpuKeepsStreamingRowsIntoTheirTargets) {
  EXPECT_EQ(proposalsOf({"(j < m) { body { w[j] = 0i32 } }", columnSums}),
            Lines{"test.c:1 + test.c:2: a map in an init; on a GPU"});
}

TEST(Plan, AStencilTakesInOnlyACheapMapWhoseResultDies) {
  const std::string scale = "(i < n, j < m) { body { C[i, j] = A[i, j] * 3i32 } }";
  EXPECT_EQ(proposalsOf({scale, stencil}), Lines());
  EXPECT_EQ(proposalsOf({{"(i < n, j < m) { body { C[i, j] = A[i, j] / E[i, j] } }", stencil}, {"C"}}), Lines());
  const std::vector<ir::Fusion> fusions = Chain({scale, stencil}, {"C"}).plan();
  ASSERT_EQ(fusions.size(), 1);
  EXPECT_TRUE(has(fusions[0], "A[i, j] * 3i32 + A[i + 2, j] * 3i32"));
}

TEST(Plan, AProductTakesInATranspose) {
  const std::vector<ir::Fusion> fusions =
      Chain({"(i < k, j < m) { body { E[i, j] = F[j, i] } }", product}, {"E"}).plan();
  ASSERT_EQ(fusions.size(), 1);
  EXPECT_TRUE(has(fusions[0], "update s by A[i, l] * F[j, l]"));
}

TEST(Plan, StoresInTwoDirectionsStayApart) {
  EXPECT_EQ(proposalsOf({bias, "(i < n, j < m) { body { D[j, i] = C[i, j] } }"}), Lines());
}

TEST(Plan, WhatASetupReadsComesFromTheMembersCall) {
  Chain chain;
  chain.add("(i < count) { body { y[i] = 0i32 } }", "let count: index = max(index(z[0]), 0)");
  chain.add(axpy);
  const std::vector<ir::Fusion> fusions = chain.plan();
  ASSERT_EQ(fusions.size(), 1);
  EXPECT_FALSE(has(fusions[0], "argument z"));
  EXPECT_EQ(fusions[0].nest.parameters[0]->name, "count");
  EXPECT_EQ(fusions[0].arguments[0], (ir::Fusion::Place{0, 7})); // After five parameters and two buffers.
}

TEST(Plan, NoFusionIsThereTwice) {
  const Chain chain{axpy, dot};
  EXPECT_EQ(planFusions(chain.nests, std::vector{chain.sequence, chain.sequence}).size(), 1);
}

} // namespace
} // namespace mdh::fusion

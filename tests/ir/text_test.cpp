#include "ir/arithmetic.h"
#include "ir/verify.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace mdh::ir {
namespace {

const std::string everything = R"(nest "a \"b\"\x0a" at "größe.c:3" {
  parameter n: i32
  parameter `for`: f64
  argument A: f32 strides (N, -1) offset N - 1
  argument y: f32 strides (1)
  argument count: i32
  temporary `größe`: i32[N]

  setup {
    var N: index = index(n)
    if N < 0 {
      N = index(count[])
    }
    require N != 7 & `for` < 1e+30f64 else "unlucky"
  }

  read A from 0 steps (N by N, N by 1)
  write y from 0 steps (N by 1) when 0 < N
  disjoint A, y or same

  hom (i < N, reduce k < N) where 0 <= i - k when 0i32 < n {
    md_hom(f, (++, (+, max)))  # reduction
    inp_view A: (i, k) -> (i, ?)
    out_view y: (i, k) -> (i)
    out_view `größe`: (i, k) -> (i)
    result sum: f32 by + into y[i] if changed
    result best: f32 by max with (at: i32)
    init {
      best = -inf<f32>
      at = -1i32
    }
    body {
      note "text"
      private t: f32[2, 3]
      scope next {
        for i'2 from 0 to k by 2 {
          t[0, 1] = A[i, i'2]
          if t[0, 1] != t[0, 1] {
            exit next
          } else if !(k == 3) {
            update sum by k < 2 ? -0.0f32 : ldexp(t[0, 1], n)
          } else {
            update best by bitcast<f32>(~n & (n >> 1i32)) with (i32(k))
          }
        }
        loop {
          exit next
        }
      }
    }
    finish {
      `größe`[i] = at
    }
  }

  epilogue {
    count[] = max(n, 0i32)
  }
}
)";

std::string errorOf(const std::string& text) {
  const Result<Nest> nest = parseNest(text);
  return nest ? "" : nest.error().message;
}

std::string errorAfterReplacing(const std::string& from, const std::string& to) {
  return errorOf(std::string(everything).replace(everything.find(from), from.size(), to));
}

std::string errorInExpression(const std::string& text) {
  return errorOf(R"(nest "" at "" { setup { let x: index = )" + text + "} }");
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int copy = 0; copy < times; ++copy)
    result += text;
  return result;
}

Expr reparsed(const Expr& expr) {
  const Result<Nest> nest =
      parseNest(print(Nest{.name = "", .location = "", .setup = {Let{makeVar("x", expr.type()), expr}}}));
  MDH_CHECK(nest, nest.error().message);
  return nest->setup[0].as<Let>()->value;
}

TEST(Text, RoundTrips) {
  const Result<Nest> nest = parseNest(everything);
  ASSERT_TRUE(nest) << nest.error().message;
  EXPECT_EQ(print(*nest), everything);
  EXPECT_EQ(nest->name, "a \"b\"\n");
  EXPECT_FALSE(verify(*nest));
}

TEST(Text, RoundTripsRowBuffers) {
  const std::string text = R"(nest "" at "" {
  parameter pitch: index
  argument rows: f32 strides (pitch, 1)
  rows rows pitch pitch by 4
  survey {
    touch(rows[2, 0], 7, 1)
  }
}
)";
  const Result<Nest> nest = parseNest(text);
  ASSERT_TRUE(nest) << nest.error().message;
  EXPECT_EQ(print(*nest), text);
  EXPECT_FALSE(verify(*nest));
  Nest plain = *nest;
  plain.rowBuffers.clear();
  EXPECT_TRUE(verify(plain));
}

TEST(Text, KeepsAnyNames) {
  Nest nest;
  for (const char* name :
       {"i", "i", "i'2", "", "let", "setup", "hom", "min", "f32", "$1", "a`b\\", "\xff\n", "p.x", "1"}) {
    nest.parameters.push_back(makeVar(name, Scalar::Index));
    nest.setup.emplace_back(Declare{makeVar(name, Scalar::Index), nest.parameters.back()});
    nest.setup.emplace_back(Assign{nest.setup.back().as<Declare>()->var, nest.parameters.back()});
  }
  const Result<Nest> parsed = parseNest(print(nest));
  ASSERT_TRUE(parsed) << parsed.error().message;
  EXPECT_EQ(print(*parsed), print(nest));
  for (std::size_t position = 0; position < nest.parameters.size(); ++position) {
    EXPECT_EQ(parsed->parameters[position]->name, nest.parameters[position]->name);
    EXPECT_EQ(parsed->setup[2 * position].as<Declare>()->value, Expr(parsed->parameters[position]));
  }
}

TEST(Text, KeepsTheBitsOfConstants) {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> patterns{0, 1, ~0ULL, 1ULL << 63, 1ULL << 31, 0x7f800000, 0xff800001, 0xfffULL << 52};
  for (int draw = 0; draw < 100; ++draw)
    patterns.push_back(random());
  for (int code = 0; code <= static_cast<int>(Scalar::F64); ++code)
    for (const std::uint64_t bits : patterns) {
      const auto scalar = static_cast<Scalar>(code);
      const Expr constant(fromBits(scalar, bits), scalar, {});
      EXPECT_EQ(reparsed(constant), constant);
    }
}

TEST(Text, KeepsTheShapeOfExpressions) {
  const Expr leaf = intConstant(Scalar::I32, -3);
  const auto node = [](Op op, std::vector<Expr> operands) { return Expr(op, Scalar::I32, std::move(operands)); };
  std::vector<Expr> parts{leaf, node(Op::Neg, {leaf}), node(Op::Not, {leaf}), node(Op::Cast, {leaf}),
                          node(Op::Select, {boolConstant(true), leaf, leaf})};
  for (int code = 0; code <= static_cast<int>(Op::Shr); ++code)
    parts.push_back(node(static_cast<Op>(code), {leaf, leaf}));
  for (const Expr& outer : parts)
    for (const Expr& inner : parts) {
      std::vector<Expr> operands = outer.operands();
      std::ranges::replace(operands, leaf, inner);
      const Expr nested(outer.kind(), Scalar::I32, operands);
      EXPECT_EQ(reparsed(nested), nested);
    }
}

TEST(Text, WritesSharedPartsOnce) {
  const Expr graph = doubled(call(*findMathFunction("exp"), {zeroOf(Scalar::F64)}), 200);
  EXPECT_EQ(reparsed(graph), graph);
}

TEST(Text, ErrorsSayWhereAndWhy) {
  EXPECT_EQ(errorOf(""), "1:1: expected 'nest', but found the end of the text");
  EXPECT_EQ(errorAfterReplacing("index(n)", "index(m)"), "10:26: 'm' is not declared");
  EXPECT_EQ(errorAfterReplacing("N < 0", "N < n"), "11:10: '<' does not apply to (index, i32)");
  EXPECT_EQ(errorAfterReplacing("count[]", "count[0]"), "12:17: 'count' takes 0 subscripts, not 1");
  EXPECT_TRUE(errorAfterReplacing("-1i32", "-1u32").starts_with("30:13: this is no number"));
}

TEST(Text, ChecksTheSummaryAgainstTheBody) {
  EXPECT_EQ(errorAfterReplacing("md_hom(f", "md_hom(*"), "22:5: the hom is md_hom(f, (++, (+, max)))");
  EXPECT_EQ(errorAfterReplacing("(i, ?)", "(i, k)"), "23:14: this view differs from the hom's access to 'A'");
  EXPECT_EQ(errorAfterReplacing("inp_view", "#"), "22:5: a view of 'A' is missing");
}

TEST(Text, RefusesNestingPastItsLimits) {
  EXPECT_EQ(errorInExpression(repeated("(", 900) + "1" + repeated(")", 900)), "");
  EXPECT_EQ(errorInExpression(repeated("1 + ", 3900) + "1"), "");
  for (const char* step : {"(", "-", "1 + ", "true ? 1 : ", "min(", "(with a = "})
    EXPECT_NE(errorInExpression(repeated(step, 100000)).find("deep"), std::string::npos) << step;
  for (const char* step : {"loop {", "if true {} else "})
    EXPECT_NE(errorOf(R"(nest "" at "" { epilogue {)" + repeated(step, 100000)).find("deep"), std::string::npos)
        << step;
}

TEST(Text, DamagedTextGivesAnErrorOrANest) {
  std::mt19937 random(1);
  for (int draw = 0; draw < 1500; ++draw) {
    std::string text = everything;
    const std::size_t place = random() % text.size();
    const std::size_t source = random() % text.size();
    const std::string patch =
        draw % 2 == 0 ? std::string(1, static_cast<char>(random())) : text.substr(source, random() % 8);
    text.replace(place, draw % 10 == 0 ? std::string::npos : random() % 8, patch);
    const Result<Nest> nest = parseNest(text);
    if (!nest) {
      EXPECT_TRUE(std::isdigit(nest.error().message[0])) << text;
    } else if (!verify(*nest)) {
      EXPECT_EQ(errorOf(print(*nest)), "") << text;
    }
  }
}

} // namespace
} // namespace mdh::ir

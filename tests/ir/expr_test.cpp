#include "ir/arithmetic.h"
#include "ir/half.h"
#include "ir/polynomial.h"
#include "tests/ir/support.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

namespace mdh::ir {
namespace {

using enum Scalar;

TEST(Folding, WrapsAtTheWidthOfTheType) {
  EXPECT_EQ(asInteger(intConstant(I8, 127) + intConstant(I8, 1)), -128);
  EXPECT_EQ(asInteger(intConstant(U16, 0) - intConstant(U16, 1)), 65535);
  EXPECT_EQ(asInteger(intConstant(U64, -1) / intConstant(U64, 2)), INT64_MAX);
  EXPECT_EQ(asInteger(less(intConstant(U64, -1), intConstant(U64, 1))), 0);
  EXPECT_EQ(asInteger(binary(Op::Shr, intConstant(I32, -8), intConstant(I32, 1))), -4);
  EXPECT_EQ(asInteger(unary(Op::Clz, intConstant(I32, 1))), 31);
  EXPECT_EQ(asInteger(unary(Op::Popcount, intConstant(I32, -1))), 32);
}

TEST(Folding, RoundsToTheNearestHalfAndTiesToEven) {
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const double value = valueOfHalf(bits);
    const double tie = (value + (bits == 0x7bff ? 65536 : valueOfHalf(bits + 1))) / 2;
    ASSERT_EQ(bitsOfHalf(-value), bits | 0x8000);
    ASSERT_EQ(bitsOfHalf(std::nextafter(tie, 0)), bits);
    ASSERT_EQ(bitsOfHalf(tie), bits + (bits % 2));
    ASSERT_EQ(bitsOfHalf(std::nextafter(tie, INFINITY)), bits + 1);
  }
  EXPECT_EQ(halfValue(intConstant(U16, 1)), realConstant(F32, 0x1p-24));
  EXPECT_EQ(roundedToHalf(intConstant(I32, 2051), HalfFormat::Ieee), realConstant(F32, 2052));
  EXPECT_TRUE(std::isnan(valueOfHalf(bitsOfHalf(NAN))));
}

TEST(Folding, RoundsToTheNearestBfloatAndTiesToEven) {
  constexpr HalfFormat bfloat = HalfFormat::Bfloat;
  for (std::uint16_t bits = 0; bits < 0x7f80; ++bits) {
    const double tie = std::bit_cast<float>((bits << 16) + 0x8000);
    ASSERT_EQ(valueOfHalf(bits, bfloat), std::bit_cast<float>(bits << 16));
    ASSERT_EQ(bitsOfHalf(-std::nextafter(tie, 0), bfloat), bits | 0x8000);
    ASSERT_EQ(bitsOfHalf(tie, bfloat), bits + (bits % 2));
    ASSERT_EQ(bitsOfHalf(std::nextafter(tie, INFINITY), bfloat), bits + 1);
  }
  EXPECT_EQ(bfloatValue(intConstant(U16, 1)), realConstant(F32, 0x1p-133));
  EXPECT_TRUE(std::isnan(valueOfHalf(bitsOfHalf(NAN, bfloat), bfloat)));
}

TEST(Folding, KeepsTheFormatsOfHalvesApart) {
  const Expr bits = variable("bits", U16), value = bfloatValue(bits);
  EXPECT_TRUE(isBfloatValue(value));
  EXPECT_FALSE(isHalfValue(value));
  EXPECT_EQ(halfBits(value, HalfFormat::Bfloat), bits);
  EXPECT_EQ(formatMadeBy(halfBits(value)), HalfFormat::Ieee);
  EXPECT_FALSE(fitsHalf(halfValue(bits), HalfFormat::Bfloat));
}

TEST(Folding, LeavesWhatTrapsOrHasNoFixedValue) {
  EXPECT_TRUE((intConstant(I32, 1) / intConstant(I32, 0)).is(Op::Div));
  EXPECT_TRUE((intConstant(I32, INT32_MIN) % intConstant(I32, -1)).is(Op::Rem));
  EXPECT_TRUE((indexConstant(INT64_MIN) / indexConstant(-1)).is(Op::Div));
  EXPECT_TRUE((realConstant(F64, 1) / realConstant(F64, 0)).is(Op::Div));
  EXPECT_TRUE(binary(Op::Shl, intConstant(I32, 1), intConstant(I32, 32)).is(Op::Shl));
  EXPECT_TRUE(cast(I32, realConstant(F64, 3e9)).is(Op::Cast));
  EXPECT_TRUE(cast(U8, realConstant(F64, NAN)).is(Op::Cast));
}

TEST(Folding, KeepsFloatingPointResults) {
  const Expr x = variable("x", F32);
  EXPECT_TRUE((x + zeroOf(F32)).is(Op::Add));
  EXPECT_TRUE((x * zeroOf(F32)).is(Op::Mul));
  EXPECT_EQ(realConstant(F32, 0x1p24) + realConstant(F32, 1), realConstant(F32, 0x1p24));
  // By way of double this would round twice, to 2^60.
  EXPECT_EQ(cast(F32, intConstant(I64, (1LL << 60) + (1LL << 36) + 1)), realConstant(F32, 0x1p60 + 0x1p37));
  EXPECT_NE(realConstant(F64, 0.0), realConstant(F64, -0.0));
  EXPECT_EQ(realConstant(F64, NAN), realConstant(F64, NAN));
}

TEST(Folding, DropsNeutralOperandsAndJoinsConstants) {
  const Expr i = variable("i");
  const Expr flag = variable("flag", Bool);
  EXPECT_EQ(indexConstant(1) * i + indexConstant(0), i);
  EXPECT_EQ(i * indexConstant(0), indexConstant(0));
  EXPECT_EQ(i + indexConstant(2) - indexConstant(2), i);
  EXPECT_EQ(textOf(i + indexConstant(2) + indexConstant(-5)), "i - 3");
  EXPECT_EQ(textOf(indexConstant(4) - i + indexConstant(1)), "5 - i");
  EXPECT_EQ(both(boolConstant(true), flag), flag);
  EXPECT_EQ(either(flag, boolConstant(true)), boolConstant(true));
  EXPECT_EQ(select(boolConstant(false), indexConstant(1), i), i);
}

TEST(Folding, ShortensCastChains) {
  const Expr i = variable("i");
  const Expr x = variable("x", I16);
  EXPECT_EQ(cast(Index, cast(I64, i)), i);
  EXPECT_EQ(textOf(cast(I64, cast(I32, x))), "i64(x)");
  EXPECT_EQ(textOf(cast(Index, cast(I32, i))), "index(i32(i))");
  EXPECT_EQ(textOf(cast(I64, cast(U32, x))), "i64(u32(x))");
}

TEST(Folding, ShortenedCastChainsGiveTheSameValues) {
  const auto scalars = {Bool, I8, U8, I16, U16, I32, U32, I64, U64, Index, F32, F64};
  const std::int64_t samples[] = {0, 1, -1, 128, 256, -129, 65536, (1 << 24) + 1, INT32_MIN, 1LL << 32, INT64_MAX};
  for (const Scalar from : scalars)
    for (const Scalar via : scalars)
      for (const Scalar to : scalars)
        for (const std::int64_t sample : samples) {
          const Var x = makeVar("x", from);
          const Expr value = cast(from, intConstant(I64, sample));
          const Expr stepwise = cast(to, cast(via, value));
          const bool isOutOfRange = stepwise.is(Op::Cast);
          EXPECT_TRUE(isOutOfRange || substitute(cast(to, cast(via, x)), {{x, value}}) == stepwise)
              << value << " by way of " << nameOf(via) << " to " << nameOf(to);
        }
}

TEST(Arithmetic, SignallingNaNsKeepTheirBits) { EXPECT_EQ(toBits(F32, fromBits(F32, 0xff800001)), 0xff800001); }

TEST(Typing, RefusesMixedOperands) {
  const Expr vector = makeVar("v", Type(F32, true));
  EXPECT_EQ(less(vector, vector).type(), Type(Bool, true));
  EXPECT_EQ(select(variable("c", Bool), vector, vector).type(), vector.type());
  EXPECT_DEATH(vector + zeroOf(F32), "does not apply to .f32xN, f32.");
  EXPECT_DEATH(zeroOf(F32) % zeroOf(F32), "does not apply");
}

TEST(Combine, IdentitiesAreNeutral) {
  for (const Combine op :
       {Combine::Add, Combine::Mul, Combine::Min, Combine::Max, Combine::MinNumber, Combine::MaxNumber})
    for (const Expr& value :
         {realConstant(F32, -0.0), realConstant(F64, 2.5), intConstant(I8, -128), intConstant(U64, -1)})
      EXPECT_EQ(combine(op, identityOf(op, value.type().scalar), value), value);
  for (const Combine op : {Combine::And, Combine::Or, Combine::Xor, Combine::All, Combine::Any})
    for (const Expr& value : {intConstant(U8, 0), intConstant(I32, 1), boolConstant(true)})
      EXPECT_EQ(combine(op, identityOf(op, value.type().scalar), value), value);
  EXPECT_EQ(combine(Combine::Min, realConstant(F32, 1), realConstant(F32, NAN)), realConstant(F32, 1));
}

TEST(MathFunctions, RunOnTheHost) {
  EXPECT_EQ(findMathFunction("fma")->onDoubles(2, 3, 4), 10);
  EXPECT_EQ(findMathFunction("ldexp")->onFloats(3, 2, 0), 12);
  EXPECT_EQ(findMathFunction("ldexp")->onFloats(3, 0x1p31F, 0), INFINITY);
  EXPECT_EQ(findMathFunction("rand"), nullptr);
}

TEST(Polynomials, TakeSubscriptsApart) {
  const Var i = makeVar("i", Index);
  const Expr j = variable("j");
  const Expr n = variable("n");
  const Polynomial flat((i + indexConstant(1)) * n - j + indexConstant(2) * i);
  EXPECT_EQ(textOf(flat.toExpr()), "i * n + n - j + 2 * i");
  EXPECT_EQ(textOf(flat.coefficientOf(i)->toExpr()), "n + 2");
  EXPECT_EQ(textOf(flat.withoutTermsUsing({i}).toExpr()), "n - j");
  EXPECT_EQ(Polynomial(i * n - n * i + indexConstant(3)).asConstant(), 3);
  EXPECT_FALSE(Polynomial(Expr(i) * i).coefficientOf(i));
  EXPECT_FALSE(Polynomial(i / n).coefficientOf(i));
}

TEST(Polynomials, StaySmall) {
  const Expr i = variable("i");
  EXPECT_EQ(Polynomial(doubled(i, 62)), Polynomial(i * indexConstant(1LL << 62)));
  EXPECT_EQ(Polynomial(doubled(i, 100, Op::Mul)).terms().size(), 1);
  EXPECT_LE(Polynomial(doubled(i + variable("j"), 40, Op::Mul)).terms().size(), Polynomial::maxTerms);
}

} // namespace
} // namespace mdh::ir

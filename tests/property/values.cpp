#include "tests/property/values.h"

#include "ir/half.h"
#include "tests/property/problem.h"

#include <algorithm>
#include <cmath>

namespace mdh::property {

using namespace ir;

namespace {

Expr math(std::string_view name, std::vector<Expr> operands) {
  return call(*findMathFunction(name), std::move(operands));
}

/// A value whose bound holds unless the type wraps it.
Value wrapping(const Expr& expr, double bound) {
  const Scalar scalar = expr.type().scalar;
  return isFloat(scalar) || (isSigned(scalar) && bound <= 127) ? Value{expr, bound} : Value{expr};
}

} // namespace

Value constant(Scalar scalar, int value) {
  return wrapping(cast(scalar, intConstant(Scalar::I32, value)), std::abs(value));
}

Value bounded(const Value& value) {
  const Scalar scalar = value.scalar();
  if (value.bound <= largestTerm)
    return value;
  if (!isFloat(scalar))
    return {both(value.expr, intConstant(scalar, 7)), 7};
  return {minOf(maxOf(value.expr, realConstant(scalar, -7)), realConstant(scalar, 7)), 7};
}

Value convert(Scalar to, const Value& value) {
  if (to == value.scalar())
    return value;
  const Value source = isFloat(to) || isFloat(value.scalar()) ? bounded(value) : value;
  // A negative float has no value in an unsigned type.
  const bool truncates = isFloat(source.scalar()) && !isFloat(to);
  return wrapping(cast(to, truncates ? cast(Scalar::I32, source.expr) : source.expr), source.bound);
}

Value apply(Op op, const Value& lhs, const Value& rhs) {
  const Scalar scalar = lhs.scalar();
  const Value left = isFloat(scalar) ? bounded(lhs) : lhs;
  const Value right = isFloat(scalar) ? bounded(convert(scalar, rhs)) : convert(scalar, rhs);
  const Expr result = binary(op, left.expr, right.expr);
  if (op == Op::Add || op == Op::Sub)
    return wrapping(result, left.bound + right.bound);
  if (op == Op::Mul)
    return wrapping(result, std::max(left.bound, 1.0) * std::max(right.bound, 1.0));
  return op == Op::Min || op == Op::Max ? wrapping(result, std::max(left.bound, right.bound)) : Value{result};
}

Value ValueDrawer::leaf(Scalar scalar) {
  if (leaves_.empty() || random_.percent(15))
    return constant(scalar, random_.between(-3, 3));
  return convert(scalar, random_.oneOf(leaves_));
}

Expr ValueDrawer::condition() {
  const Value lhs = leaves_.empty() ? leaf(Scalar::I32) : random_.oneOf(leaves_);
  const Value rhs = random_.percent(50) ? constant(lhs.scalar(), random_.between(0, 2)) : leaf(lhs.scalar());
  const Expr test = binary(random_.oneOf({Op::Lt, Op::Le, Op::Ne, Op::Eq}), lhs.expr, rhs.expr);
  if (random_.percent(80))
    return random_.percent(20) ? negation(test) : test;
  const Op join = random_.oneOf({Op::And, Op::Or, Op::Xor});
  return binary(join, test, condition());
}

Expr ValueDrawer::smallInteger(Scalar scalar) {
  return cast(scalar, both(leaf(Scalar::I32).expr, intConstant(Scalar::I32, 3)));
}

Value ValueDrawer::onIntegers(const Value& value) {
  const Scalar scalar = value.scalar();
  const Op op = random_.oneOf(
      {Op::And, Op::Or, Op::Xor, Op::Shl, Op::Shr, Op::Div, Op::Rem, Op::Not, Op::Popcount, Op::Clz, Op::Ctz});
  if (op == Op::And || op == Op::Or || op == Op::Xor)
    return apply(op, value, leaf(scalar));
  if (op == Op::Shl || op == Op::Shr)
    return {binary(op, value.expr, smallInteger(scalar))};
  if (op == Op::Div || op == Op::Rem) {
    const Expr divisor = random_.percent(30) ? intConstant(scalar, 3) : smallInteger(scalar);
    return {select(notEqual(divisor, zeroOf(scalar)), binary(op, value.expr, divisor), intConstant(scalar, 1))};
  }
  if (op == Op::Not || sizeOf(scalar) < 4)
    return {unary(Op::Not, value.expr)};
  return {unary(op, op == Op::Popcount ? value.expr : either(value.expr, intConstant(scalar, 8))), 64};
}

Value ValueDrawer::onFloats(const Value& value) {
  const Scalar scalar = value.scalar();
  const auto [x, bound] = bounded(value);
  const auto [y, otherBound] = bounded(leaf(scalar));
  switch (random_.between(0, 5)) {
  case 0: // A half holds every whole number up to 2048.
    static_assert(largestTerm <= 2048);
    return {math("fabs", {cast(scalar, halfValue(halfBits(x)))}), bound};
  case 1:
    return {math(random_.oneOf({"floor", "ceil", "trunc", "rint", "round"}), {x / realConstant(scalar, 2)}), bound};
  case 2:
    return {math("sqrt", {x * x}), bound};
  case 3:
    return {math("fma", {x, y, x}), bound * otherBound + bound};
  case 4:
    return {math("copysign", {x, y}), bound};
  default:
    const Expr bits = bitcast(integerOfSize(sizeOf(scalar), false), x);
    return {bitcast(scalar, binary(Op::Xor, bits, bitcast(bits.type().scalar, realConstant(scalar, -0.0)))), bound};
  }
}

Value ValueDrawer::named(const Value& value) {
  const Var variable = makeVar("t", value.scalar());
  block_.emplace_back(Let{variable, value.expr});
  return leaves_.emplace_back(Value{variable, value.bound});
}

Value ValueDrawer::throughBranch(const Value& value) {
  const Var variable = makeVar("picked", value.scalar());
  const Value then = apply(Op::Add, {variable, value.bound}, leaf(value.scalar()));
  const Value otherwise = leaf(value.scalar());
  block_.emplace_back(Declare{variable, value.expr});
  block_.emplace_back(If{condition(),
                         {Assign{variable, then.expr}},
                         random_.percent(50) ? Block{Assign{variable, otherwise.expr}} : Block{}});
  return {variable, std::max({value.bound, then.bound, otherwise.bound})};
}

Value ValueDrawer::throughCountedLoop(const Value& value) {
  const Var sum = makeVar("sum", value.scalar());
  const Var counter = makeVar("j", Scalar::Index);
  const Value start = bounded(value);
  const Value term = bounded(apply(Op::Add, leaf(value.scalar()), {cast(Scalar::I32, counter), 3}));
  const Expr end = random_.percent(50) ? indexConstant(3) : smallInteger(Scalar::Index);
  block_.emplace_back(Declare{sum, start.expr});
  block_.emplace_back(
      For{counter, indexConstant(0), end, indexConstant(random_.between(1, 2)), {Assign{sum, sum + term.expr}}});
  return wrapping(sum, start.bound + 3 * term.bound);
}

Value ValueDrawer::throughOpenLoop(const Value& value) {
  const Var left = makeVar("left", Scalar::I32);
  const Var doubled = makeVar("doubled", value.scalar());
  const Label done = makeLabel("done");
  const Value start = bounded(value);
  block_.emplace_back(Declare{left, smallInteger(Scalar::I32)});
  block_.emplace_back(Declare{doubled, start.expr});
  const Block body{If{equal(left, zeroOf(Scalar::I32)), {Exit{done}}}, Assign{doubled, Expr(doubled) + doubled},
                   Assign{left, left - intConstant(Scalar::I32, 1)}};
  block_.emplace_back(Scope{done, {Loop{body}}});
  return wrapping(doubled, 8 * start.bound);
}

Value ValueDrawer::throughPrivateArray(const Value& value) {
  const Buffer table = makeBuffer({"table", value.scalar(), Memory::Private, {}, {}, {indexConstant(4)}});
  const Var counter = makeVar("j", Scalar::Index);
  const Value filler = apply(Op::Sub, leaf(value.scalar()), {cast(Scalar::I32, counter), 3});
  block_.emplace_back(Allocate{table});
  block_.emplace_back(
      For{counter, indexConstant(0), indexConstant(4), indexConstant(1), {Store{table, {counter}, filler.expr}}});
  block_.emplace_back(Store{table, {smallInteger(Scalar::Index)}, value.expr});
  return {load(table, {smallInteger(Scalar::Index)}), std::max(value.bound, filler.bound)};
}

Value ValueDrawer::elaborate(Value value, int steps) {
  const Scalar scalar = value.scalar();
  for (int left = random_.between(0, steps); left > 0; --left) {
    const int choice = random_.between(0, 99);
    const Value other = leaf(scalar);
    if (choice < 30)
      value = apply(random_.oneOf({Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max}), value, other);
    else if (choice < 55)
      value = isFloat(scalar) ? onFloats(value) : onIntegers(value);
    else if (choice < 60)
      value = wrapping(unary(Op::Neg, value.expr), value.bound);
    else if (choice < 72)
      value = {select(condition(), value.expr, other.expr), std::max(value.bound, other.bound)};
    else if (choice < 80)
      value = named(value);
    else if (choice < 86)
      value = throughBranch(value);
    else if (choice < 92)
      value = throughCountedLoop(value);
    else
      value = choice < 96 ? throughOpenLoop(value) : throughPrivateArray(value);
  }
  return value;
}

} // namespace mdh::property

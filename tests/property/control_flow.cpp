#include "tests/property/control_flow.h"

#include "ir/nest.h"
#include "tests/property/problem.h"

namespace mdh::property {

using namespace ir;

namespace {

Expr integer(int value) { return intConstant(Scalar::I32, value); }

Stmt change(const Expr& target, const Expr& value) {
  if (const Var* variable = target.as<Var>())
    return Assign{*variable, value};
  return Store{target.as<Load>()->buffer, target.operands(), value};
}

Value valueOf(const Var& variable) {
  return isFloat(variable->type.scalar) ? Value{variable, largestTerm} : Value{variable};
}

/// Integers may wrap.
Expr storable(const Value& value) { return isFloat(value.scalar()) ? bounded(value).expr : value.expr; }

} // namespace

Expr ControlFlowDrawer::condition() {
  Block unused;
  if (random_.percent(50))
    return ValueDrawer(random_, leaves_, unused).condition();
  const Expr limit = integer(random_.between(1, 3));
  return less(below(4), limit);
}

Expr ControlFlowDrawer::below(int powerOfTwo) {
  const Expr factor = integer(random_.oneOf({1, 5, 11}));
  return both(convert(Scalar::I32, random_.oneOf(leaves_)).expr * factor, integer(powerOfTwo - 1));
}

Stmt ControlFlowDrawer::declare(Scalar scalar) {
  const Value start = random_.percent(50) ? constant(scalar, 1) : convert(scalar, random_.oneOf(leaves_));
  leaves_.push_back(valueOf(variables_.emplace_back(makeVar("v", scalar))));
  return Declare{variables_.back(), storable(start)};
}

Stmt ControlFlowDrawer::assignment() {
  const Var target = random_.oneOf(variables_);
  const Value term = random_.percent(30) ? constant(target->type.scalar, 1) : random_.oneOf(leaves_);
  return Assign{target, storable(apply(random_.oneOf({Op::Add, Op::Add, Op::Sub}), valueOf(target), term))};
}

Stmt ControlFlowDrawer::scope(const std::function<Block()>& fill) {
  const Label label = labels_.emplace_back(makeLabel("out"));
  Block body = fill();
  labels_.pop_back();
  return Scope{label, std::move(body)};
}

Block ControlFlowDrawer::whileLoop(int depth) {
  const Var trips = makeVar("trips", Scalar::I32);
  const Expr most = random_.percent(50) ? integer(5) : below(8);
  const Var limit = makeVar("limit", Scalar::I32);
  return {Let{limit, most}, Declare{trips, integer(0)}, scope([&] {
            leaves_.push_back({trips, 8});
            Block body{If{lessEqual(limit, trips), {Exit{labels_.back()}}}, Assign{trips, trips + integer(1)}};
            append(body, random_.percent(40) ? Block{scope([&] { return sequence(depth); })} : sequence(depth));
            if (random_.percent(50))
              leaves_.pop_back();
            return Block{Loop{std::move(body)}};
          })};
}

Stmt ControlFlowDrawer::countedLoop(int depth) {
  return scope([&] {
    const Scalar type = random_.oneOf({Scalar::I32, Scalar::I32, Scalar::U8, Scalar::I64});
    const Var counter = makeVar("k", Scalar::Index), begin = makeVar("begin", type), end = makeVar("end", type);
    const Block bounds{Let{begin, cast(type, random_.percent(50) ? integer(1) : below(4))},
                       Let{end, cast(type, random_.percent(30) ? integer(4) : below(8))}};
    leaves_.push_back(random_.percent(50) ? Value{cast(Scalar::I32, counter), 8} : lookUp_(counter));
    const Expr step = indexConstant(random_.oneOf({1, 1, 1, 2}));
    Block block = bounds;
    block.emplace_back(For{counter, cast(Scalar::Index, begin), cast(Scalar::Index, end), step, sequence(depth)});
    leaves_.pop_back();
    return block;
  });
}

/// The points that have left would divide by zero, and read far outside the table.
Block ControlFlowDrawer::guardedAccess() {
  const Var divisor = makeVar("divisor", random_.oneOf({Scalar::I32, Scalar::U32}));
  const Scalar type = divisor->type.scalar;
  const Var target = random_.oneOf(variables_);
  const Expr key = cast(Scalar::I32, divisor) + cast(Scalar::I32, equal(divisor, zeroOf(type))) * integer(1 << 29);
  const Expr dividend = cast(type, below(1 << 30) * integer(77777));
  const Expr quotient = binary(random_.oneOf({Op::Div, Op::Rem}), dividend, divisor);
  const Value term = random_.percent(50) ? lookUp_(cast(Scalar::Index, key)) : Value{quotient};
  return {Let{divisor, cast(type, below(8))}, If{equal(divisor, zeroOf(type)), {Exit{random_.oneOf(labels_)}}},
          Assign{target, storable(apply(Op::Add, valueOf(target), term))}};
}

Block ControlFlowDrawer::sequence(int depth) {
  const std::size_t outerLeaves = leaves_.size(), outerVariables = variables_.size();
  Block block;
  for (int left = random_.between(1, 3); left > 0; --left) {
    const int choice = random_.between(0, depth > 0 ? 99 : 49);
    if (choice < 8) {
      block.push_back(declare(Scalar::I32));
    } else if (choice < 25 || (choice < 50 && labels_.empty())) {
      block.push_back(assignment());
    } else if (choice < 42) {
      Block leaving = random_.percent(40) ? Block{assignment()} : Block{};
      leaving.emplace_back(Exit{random_.oneOf(labels_)});
      block.emplace_back(If{condition(), std::move(leaving)});
    } else if (choice < 50) {
      append(block, guardedAccess());
    } else if (choice < 65) {
      block.emplace_back(If{condition(), sequence(depth - 1), random_.percent(40) ? sequence(depth - 1) : Block{}});
    } else if (choice < 72) {
      block.push_back(scope([&] { return sequence(depth - 1); }));
    } else {
      append(block, choice < 86 ? whileLoop(depth - 1) : Block{countedLoop(depth - 1)});
    }
  }
  block.push_back(assignment());
  leaves_.resize(outerLeaves);
  variables_.resize(outerVariables);
  return block;
}

std::vector<Value> ControlFlowDrawer::draw(Scalar scalar, Block& block) {
  append(block, {declare(scalar), declare(Scalar::I32), declare(Scalar::I32)});
  append(block, sequence(3));
  return {valueOf(variables_[0]), valueOf(variables_[1])}; // The third matters only through these.
}

Stmt ControlFlowDrawer::drawReduction(const Expr& target) {
  const Scalar scalar = target.type().scalar;
  const Var counter = makeVar("k", Scalar::Index);
  const Expr begin = below(32), end = begin + minOf(below(64), integer(42)) - integer(2);
  Value entry = lookUp_(counter);
  if (random_.percent(50))
    entry = lookUp_(cast(Scalar::Index, both(convert(Scalar::I32, entry).expr, integer(31))));
  // Adding zero removes -0.0, which ties with 0.0.
  const Expr term = storable(apply(Op::Mul, convert(scalar, entry), random_.oneOf(leaves_))) + zeroOf(scalar);
  const Op op = isFloat(scalar) ? random_.oneOf({Op::Add, Op::Sub, Op::Max})
                                : random_.oneOf({Op::Add, Op::Sub, Op::Min, Op::Xor, Op::Mul});
  Block body{change(target, binary(op, target, term))};
  const int form = random_.between(0, 9);
  if (form < 2)
    body = {If{less(target, term), {change(target, term)}}};
  else if (form < 4)
    body = {If{less(zeroOf(entry.scalar()), entry.expr), body}};
  else if (form == 4) // No reduction: the order of the terms matters.
    body.push_back(change(target, minOf(target, constant(scalar, 9).expr)));
  return For{counter, cast(Scalar::Index, begin), cast(Scalar::Index, end), indexConstant(1), std::move(body)};
}

} // namespace mdh::property

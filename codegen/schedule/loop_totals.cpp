#include "codegen/schedule/loop_totals.h"

#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

struct Term {
  Combine op;
  Expr value;
};

/// `lower < higher ? ifTrue : ifFalse`, where one of the two is the target.
std::optional<Term> extremeOf(const Var& target, const Expr& test, const Expr& ifTrue, const Expr& ifFalse) {
  if (!test.is(Op::Lt) && !test.is(Op::Le))
    return std::nullopt;
  const bool takesLower = test.operands() == std::vector{ifTrue, ifFalse};
  if ((!takesLower && test.operands() != std::vector{ifFalse, ifTrue}) || (ifTrue != target && ifFalse != target))
    return std::nullopt;
  return Term{takesLower ? Combine::Min : Combine::Max, ifTrue == target ? ifFalse : ifTrue};
}

std::optional<Combine> operatorOf(const Expr& value) {
  if (const auto* call = value.as<Call>(); call && contains({"fmin", "fmax"}, call->function->name))
    return call->function->name == "fmin" ? Combine::MinNumber : Combine::MaxNumber;
  constexpr std::pair<Op, Combine> plain[] = {{Op::Add, Combine::Add}, {Op::Sub, Combine::Add}, {Op::Mul, Combine::Mul},
                                              {Op::Min, Combine::Min}, {Op::Max, Combine::Max}, {Op::And, Combine::And},
                                              {Op::Or, Combine::Or},   {Op::Xor, Combine::Xor}};
  for (const auto& [op, combined] : plain)
    if (value.is(op))
      return combined;
  return std::nullopt;
}

/// The `e` of `target ⊛ e`, where `sofar` spells the target.
std::optional<Term> termOf(const Expr& sofar, const Expr& value) {
  const std::optional<Combine> op = operatorOf(value);
  if (!op)
    return std::nullopt;
  const Expr &first = value.operand(0), &second = value.operand(1);
  const Expr last = value.is(Op::Sub) ? unary(Op::Neg, second) : second;
  if (first == sofar)
    return Term{*op, last};
  if (second == sofar && !value.is(Op::Sub))
    return Term{*op, first};
  const std::optional<Term> earlier = op == Combine::Add ? termOf(sofar, first) : std::nullopt;
  return earlier && earlier->op == op ? std::optional(Term{*op, earlier->value + last}) : std::nullopt;
}

std::optional<Term> termOf(const Assign& change) {
  const Expr& value = change.value;
  if (value.is(Op::Select))
    return extremeOf(change.var, value.operand(0), value.operand(1), value.operand(2));
  if (!value.is(Op::Cast))
    return termOf(change.var, value);
  // C adds in the wider type, and narrows the sum again.
  const Scalar narrow = value.type().scalar, wide = value.operand(0).type().scalar;
  const std::optional<Term> term = termOf(cast(wide, change.var), value.operand(0));
  if (!term || term->op != Combine::Add || isFloat(narrow) != isFloat(wide) || sizeOf(wide) < sizeOf(narrow))
    return std::nullopt;
  return Term{term->op, cast(narrow, term->value)};
}

/// Turns what it recognises of the changes to variables from outside the loop into updates.
Block withUpdates(const Block& body, std::vector<LoopTotals::Total>& totals) {
  const VarSet own = declaredIn(body);
  return replaceStmts(body, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* test = stmt.as<If>();
    const bool guardsOne = test && test->then.size() == 1 && test->otherwise.empty();
    const auto* change = (guardsOne ? test->then.front() : stmt).as<Assign>();
    if (!change || own.contains(change->var) || change->var->type == Scalar::Bool)
      return std::nullopt;
    const std::optional<Term> term =
        guardsOne ? extremeOf(change->var, test->condition, change->value, change->var) : termOf(*change);
    if (!term)
      return std::nullopt;
    auto total = std::ranges::find(totals, change->var, &LoopTotals::Total::variable);
    if (total == totals.end())
      total = totals.insert(total, {change->var, term->op});
    return total->op == term->op ? std::optional(Block{Update{change->var, term->value}}) : std::nullopt;
  });
}

bool carriesVariables(const LoopTotals& loop) {
  const VarSet own = declaredIn(loop.body);
  VarSet totals;
  for (const LoopTotals::Total& total : loop.totals)
    totals.insert(total.variable);
  return anyStmt(loop.body, [&](const Stmt& stmt) {
    return (stmt.as<Assign>() && !own.contains(stmt.as<Assign>()->var)) ||
           (stmt.as<Update>() && !totals.contains(stmt.as<Update>()->result)) ||
           std::ranges::any_of(expressionsOf(stmt), [&](const Expr& expr) { return usesAny(expr, totals); });
  });
}

} // namespace

std::optional<LoopTotals> totalsOf(const Block& body) {
  LoopTotals loop;
  loop.body = withUpdates(body, loop.totals);
  return mayExit(body) || carriesVariables(loop) ? std::nullopt : std::optional(loop);
}

} // namespace mdh::codegen

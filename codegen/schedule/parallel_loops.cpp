#include "codegen/schedule/parallel_loops.h"

#include "codegen/lower/variance.h"
#include "codegen/lower/vectorize.h"
#include "codegen/schedule/accesses.h"
#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t fewestTrips = 8;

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
Block withUpdates(const Block& body, std::vector<ParallelLoop::Total>& totals) {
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
    auto total = std::ranges::find(totals, change->var, &ParallelLoop::Total::variable);
    if (total == totals.end())
      total = totals.insert(total, {change->var, term->op});
    return total->op == term->op ? std::optional(Block{Update{change->var, term->value}}) : std::nullopt;
  });
}

bool carriesVariables(const ParallelLoop& loop) {
  const VarSet own = declaredIn(loop.body);
  VarSet totals;
  for (const ParallelLoop::Total& total : loop.totals)
    totals.insert(total.variable);
  return anyStmt(loop.body, [&](const Stmt& stmt) {
    return (stmt.as<Assign>() && !own.contains(stmt.as<Assign>()->var)) ||
           (stmt.as<Update>() && !totals.contains(stmt.as<Update>()->result)) ||
           std::ranges::any_of(expressionsOf(stmt), [&](const Expr& expr) { return usesAny(expr, totals); });
  });
}

/// The elements that a block touches, outside the arrays that it allocates itself.
struct Elements {
  explicit Elements(const Block& block) {
    std::unordered_set<Buffer> own;
    const auto add = [&](std::vector<Expr>& list, const Expr& element) {
      if (!own.contains(element.as<Load>()->buffer) && !contains(list, element))
        list.push_back(element);
    };
    forEachStmt(block, [&](const Stmt& stmt) {
      if (const auto* array = stmt.as<Allocate>())
        own.insert(array->buffer);
      for (const Expr& expr : expressionsOf(stmt))
        for (const Expr& element : loadsIn(expr))
          add(all, element);
      if (const auto* store = stmt.as<Store>())
        for (std::vector<Expr>* list : {&all, &stored})
          add(*list, load(store->buffer, store->subscripts));
    });
  }

  std::vector<Expr> all, stored;
};

/// Whether one iteration's `other` may be another one's `stored`.
bool mayCollide(const Expr& stored, const Expr& other, const Form& form) {
  return form.aliases.mayCoincide(stored.as<Load>()->buffer, other.as<Load>()->buffer) &&
         stored.operands() != other.operands();
}

} // namespace

std::optional<ParallelLoop> parallelLoopOf(const For& loop, const Form& form) {
  if (!isNumber(loop.step, 1) || asInteger(loop.end - loop.begin).value_or(fewestTrips) < fewestTrips ||
      mayExit(loop.body))
    return std::nullopt;
  ParallelLoop parallel;
  parallel.body = withUpdates(loop.body, parallel.totals);
  if (carriesVariables(parallel) || !canVectorize(parallel.body, {loop.var}))
    return std::nullopt;

  const Variance variance(parallel.body, {loop.var}, {});
  const Elements elements(parallel.body);
  const VarSet own = declaredIn(parallel.body);
  std::size_t scattered = 0, indirect = 0;
  for (const Expr& element : elements.all) {
    const Polynomial address(flatIndex(element.as<Load>()->buffer, element.operands()));
    const Expr rest = (address - Polynomial(loop.var)).toExpr();
    if (!variance.varies(rest)) {
      parallel.contiguous.push_back(element);
    } else if (variance.varies(address.toExpr())) {
      ++scattered;
      indirect += readsMemory(rest) || usesAny(rest, own);
    }
  }
  for (const Expr& stored : elements.stored)
    if (!contains(parallel.contiguous, stored) || usesAny(stored, own) ||
        std::ranges::any_of(stored.operands(), readsMemory) ||
        std::ranges::any_of(elements.all, [&](const Expr& other) { return mayCollide(stored, other, form); }))
      return std::nullopt;
  // A loop further inside may do without gathers.
  const bool isInnermost = !anyStmt(loop.body, [](const Stmt& stmt) { return stmt.as<For>() != nullptr; });
  const std::size_t mostScattered = isInnermost ? parallel.contiguous.size() / 3 : 0;
  // A sum waits for each term, so it gains even if it gathers, as that of a sparse row does.
  parallel.gathers = isInnermost && !parallel.totals.empty() && indirect > mostScattered;
  scattered -= parallel.gathers ? indirect : 0;
  return parallel.contiguous.empty() || scattered > mostScattered ? std::nullopt : std::optional(parallel);
}

std::vector<const For*> parallelLoopsIn(const Block& block, const Form& form) {
  std::vector<const For*> loops;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<For>(); loop && parallelLoopOf(*loop, form)) {
      loops.push_back(loop);
      continue;
    }
    for (const Block* inner : blocksOf(stmt))
      loops = joined(loops, parallelLoopsIn(*inner, form));
  }
  return loops;
}

} // namespace mdh::codegen

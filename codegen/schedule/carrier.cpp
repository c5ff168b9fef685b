#include "codegen/schedule/carrier.h"

#include "ir/walk.h"

#include <cmath>

namespace mdh::codegen {

using namespace ir;

namespace {

Operator operatorFor(Combine op, Scalar scalar) {
  const Var left = makeVar("sofar", scalar), right = makeVar("term", scalar);
  return {op == Combine::All ? "all" : "any", {left}, {right}, {}, {combine(op, left, right)}};
}

} // namespace

Carrier::Carrier(const Accumulator& result, const Block& init) : result_(result), scalar_(result.var->type.scalar) {
  const bool startIsATerm = result.isScan || result.bins;
  const bool isMinimum = result.op == Combine::MinNumber || result.op == Combine::All;
  Scalar carried = scalar_;
  reduction.op = result.op;
  reduction.user = result.user;
  if (isLogical() && startIsATerm) {
    reduction.op = Combine::User;
    reduction.user = operatorFor(result.op, scalar_);
  } else if (isLogical() || (replacesNan(result.op) && (!startIsATerm || !isFloat(scalar_)))) {
    carried = isLogical() ? Scalar::I32 : scalar_;
    reduction.op = isMinimum ? Combine::Min : Combine::Max;
  } else if (isSigned(scalar_) && (result.op == Combine::Add || result.op == Combine::Mul)) {
    carried = integerOfSize(sizeOf(scalar_), false);
  }
  const std::string& name = result.target && !result.user ? result.target->buffer->name : result.var->name;
  reduction.components.push_back(makeVar(name, carried));
  int widest = std::max(4, sizeOf(carried));
  for (const Var& follower : result.followers) {
    reduction.components.push_back(makeVar(follower->name, follower->type));
    widest = std::max(widest, sizeOf(follower->type.scalar));
  }
  if (reduction.user) // As wide as a mask, so that testing it converts nothing.
    reduction.components.push_back(makeVar("has_" + name, integerOfSize(widest, true)));
  if (replacesNan(result.op) && !startIsATerm && !startsAsNumber(init))
    sawNumber = {Combine::Or, {makeVar(name + "_seen", Scalar::I32)}};
}

bool Carrier::isLogical() const { return result_.op == Combine::All || result_.op == Combine::Any; }

bool Carrier::startsAsNumber(const Block& init) const {
  return !result_.target && !anyStmt(init, [&](const Stmt& stmt) {
    const auto* start = stmt.as<Assign>();
    return start && start->var == result_.var &&
           (!start->value.as<Constant>() || std::isnan(start->value.as<Constant>()->real));
  });
}

Block Carrier::lift(const Update& update) const {
  Block block;
  Values terms = termsOf(update);
  if (sawNumber)
    terms[0] = named(block, "term", terms[0]);
  if (isLogical())
    terms[0] = cast(Scalar::Bool, terms[0]);
  block.emplace_back(updateOf(reduction, reduction.lifted(terms), update.bin));
  if (sawNumber)
    block.emplace_back(updateOf(*sawNumber, {cast(Scalar::I32, equal(terms[0], terms[0]))}));
  return block;
}

std::vector<Scalar> Carrier::types() const {
  std::vector<Scalar> all;
  for (const Var& variable : result_.components())
    all.push_back(variable->type.scalar);
  return all;
}

Values Carrier::running() const {
  return reduction.lowered({reduction.components.begin(), reduction.components.end()}, types());
}

Values Carrier::startsOfUser() const {
  const std::vector<Var> variables = result_.components();
  Values values(variables.begin(), variables.end());
  for (std::size_t at = 0; const Element& target : result_.targets())
    values[at++] = load(target.buffer, target.subscripts);
  return values;
}

Values Carrier::start() const { return reduction.lifted(startsOfUser()); }

Expr Carrier::hasTerms() const {
  const Reduction& telling = sawNumber ? *sawNumber : reduction;
  return negation(telling.isIdentity({telling.components.begin(), telling.components.end()}));
}

Block Carrier::join(const Values& start, const Expr& parts, const Reduction::Sink& sink) const {
  const Values terms(reduction.components.begin(), reduction.components.end());
  if (result_.isScan) {
    Values ends = running();
    for (std::size_t at = 0; at < ends.size(); ++at)
      ends[at] = select(isSet(parts), ends[at], start[at]);
    return sink(ends);
  }
  if (isLogical())
    return sink({select(hasTerms(), combine(result_.op, start[0], cast(scalar_, terms[0])), start[0])});
  return reduction.merge(reduction.lifted(start), terms, [&](const Values& merged) {
    Values values = reduction.lowered(merged, types());
    if (sawNumber)
      values[0] = select(both(notEqual(start[0], start[0]), hasTerms()), terms[0], values[0]);
    return sink(values);
  });
}

void Carrier::conclude(Block& block, bool isReadLater, const Expr& parts) const {
  const std::vector<Var> variables = result_.components();
  const Values elements = startsOfUser();
  if (!result_.target) {
    append(block, join(elements, parts, [&](const Values& values) {
             Block assignments;
             for (std::size_t at = 0; at < variables.size(); ++at)
               assignments.emplace_back(Assign{variables[at], values[at]});
             return assignments;
           }));
    return;
  }
  Block update;
  Values starts;
  for (std::size_t at = 0; at < variables.size(); ++at) {
    starts.push_back(named(update, elements[at].as<Load>()->buffer->name + "_start", elements[at]));
    if (isReadLater)
      update.emplace_back(Declare{variables[at], starts.back()});
  }
  append(update, join(starts, parts, [&](const Values& values) {
           Block stores;
           for (std::size_t at = 0; at < variables.size(); ++at) {
             const Expr value = named(stores, elements[at].as<Load>()->buffer->name + "_end", values[at]);
             const Expr changes = result_.writesOnlyChanges ? differ(value, starts[at]) : boolConstant(true);
             append(stores, branch(changes, {storeTo(elements[at], value)}));
             if (isReadLater)
               stores.emplace_back(Assign{variables[at], value});
           }
           return stores;
         }));
  const bool mayBeUntouched = result_.writesOnlyChanges && !isReadLater && !result_.isScan;
  append(block, branch(mayBeUntouched ? hasTerms() : boolConstant(true), update));
}

} // namespace mdh::codegen

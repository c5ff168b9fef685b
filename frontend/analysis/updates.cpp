#include "frontend/analysis/updates.h"

#include "frontend/analysis/operators.h"
#include "frontend/analysis/queries.h"
#include "ir/half.h"

#include <limits>

namespace mdh::analysis {
namespace {

using Conversion = UpdateForm::Conversion;
using ir::HalfFormat;

/// `lhs ⊛ rhs`, or `lhs - rhs`.
struct Operation {
  Combine op;
  Expr lhs, rhs;
  bool subtracts = false;
};

/// `condition ? ifTrue : ifFalse` as a minimum or a maximum.
std::optional<Operation> extremeOf(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse) {
  if (condition.is(Op::Not))
    return extremeOf(condition.operand(0), ifFalse, ifTrue);
  if (!condition.is(Op::Lt) && !condition.is(Op::Le))
    return std::nullopt;
  const Expr& lower = condition.operand(0);
  const Expr& higher = condition.operand(1);
  const auto gives = [](const Expr& compared, const Expr& chosen) {
    return withoutWidening(cast(chosen.type().scalar, compared)) == withoutWidening(chosen);
  };
  if (gives(lower, ifTrue) && gives(higher, ifFalse))
    return Operation{Combine::Min, lower, higher};
  if (gives(lower, ifFalse) && gives(higher, ifTrue))
    return Operation{Combine::Max, lower, higher};
  return std::nullopt;
}

std::optional<Operation> operationOf(const Expr& expr) {
  if (const auto sides = logicalOperands(expr, Op::And))
    return Operation{Combine::All, sides->first, sides->second};
  if (const auto sides = logicalOperands(expr, Op::Or))
    return Operation{Combine::Any, sides->first, sides->second};
  if (expr.is(Op::Select))
    return extremeOf(expr.operand(0), expr.operand(1), expr.operand(2));
  if (isCallOf(expr, "fmin") || isCallOf(expr, "fmax"))
    return Operation{isCallOf(expr, "fmin") ? Combine::MinNumber : Combine::MaxNumber, expr.operand(0),
                     expr.operand(1)};
  if (isCallOf(expr, "fma")) // Re-associated, a sum may round any of its products.
    return Operation{Combine::Add, expr.operand(0) * expr.operand(1), expr.operand(2)};
  constexpr std::pair<Op, Combine> plain[] = {{Op::Add, Combine::Add}, {Op::Sub, Combine::Add}, {Op::Mul, Combine::Mul},
                                              {Op::Min, Combine::Min}, {Op::Max, Combine::Max}, {Op::And, Combine::And},
                                              {Op::Or, Combine::Or},   {Op::Xor, Combine::Xor}};
  for (const auto& [op, combined] : plain)
    if (expr.is(op))
      return Operation{combined, expr.operand(0), expr.operand(1), op == Op::Sub};
  return std::nullopt;
}

bool isExtreme(Combine op) { return op == Combine::Min || op == Combine::Max || replacesNan(op); }

bool isLogical(Combine op) { return op == Combine::All || op == Combine::Any; }

Expr joinTerms(Combine op, const Expr& first, const Expr& second) {
  if (isLogical(op))
    return op == Combine::All ? logicalAnd(first, second) : logicalOr(first, second);
  // A NaN term must not hide the other one.
  if (isExtreme(op) && isFloat(first.type().scalar)) {
    const bool isMinimum = op == Combine::Min || op == Combine::MinNumber;
    return call(*findMathFunction(isMinimum ? "fmin" : "fmax"), {first, second});
  }
  return combine(op, first, second);
}

/// Whether each value of the term is one of `type`.
bool fitsType(const Expr& term, Scalar type) {
  const Expr bare = withoutWidening(term);
  if (bare.as<Constant>() != nullptr)
    return cast(bare.type().scalar, cast(type, bare)) == bare &&
           (isFloat(bare.type().scalar) || isFloat(type) || asInteger(cast(type, bare)) == asInteger(bare));
  if (isCallOf(bare, "fabs") || (bare.is(Op::Neg) && isFloat(bare.type().scalar)))
    return isFloat(type) && fitsType(bare.operand(0), type);
  if (const std::optional<Operation> inner = operationOf(bare); inner && isExtreme(inner->op))
    return fitsType(inner->lhs, type) && fitsType(inner->rhs, type);
  return preservesValues(bare.type().scalar, type);
}

bool holdsOnTie(const Expr& comparison) {
  return comparison.is(Op::Not) ? !holdsOnTie(comparison.operand(0)) : comparison.is(Op::Le);
}

/// The number that these bits stand for, with the conversions as far inside as they go.
Expr halfIn(const Expr& bits, HalfFormat format) {
  if (bits.is(Op::Select))
    return select(bits.operand(0), halfIn(bits.operand(1), format), halfIn(bits.operand(2), format));
  return formatMadeBy(bits) == format ? roundedToHalf(bits.operand(0), format) : halfValue(bits, format);
}

class Matcher {
public:
  Matcher(const Program& program, Expr target) : program_(program), target_(std::move(target)) {}

  std::optional<UpdateForm> matchValue(Expr value) const {
    if (!isMentionedIn(value))
      return std::nullopt;
    if (const std::optional<HalfFormat> format = formatOfTargetIn(value))
      return matchHalf({}, value, *format);
    const Scalar type = target_.type().scalar;
    if (value.is(Op::Cast))
      value = Expr(value.operand(0));
    if (value.is(Op::Select) && value.type() != Scalar::Bool && !isMentionedIn(value.operand(0)))
      return matchChoice(value);
    const bool testsResult = value.is(Op::Cast) && value.type() == Scalar::Bool;
    if (testsResult)
      value = Expr(value.operand(0));
    const std::optional<Operation> operation = operationOf(value);
    if (!operation ||
        (value.is(Op::Select) && !preservesValues(type, value.type().scalar) && !isLogical(operation->op)))
      return std::nullopt;
    std::optional<UpdateForm> form = matchOperation(*operation);
    if (form && testsResult)
      return onTruthValues(*operation, *form);
    return form;
  }

  /// `if (e < x) x = e`.
  std::optional<UpdateForm> matchBranch(const Expr& condition, const Expr& value) const {
    if (const std::optional<HalfFormat> format = formatOfTargetIn(condition))
      return matchHalf(condition, value, *format);
    const auto sides = logicalOperands(condition, Op::And);
    const Expr& comparison = sides ? sides->second : condition;
    const std::optional<Operation> operation =
        extremeOf(comparison, spelledAsIn(comparison, value), spelledAsIn(comparison, target_));
    if (!operation || isMentionedIn(value) || (sides && isMentionedIn(sides->first)))
      return std::nullopt;
    std::optional<UpdateForm> form = matchOperation(*operation);
    if (form) {
      form->guard = sides ? sides->first : Expr();
      form->writesOnlyChanges = true;
      form->lastTieWins = holdsOnTie(comparison);
    }
    return form;
  }

private:
  bool isMentionedIn(const Expr& expr) const {
    return anyNode(expr, [&](const Expr& node) { return isSameTarget(program_, node, target_); });
  }

  bool isTargetAs(const Expr& node, HalfFormat format) const {
    return formatReadBy(node) == format && isSameTarget(program_, node.operand(0), target_);
  }

  std::optional<HalfFormat> formatOfTargetIn(const Expr& expr) const {
    for (const HalfFormat format : {HalfFormat::Ieee, HalfFormat::Bfloat})
      if (anyNode(expr, [&](const Expr& node) { return isTargetAs(node, format); }))
        return format;
    return std::nullopt;
  }

  /// `x = c ? x + a : x - b`, or with `x` itself on one side.
  std::optional<UpdateForm> matchChoice(const Expr& choice) const {
    const Scalar type = target_.type().scalar;
    if (!preservesValues(type, choice.type().scalar))
      return std::nullopt;
    std::optional<UpdateForm> form;
    std::vector<Expr> terms;
    for (const Expr& side : {choice.operand(1), choice.operand(2)}) {
      const std::optional<UpdateForm> own = isTarget(side) ? std::nullopt : matchValue(cast(type, side));
      if (!isTarget(side) && (!own || own->conversion != Conversion::Exact || (form && form->op != own->op)))
        return std::nullopt;
      form = own ? own : form;
      terms.push_back(own ? own->term : Expr());
    }
    // Their neutral element would not leave every target as it is.
    if (!form || isLogical(form->op) || replacesNan(form->op))
      return std::nullopt;
    const Expr neutral = identityOf(form->op, type);
    form->term = select(choice.operand(0), terms[0] ? terms[0] : neutral, terms[1] ? terms[1] : neutral);
    return form;
  }

  /// A float stands in for the half. Leaving out the roundings of a sum or product errs less than re-associating it.
  std::optional<UpdateForm> matchHalf(const Expr& condition, const Expr& bits, HalfFormat format) const {
    const Expr real = makeVar("half", Scalar::F32);
    const auto onReal = [&](const Expr& expr) {
      return rewrite(expr, [&](const Expr& node) { return isTargetAs(node, format) ? real : Expr(); });
    };
    const Matcher matcher(program_, real);
    const auto matchAs = [&](const Expr& value) -> std::optional<UpdateForm> {
      if (isMentionedIn(value) || (condition && isMentionedIn(onReal(condition))))
        return std::nullopt;
      return condition ? matcher.matchBranch(onReal(condition), value) : matcher.matchValue(value);
    };
    std::optional<UpdateForm> form = matchAs(onReal(halfIn(bits, format)));
    if (!form && formatMadeBy(bits) == format)
      form = matchAs(onReal(cast(Scalar::F32, bits.operand(0))));
    if (!form || isLogical(form->op))
      return std::nullopt;
    form->target = target_;
    form->half = format;
    if (isExtreme(form->op) && !fitsHalf(form->term, format))
      form->conversion = Conversion::Rounds;
    return form;
  }

  /// One element may have several sites, as in `if (p[i].x < best.x) best = p[i]`.
  Expr spelledAsIn(const Expr& model, const Expr& expr) const {
    return rewrite(expr, [&](const Expr& node) {
      Expr same;
      if (node.as<Load>() != nullptr)
        forEachNode(model, [&](const Expr& other) { same = isSameTarget(program_, node, other) ? other : same; });
      return same;
    });
  }

  bool isTarget(const Expr& expr) const {
    return isSameTarget(program_, expr.is(Op::Cast) ? expr.operand(0) : expr, target_);
  }

  /// In `x + a + b` the type may widen on the way. That changes none of the bits, or digits, that `x` keeps.
  bool isOnlyWidened(const Expr& side, Combine op) const {
    if (!side.is(Op::Cast) || isExtreme(op) || isLogical(op) || factsOf(program_, target_).isBool)
      return false;
    const Scalar kept = target_.type().scalar, from = side.operand(0).type().scalar, to = side.type().scalar;
    return isFloat(kept) == isFloat(from) && isFloat(from) == isFloat(to) && from != Scalar::Bool &&
           sizeOf(kept) <= sizeOf(from) && sizeOf(from) <= sizeOf(to);
  }

  /// The term of `x ⊛ a ⊛ b`, wherever `x` stands in it.
  Expr termOf(const Operation& operation) const {
    const bool isLeft = isMentionedIn(operation.lhs);
    if (isLeft == isMentionedIn(operation.rhs) || (!isLeft && operation.subtracts))
      return {};
    const Expr& side = isLeft ? operation.lhs : operation.rhs;
    const Expr& other = isLeft ? operation.rhs : operation.lhs;
    if (isTarget(side))
      return operation.subtracts ? unary(Op::Neg, other) : other;
    const Expr& earlier = isOnlyWidened(side, operation.op) ? side.operand(0) : side;
    const std::optional<Operation> inner = operationOf(earlier);
    const bool continues =
        inner && inner->op == operation.op && (&earlier != &side || inner->lhs.type() == other.type());
    const Expr first = continues ? termOf(*inner) : Expr();
    if (!first)
      return {};
    const Expr rest = cast(other.type().scalar, first);
    if (operation.subtracts)
      return rest - other;
    return isLeft ? joinTerms(operation.op, rest, other) : joinTerms(operation.op, other, rest);
  }

  Conversion conversionOf(Combine op, const Expr& term) const {
    const Scalar type = target_.type().scalar;
    const Scalar wide = term.type().scalar;
    if (wide == type || isLogical(op))
      return Conversion::Exact;
    // Rounding a wider term errs no more than re-associating a floating-point sum or product does.
    if (preservesValues(type, wide) && (isExtreme(op) ? fitsType(term, type) : isFloat(type)))
      return Conversion::Exact;
    if (!isExtreme(op) && isInteger(type) && isInteger(wide) && sizeOf(wide) >= sizeOf(type))
      return Conversion::Exact;
    return isFloat(type) && isFloat(wide) ? Conversion::Rounds : Conversion::Truncates;
  }

  std::optional<UpdateForm> matchOperation(const Operation& operation) const {
    const Expr term = termOf(operation);
    if (!term)
      return std::nullopt;
    const Scalar type = target_.type().scalar;
    Combine op = operation.op;
    if (!isFloat(type) && replacesNan(op))
      op = op == Combine::MinNumber ? Combine::Min : Combine::Max;
    const Conversion conversion = conversionOf(op, term);
    const Expr exactTerm = isExtreme(op) && conversion == Conversion::Exact ? withoutWidening(term) : term;
    return UpdateForm{.target = target_, .op = op, .term = cast(type, exactTerm), .conversion = conversion};
  }

  /// The result is converted to `_Bool` after each step.
  std::optional<UpdateForm> onTruthValues(const Operation& operation, UpdateForm form) const {
    if (!factsOf(program_, target_).isBool)
      return std::nullopt;
    const Expr term = termOf(operation);
    const Scalar type = target_.type().scalar;
    if (form.op == Combine::Or || (form.op == Combine::Mul && isInteger(term.type().scalar)))
      form.term = cast(type, cast(Scalar::Bool, term));
    else if (form.op != Combine::And && (form.op == Combine::Add || withoutWidening(term).type() != Scalar::Bool))
      form.conversion = Conversion::Truncates;
    return form;
  }

  const Program& program_;
  Expr target_;
};

/// `if (e < x) { x = e; at = i; }`.
std::optional<UpdateForm> matchFollowed(const Program& program, const If& branch) {
  Substitution lets;
  for (const Stmt& leader : branch.then) {
    if (const auto* let = leader.as<Let>()) {
      const Expr value = substitute(let->value, lets);
      lets[let->var] = value;
    }
    const auto assignment = assignmentOf(leader);
    if (!assignment)
      continue;
    const Expr& target = assignment->first;
    std::optional<UpdateForm> form =
        Matcher(program, target).matchBranch(branch.condition, substitute(assignment->second, lets));
    if (!form)
      continue;
    for (const Stmt& other : branch.then)
      if (&other != &leader)
        form->followers.push_back(&other);
    const Block followers = followersOf(*form);
    const bool touchesTarget = anyStmt(followers, [&](const Stmt& stmt) {
      return assignmentOf(stmt) && isSameTarget(program, assignmentOf(stmt)->first, target);
    });
    if (touchesTarget || anyNode(followers, [&](const Expr& node) { return isSameTarget(program, node, target); }))
      return std::nullopt;
    if (std::ranges::all_of(followers, [](const Stmt& stmt) { return stmt.as<Let>() != nullptr; }))
      form->followers.clear();
    return form;
  }
  return std::nullopt;
}

BufferSet besidesOf(const Block& followers, const IndexForms& forms) {
  BufferSet besides, others;
  const auto add = [&](const Buffer& site, const Expr& element) {
    (hasPlainCounters(Polynomial(element), forms) ? besides : others).insert(site);
  };
  forEachNode(followers, [&](const Expr& node) {
    if (const auto* access = node.as<Load>())
      add(access->buffer, node.operand(0));
  });
  forEachStmt(followers, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>())
      add(store->buffer, store->subscripts[0]);
  });
  std::erase_if(besides, [&](const Buffer& site) { return others.contains(site); });
  return besides;
}

std::optional<UpdateForm> match(const Program& program, const Stmt& stmt) {
  if (const auto assignment = assignmentOf(stmt))
    return Matcher(program, assignment->first).matchValue(assignment->second);
  const auto* branch = stmt.as<If>();
  if (branch == nullptr || !branch->otherwise.empty())
    return std::nullopt;
  if (branch->then.size() != 1)
    return matchFollowed(program, *branch);
  const auto assignment = assignmentOf(branch->then[0]);
  if (!assignment)
    return std::nullopt;
  return Matcher(program, assignment->first).matchBranch(branch->condition, assignment->second);
}

} // namespace

std::optional<std::pair<Expr, Expr>> assignmentOf(const Stmt& stmt) {
  if (const auto* assign = stmt.as<Assign>(); assign != nullptr && assign->var->type != Scalar::Index)
    return std::pair(Expr(assign->var), assign->value);
  if (const auto* store = stmt.as<Store>())
    return std::pair(load(store->buffer, store->subscripts), store->value);
  return std::nullopt;
}

bool isUpdate(const Program& program, const Stmt& stmt) { return match(program, stmt).has_value(); }

Updates findUpdates(const Program& program, const IndexForms& forms) {
  Updates updates;
  forEachStmt(program.body, [&](const Stmt& stmt) {
    if (std::optional<UpdateForm> form = match(program, stmt)) {
      form->besides = besidesOf(followersOf(*form), forms);
      updates.emplace(&stmt, withFollowersAsMembers(program, *form, forms).value_or(*form));
    } else if (std::optional<UpdateForm> marked = matchMarkedUpdate(program, stmt, forms)) {
      updates.emplace(&stmt, std::move(*marked));
    }
  });
  return updates;
}

bool hasPlainCounters(const Polynomial& element, const IndexForms& forms) {
  Polynomial rest = element;
  std::int64_t narrowest = std::numeric_limits<std::int64_t>::max();
  for (const Var& loop : variablesIn(element.toExpr())) {
    if (!forms.isLoop(loop))
      continue;
    const Polynomial counter(forms.counterOf(loop) ? forms.counterOf(loop) : Expr(loop));
    const std::int64_t step = counter.coefficientOf(loop).value_or(Polynomial()).asConstant().value_or(0);
    const std::optional<Polynomial> slope = element.coefficientOf(loop);
    if (!slope || std::abs(step) != 1)
      return false;
    rest = rest - *slope * Polynomial(step) * counter;
    narrowest = std::min(narrowest, slope->asConstant().value_or(narrowest * step) * step);
  }
  const std::int64_t offset = rest.asConstant().value_or(-1);
  return offset >= 0 && offset < narrowest;
}

Block followersOf(const UpdateForm& update) {
  Block block;
  for (const Stmt* stmt : update.followers)
    block.push_back(*stmt);
  return block;
}

bool isSameTarget(const Program& program, const Expr& one, const Expr& other) {
  if (one.as<Load>() == nullptr || other.as<Load>() == nullptr)
    return one == other;
  return one.type() == other.type() &&
         program.siteOf(one.as<Load>()->buffer).root == program.siteOf(other.as<Load>()->buffer).root &&
         Polynomial(one.operand(0)) == Polynomial(other.operand(0));
}

bool areCompatible(const Program& program, const UpdateForm& one, const UpdateForm& other) {
  const std::vector<Expr> first = one.targets(), second = other.targets();
  const auto lieAlike = [&](const Expr& lhs, const Expr& rhs) {
    if (lhs.as<Load>() == nullptr || rhs.as<Load>() == nullptr)
      return lhs == rhs;
    return lhs.type() == rhs.type() &&
           mayAlias(program.siteOf(lhs.as<Load>()->buffer), program.siteOf(rhs.as<Load>()->buffer));
  };
  return one.spelling() == other.spelling() && one.user.has_value() == other.user.has_value() &&
         one.isFlipped == other.isFlipped && one.half == other.half && std::ranges::equal(first, second, lieAlike);
}

bool isScanTarget(const Program& program, const Expr& target) {
  if (target.as<Load>() != nullptr ? !program.sites.contains(target.as<Load>()->buffer) : target.as<Var>() == nullptr)
    return false;
  return std::ranges::any_of(factsOf(program, target).entries, &SlotEntry::isScan);
}

std::vector<Expr> UpdateForm::targets() const {
  std::vector<Expr> all{target};
  all.insert(all.end(), otherTargets.begin(), otherTargets.end());
  return all;
}

std::string_view UpdateForm::spelling() const {
  if (user)
    return user->name;
  if (replacesNan(op))
    return op == Combine::MinNumber ? "min" : "max";
  return spellingOf(op);
}

TargetFacts factsOf(const Program& program, const Expr& target) {
  if (const auto* access = target.as<Load>()) {
    const Site& site = program.siteOf(access->buffer);
    return {site.text, site.storeLocation.isValid() ? site.storeLocation : site.location, site.isBool, site.entries};
  }
  const Var& variable = *target.as<Var>();
  const auto found = program.assigned.find(variable);
  if (found == program.assigned.end())
    return {variable->name, program.chain[0].location, false, {}};
  return {variable->name, found->second.location, found->second.isBool, found->second.entries};
}

} // namespace mdh::analysis

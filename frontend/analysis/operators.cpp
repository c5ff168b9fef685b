#include "frontend/analysis/operators.h"

#include "frontend/analysis/queries.h"
#include "ir/half.h"

namespace mdh::analysis {
namespace {

/// Something that the operator reads or writes, and the nest changes. Empty if there is nothing.
std::string impurityOf(const Program& program, const Operator& user) {
  const Block code = user.code();
  VarSet own = declaredIn(code);
  own.insert(user.left.begin(), user.left.end());
  own.insert(user.right.begin(), user.right.end());
  const VarSet varying = declaredIn(program.body);
  const BufferSet ownArrays = allocatedIn(code), stored = storedIn(program.body);
  std::string found;
  const auto check = [&](const Expr& node) {
    if (const Var* variable = node.as<Var>();
        variable != nullptr && varying.contains(*variable) && !own.contains(*variable))
      found = (*variable)->name;
    if (const auto* access = node.as<Load>();
        access != nullptr && !ownArrays.contains(access->buffer) && mayAliasAny(program, access->buffer, stored))
      found = program.siteOf(access->buffer).text;
  };
  forEachNode(code, check);
  forEachStmt(code, [&](const Stmt& stmt) {
    if (const auto assignment = assignmentOf(stmt))
      check(assignment->first);
  });
  return found;
}

/// A pass ahead over the subscripts would see only the values of the sequential grouping.
const Site* tableWithoutExtent(const Program& program, const Operator& user, const IndexForms& forms) {
  const Site* found = nullptr;
  forEachNode(user.code(), [&](const Expr& node) {
    const auto* access = node.as<Load>();
    if (access == nullptr || access->buffer->memory == Memory::Private || forms.isAffine(Polynomial(node.operand(0))))
      return;
    const Site& site = program.siteOf(access->buffer);
    if (!site.root->bytes && std::ranges::count(program.bounds, site.root, &Bounds::root) == 0)
      found = &site;
  });
  return found;
}

/// The last assignments to anything but the scope's own variables and arrays, as many as the target has members.
std::vector<const Stmt*> writesOf(const Block& body, std::size_t members) {
  const VarSet own = declaredIn(body);
  const BufferSet ownArrays = allocatedIn(body);
  std::vector<const Stmt*> writes;
  for (const Stmt& stmt : body)
    if ((stmt.as<Assign>() != nullptr && !own.contains(stmt.as<Assign>()->var)) ||
        (stmt.as<Store>() != nullptr && !ownArrays.contains(stmt.as<Store>()->buffer)))
      writes.push_back(&stmt);
  if (writes.size() > members)
    writes.erase(writes.begin(), writes.end() - static_cast<std::ptrdiff_t>(members));
  return writes;
}

void setMembers(UpdateForm& update, const std::vector<Expr>& targets, const std::vector<Expr>& terms) {
  update.op = Combine::User;
  update.target = targets[0];
  update.term = terms[0];
  update.otherTargets.assign(targets.begin() + 1, targets.end());
  update.otherTerms.assign(terms.begin() + 1, terms.end());
}

/// A minimum or maximum is associative only without NaN terms, which never win.
Expr guardAgainstNan(const UpdateForm& update) {
  const Expr isNumber = equal(update.term, update.term);
  return update.guard ? logicalAnd(update.guard, isNumber) : isNumber;
}

Operator firstWinner(const UpdateForm& update, const std::vector<Expr>& targets) {
  Operator user{std::string(update.spelling())};
  for (const Expr& target : targets) {
    user.left.push_back(makeVar("sofar", target.type()));
    user.right.push_back(makeVar("term", target.type()));
  }
  const Op order = update.lastTieWins ? Op::Le : Op::Lt;
  const Var wins = makeVar("wins", Scalar::Bool);
  user.block = {Let{wins, update.op == Combine::Min ? binary(order, user.right[0], user.left[0])
                                                    : binary(order, user.left[0], user.right[0])}};
  for (std::size_t at = 0; at < targets.size(); ++at)
    user.values.push_back(select(wins, user.right[at], user.left[at]));
  return user;
}

/// A follower's value as it may be computed for each term, not only for the winners. Absent if that could do harm.
Expr forEachTerm(const Program& program, const UpdateForm& update, const Expr& value) {
  const Block followers = followersOf(update);
  const VarSet own = declaredIn(followers);
  const BufferSet stored = storedIn(followers);
  bool isHarmless = isSpeculatable(withoutLoads(value));
  const Expr guarded = rewrite(value, [&](const Expr& node) {
    const auto* access = node.as<Load>();
    if (access == nullptr || anyNode(update.term, [&](const Expr& part) { return part == node; }))
      return access == nullptr ? Expr() : node;
    const Root& root = *program.siteOf(access->buffer).root;
    isHarmless = isHarmless && update.besides.contains(access->buffer) && !root.pitch && !usesAny(node, own) &&
                 !mayAliasAny(program, access->buffer, stored);
    return zeroIfNull(root, node);
  });
  return isHarmless ? guarded : Expr();
}

} // namespace

std::optional<UpdateForm> matchMarkedUpdate(const Program& program, const Stmt& stmt, const IndexForms& forms) {
  const auto* scope = stmt.as<Scope>();
  if (scope == nullptr || !program.markedUpdates.contains(scope->label))
    return std::nullopt;
  const MarkedUpdate& mark = program.markedUpdates.at(scope->label);
  const std::vector<const Stmt*> writes = writesOf(scope->body, mark.left.size());
  if (writes.size() != mark.left.size())
    return std::nullopt;
  UpdateForm update{.target = {}, .term = {}, .isFlipped = mark.isFlipped};
  Operator& user = update.user.emplace(Operator{mark.op, mark.left, mark.right});
  std::vector<Expr> targets, terms;
  for (const Stmt* write : writes) {
    const auto [target, value] = assignmentOf(*write).value_or(std::pair<Expr, Expr>());
    if (!target || target.type() != mark.left[targets.size()]->type)
      return std::nullopt;
    targets.push_back(target);
    terms.push_back(zeroOf(target.type().scalar)); // It stays so where the operator ignores the member.
    user.values.push_back(value);
  }
  for (const Stmt& inner : scope->body) {
    const auto* let = inner.as<Let>();
    const auto placeIn = [&](const std::vector<Var>& operands) {
      return std::ranges::find(operands, let->var) - operands.begin();
    };
    if (let != nullptr && contains(mark.left, let->var)) {
      if (!isSameTarget(program, let->value, targets[placeIn(mark.left)]))
        return std::nullopt;
    } else if (let != nullptr && contains(mark.right, let->var)) {
      terms[placeIn(mark.right)] = let->value;
    } else if (!contains(writes, &inner)) {
      update.operatorStatements.push_back(&inner);
      user.block.push_back(inner);
    }
  }
  setMembers(update, targets, terms);

  const TargetFacts facts = factsOf(program, update.target);
  const auto entry = std::ranges::find(facts.entries, mark.op, &SlotEntry::op);
  const std::string impurity = impurityOf(program, user);
  const Site* table = tableWithoutExtent(program, user, forms);
  if (impurity.empty() && table == nullptr)
    return update;
  if (entry != facts.entries.end() && !impurity.empty())
    refuse(Message::ImpureOperator, (*entry)->opLocation, {mark.op, impurity});
  if (entry != facts.entries.end())
    refuse(Message::OperatorExtent, table->location, {mark.op, table->text, table->root->name});
  return std::nullopt;
}

Block withoutMarks(const Program& program, const Block& block) {
  return replaceStmts(block, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* scope = stmt.as<Scope>();
    if (scope == nullptr || !program.markedUpdates.contains(scope->label))
      return std::nullopt;
    return withoutMarks(program, scope->body);
  });
}

std::optional<UpdateForm> withFollowersAsMembers(const Program& program, const UpdateForm& update,
                                                 const IndexForms& forms) {
  const bool isScattered = update.target.as<Load>() != nullptr && !forms.isAffine(Polynomial(update.target.operand(0)));
  if (update.followers.empty() || update.term.type() != update.target.type() ||
      (!isScattered && !isScanTarget(program, update.target)))
    return std::nullopt;
  const Block followers = followersOf(update);
  const VarSet own = declaredIn(followers), assigned = assignedIn(followers);
  Substitution lets;
  std::vector<Expr> targets{update.target}, terms{update.term};
  for (const Stmt& stmt : followers) {
    const auto assignment = stmt.as<Let>() != nullptr ? std::pair(Expr(), stmt.as<Let>()->value) : assignmentOf(stmt);
    const Expr written = assignment ? forEachTerm(program, update, assignment->second) : Expr();
    if (!assignment || !written || usesAny(written, assigned))
      return std::nullopt;
    const Expr& target = assignment->first;
    const Expr value = substitute(written, lets);
    const auto isTarget = [&](const Expr& other) { return isSameTarget(program, other, target); };
    if (!target) {
      lets[stmt.as<Let>()->var] = value;
    } else if (usesAny(target, own) || std::ranges::any_of(targets, isTarget)) {
      return std::nullopt;
    } else {
      targets.push_back(target);
      terms.push_back(value);
    }
  }
  UpdateForm tuple{.target = {},
                   .term = {},
                   .guard = update.guard,
                   .writesOnlyChanges = true,
                   .conversion = update.conversion,
                   .user = firstWinner(update, targets),
                   .isFlipped = update.lastTieWins};
  setMembers(tuple, targets, terms);
  if (isFloat(update.term.type().scalar))
    tuple.guard = guardAgainstNan(update);
  return tuple;
}

UpdateForm onBitsOfHalves(const UpdateForm& update, ir::HalfFormat format) {
  const Var left = makeVar("sofar", Scalar::U16), right = makeVar("term", Scalar::U16);
  const Expr value = ir::combineAsWritten(update.op, halfValue(left, format), halfValue(right, format));
  UpdateForm onBits = update;
  onBits.half.reset();
  onBits.user = {std::string(update.spelling()), {left}, {right}, {}, {halfBits(value, format)}};
  setMembers(onBits, {update.target}, {halfBits(update.term, format)});
  if (update.op == Combine::Min || update.op == Combine::Max)
    onBits.guard = guardAgainstNan(update);
  return onBits;
}

} // namespace mdh::analysis

#include "frontend/analysis/searches.h"

#include "frontend/analysis/queries.h"
#include "frontend/analysis/updates.h"

namespace mdh::analysis {
namespace {

bool isComparison(const Expr& expr) {
  return expr.is(Op::Not) ? isComparison(expr.operand(0)) : expr.is(Op::Lt) || expr.is(Op::Le);
}

/// C keeps a truth value in an integer, and tests it against zero.
Expr truthOf(const Expr& expr) {
  if (expr.is(Op::Cast) || (expr.is(Op::Ne) && asInteger(expr.operand(1)) == 0))
    return truthOf(expr.operand(0));
  return expr;
}

/// The statements from one position of a block on that all depend on one comparison.
class Run {
public:
  explicit Run(const Program& program) : program_(program) {}

  /// Takes the next statement, if it can stand under the comparison.
  bool add(const Stmt& stmt) {
    if (const auto* let = stmt.as<Let>(); let && !comparison_ && isComparison(truthOf(let->value))) {
      flag_ = let->var;
      comparison_ = truthOf(let->value);
      return true;
    }
    const auto* branch = stmt.as<If>();
    const std::optional<If> conditional = branch ? *branch : asConditional(stmt);
    if (!conditional || !conditional->otherwise.empty())
      return false;
    const Expr condition = truthOf(conditional->condition);
    if (!comparison_ && isComparison(condition))
      comparison_ = condition;
    if (!(flag_ && condition == Expr(flag_)) && (!comparison_ || condition != comparison_ || changesComparison()))
      return false;
    append(then_, conditional->then);
    return true;
  }

  std::optional<Block> joined() const {
    if (then_.empty())
      return std::nullopt;
    const If search{comparison_,
                    flag_ ? substitute(then_, {{flag_, cast(flag_->type.scalar, boolConstant(true))}}) : then_};
    if (!isUpdate(program_, search))
      return std::nullopt;
    return Block{search};
  }

  const Var& flag() const { return flag_; }

private:
  bool changesComparison() const {
    const BufferSet stored = storedIn(then_);
    return usesAny(comparison_, assignedIn(then_)) ||
           anyLoad(comparison_, [&](const Buffer& read) { return mayAliasAny(program_, read, stored); });
  }

  /// `x = c ? e : x` as `if (c) x = e`.
  std::optional<If> asConditional(const Stmt& stmt) const {
    const std::optional<std::pair<Expr, Expr>> assignment = assignmentOf(stmt);
    if (!assignment)
      return std::nullopt;
    const auto& [target, whole] = *assignment;
    const Expr value = whole.is(Op::Cast) ? whole.operand(0) : whole;
    const auto keeps = [&](const Expr& side) {
      return isSameTarget(program_, withoutWidening(side), assignment->first);
    };
    Expr condition, chosen;
    if (value.is(Op::Select) && (keeps(value.operand(1)) || keeps(value.operand(2)))) {
      condition = keeps(value.operand(2)) ? value.operand(0) : negation(value.operand(0));
      chosen = value.operand(keeps(value.operand(2)) ? 1 : 2);
    } else if (isDecidedByComparison(value) && (keeps(value.operand(0)) || keeps(value.operand(1)))) {
      condition = comparison_;
      chosen = comparison_.operand(value.is(Op::Min) ? 0 : 1);
      if (keeps(chosen))
        return std::nullopt;
    } else {
      return std::nullopt;
    }
    chosen = cast(target.type().scalar, chosen);
    if (const auto* store = stmt.as<Store>())
      return If{condition, {Store{store->buffer, store->subscripts, chosen}}};
    return If{condition, {Assign{*target.as<Var>(), chosen}}};
  }

  /// Normalisation has made a minimum or maximum of each `?:` on integers that is one.
  bool isDecidedByComparison(const Expr& value) const {
    return (value.is(Op::Min) || value.is(Op::Max)) && comparison_ && !comparison_.is(Op::Not) &&
           std::ranges::is_permutation(value.operands(), comparison_.operands());
  }

  const Program& program_;
  Expr comparison_;
  Var flag_; ///< If present, it holds the comparison's outcome.
  Block then_;
};

Block joinedIn(const Program& program, const Block& block) {
  Block result;
  for (auto next = block.begin(); next != block.end();) {
    Run run(program);
    const auto end = std::find_if(next, block.end(), [&](const Stmt& stmt) { return !run.add(stmt); });
    const bool needsFlag = run.flag() && readIn({end, block.end()}).contains(run.flag());
    if (std::optional<Block> search = end - next > 1 && !needsFlag ? run.joined() : std::nullopt) {
      append(result, std::move(*search));
      next = end;
      continue;
    }
    for (const auto last = std::max(end, next + 1); next != last; ++next)
      result.push_back(mapParts(*next, std::identity(), [&](const Block& inner) { return joinedIn(program, inner); }));
  }
  return result;
}

bool isAlwaysEvaluated(const Expr& part, const Expr& whole) {
  return anyNode(whole, [&](const Expr& node) { return node == part; }) &&
         !anyNode(whole, [](const Expr& node) { return node.is(Op::Select); });
}

/// The test as it may be evaluated for each term, if there is such a form.
Expr speculated(const Program& program, const Expr& test, const Expr& comparison, const IndexForms& forms,
                bool mayRead) {
  bool isHarmless = true;
  const Expr guarded = rewrite(test, [&](const Expr& node) {
    if (node.as<Load>() == nullptr)
      return Expr();
    if (isAlwaysEvaluated(node, comparison))
      return node;
    const Root& root = *program.siteOf(node.as<Load>()->buffer).root;
    isHarmless = isHarmless && mayRead && !root.pitch && hasPlainCounters(Polynomial(node.operand(0)), forms);
    return zeroIfNull(root, node);
  });
  return isHarmless && isSpeculatable(withoutLoads(test)) ? guarded : Expr();
}

std::optional<Block> withComparisonLast(const Program& program, const Stmt& stmt, const IndexForms& forms) {
  const auto* branch = stmt.as<If>();
  if (branch == nullptr || !branch->otherwise.empty() || isUpdate(program, stmt))
    return std::nullopt;
  const std::vector<Expr> tests = conjunctsOf(branch->condition);
  const bool isNamed = std::ranges::any_of(branch->then, [&](const Stmt& inner) {
    const auto assignment = assignmentOf(inner);
    return assignment && !factsOf(program, assignment->first).entries.empty();
  });
  const auto comparison = std::ranges::find_if(
      tests, [&](const Expr& test) { return isComparison(test) && isUpdate(program, If{test, branch->then}); });
  if (comparison == tests.end())
    return std::nullopt;
  // `j < first && x[j]` says that the array may end there.
  const bool mayRead =
      isNamed && !anyVariable(withoutLoads(*comparison), [&](const Var& used) { return forms.followsLoops(used); });
  Expr guard;
  for (auto test = tests.begin(); test != tests.end(); ++test) {
    const Expr next = test > comparison ? speculated(program, *test, *comparison, forms, mayRead) : *test;
    if (!next)
      return std::nullopt;
    if (test != comparison)
      guard = guard ? logicalAnd(guard, next) : next;
  }
  if (!guard)
    return std::nullopt;
  const Stmt search = If{logicalAnd(guard, *comparison), branch->then};
  return isUpdate(program, search) ? std::optional(Block{search}) : std::nullopt;
}

} // namespace

Block withComparisonsLast(const Program& program, const IndexForms& forms) {
  return replaceStmts(program.body, [&](const Stmt& stmt) { return withComparisonLast(program, stmt, forms); });
}

Block withSearchesJoined(const Program& program) { return joinedIn(program, program.body); }

} // namespace mdh::analysis

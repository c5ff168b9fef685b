#include "frontend/analysis/queries.h"
#include "frontend/analysis/simplify.h"
#include "frontend/analysis/updates.h"

#include <numeric>
#include <ranges>
#include <utility>

namespace mdh::analysis {
namespace {

constexpr int maxForwardedNodes = 256;

/// `a < b ? a : b` on integers.
Expr asExtreme(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse) {
  if ((!condition.is(Op::Lt) && !condition.is(Op::Le)) || !isInteger(ifTrue.type().scalar))
    return {};
  if (condition.operand(0) == ifTrue && condition.operand(1) == ifFalse)
    return minOf(ifTrue, ifFalse);
  if (condition.operand(0) == ifFalse && condition.operand(1) == ifTrue)
    return maxOf(ifTrue, ifFalse);
  return {};
}

Expr choose(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse) {
  const bool isNegated = condition.is(Op::Not);
  const Expr extreme =
      isNegated ? asExtreme(condition.operand(0), ifFalse, ifTrue) : asExtreme(condition, ifTrue, ifFalse);
  return extreme ? extreme : select(condition, ifTrue, ifFalse);
}

class Normalizer {
public:
  Normalizer(Program& program, Setup& setup, IndexForms& forms)
      : program_(program), setup_(setup), forms_(forms), stored_(storedIn(program.body)),
        mutable_(assignedIn(program.body)) {}

  void run() {
    Block body;
    out_ = &body;
    for (const OuterVariable& outer : program_.outerVariables)
      values_[outer.var] = outer.initial;
    for (std::vector<Bounds>* sections : {&program_.bounds, &program_.privates})
      for (Bounds& bounds : *sections) {
        bounds.first = forms_.normalize(value(bounds.first));
        bounds.size = forms_.normalize(value(bounds.size));
      }
    program_.body = block(program_.body);
  }

private:
  /// Control reaches the current point only if the conditions hold, and if `isSure` also whenever they do.
  struct Reach {
    std::vector<Expr> conditions;
    bool isSure = true;
  };

  Expr reached() const {
    Expr all = boolConstant(true);
    for (const Expr& condition : reach_.conditions)
      all = both(all, condition);
    return all;
  }

  void assume(const Expr& condition) {
    for (const Expr& conjunct : conjunctsOf(condition)) {
      if (setup_.isUniform(conjunct))
        addOnce(reach_.conditions, conjunct);
      else
        reach_.isSure = false;
    }
  }

  bool isHoistable(const Expr& node) const {
    if (!std::ranges::all_of(node.operands(), [&](const Expr& operand) { return setup_.isUniform(operand); }))
      return false;
    if (node.as<Load>() == nullptr)
      return !isSpeculatable(node);
    const Site& site = program_.siteOf(node.as<Load>()->buffer);
    return site.root->kind != Root::Kind::Private && !site.root->pitch &&
           !mayAliasAny(program_, node.as<Load>()->buffer, stored_);
  }

  bool isAlwaysValid(const Expr& node) const {
    if (node.as<Load>() == nullptr)
      return false;
    const Root& root = *program_.siteOf(node.as<Load>()->buffer).root;
    const std::optional<std::int64_t> element = asInteger(node.operand(0));
    const std::optional<std::int64_t> bytes = root.bytes ? asInteger(root.bytes) : std::nullopt;
    return element && bytes && *element >= 0 && *element < *bytes / sizeOf(node.type().scalar);
  }

  /// The host reads `m->data` unless `m` is null, so it may read `m->pitch` as well. Absent for any other load.
  Expr whenMemberIsValid(const Expr& node) const {
    const Site* site = node.as<Load>() != nullptr ? &program_.siteOf(node.as<Load>()->buffer) : nullptr;
    const std::optional<std::int64_t> element = site != nullptr ? asInteger(node.operand(0)) : std::nullopt;
    if (!element || *element < 0 || site->member == nullptr || site->root->rowBytes.empty())
      return {};
    const std::int64_t size = site->root->rowBytes.back();
    const auto isBeside = [&](const Root& other) {
      return other.holder == site->root && other.offsetInHolder >= 0 && other.offsetInHolder < size;
    };
    const bool isValid = *element < size / sizeOf(node.type().scalar) && std::ranges::any_of(program_.roots, isBeside);
    return isValid ? site->root->isNonNull : Expr();
  }

  Expr hoist(const Expr& node) {
    for (const Hoisted& earlier : hoisted_[node])
      if (std::ranges::all_of(earlier.conditions, [&](const Expr& one) { return contains(reach_.conditions, one); }))
        return earlier.value;
    const Expr validity = isAlwaysValid(node) ? boolConstant(true) : whenMemberIsValid(node);
    const auto isValid = static_cast<bool>(validity);
    if (!isValid && !reach_.isSure)
      return node;
    const Expr when = isValid ? validity : reached();
    const auto* access = node.as<Load>();
    if (access != nullptr)
      setup_.hoistedLoads.push_back({node, when});
    Expr result = setup_.name(select(when, node, zeroOf(node.type().scalar)),
                              access != nullptr ? identifierFrom(program_.siteOf(access->buffer).text) : "quotient");
    hoisted_[node].push_back({isValid ? std::vector<Expr>() : reach_.conditions, result});
    return result;
  }

  Expr valueUnder(const Expr& condition, const Expr& expr) {
    const Reach before = reach_;
    assume(condition);
    selected_.push_back(condition);
    Expr result = value(expr);
    selected_.pop_back();
    reach_ = before;
    return result;
  }

  Expr selection(const Expr& expr) {
    const Expr condition = value(expr.operand(0));
    if (asInteger(condition))
      return value(expr.operand(isTrue(condition) ? 1 : 2));
    const Expr ifTrue = valueUnder(condition, expr.operand(1));
    return choose(condition, ifTrue, valueUnder(negation(condition), expr.operand(2)));
  }

  /// Divides term by term, so that `y * pitch / 4` keeps its shape, with `pitch / 4` as the stride.
  Expr wholeQuotient(const Expr& bytes, std::int64_t unit) {
    const std::string reason = "an offset in bytes is not a whole number of elements";
    const auto isUniform = [&](const Expr& atom) { return setup_.isUniform(atom); };
    Expr quotient = indexConstant(0);
    const Polynomial sum(index(bytes));
    for (Polynomial::Term term : sum.terms()) {
      const std::int64_t common = std::gcd(term.coefficient % unit, unit);
      const Expr divisor = indexConstant(unit / common);
      term.coefficient /= common;
      if (common != unit) {
        Expr pitch = indexConstant(1);
        for (const Expr& atom : term.atoms)
          pitch = isUniform(atom) ? pitch * atom : pitch;
        if (asInteger(pitch))
          refuse(Message::MisalignedAccess, program_.byteAddress.location, {program_.byteAddress.text});
        setup_.require(either(negation(reached()), equal(pitch % divisor, indexConstant(0))), reason);
        std::erase_if(term.atoms, isUniform);
        term.atoms.push_back(setup_.name(pitch / divisor, "pitch"));
      }
      quotient = quotient + expressionOf(term);
    }
    return quotient;
  }

  Expr value(const Expr& expr) {
    if (const Var* variable = expr.as<Var>()) {
      const auto known = values_.find(*variable);
      return known == values_.end() ? expr : known->second;
    }
    if (expr.as<Constant>() != nullptr)
      return expr;
    if (expr.is(Op::Select))
      return selection(expr);
    if (expr.is(Op::Shr) && expr.type() == Scalar::Index)
      return wholeQuotient(expr.operand(0), std::int64_t{1} << asInteger(expr.operand(1)).value_or(0));
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands())
      operands.push_back(expr.as<Load>() != nullptr ? index(operand) : value(operand));
    const Expr node = withOperands(expr, std::move(operands));
    const bool mayTrap = node.as<Load>() != nullptr || node.is(Op::Div) || node.is(Op::Rem);
    return mayTrap && isHoistable(node) ? hoist(node) : node;
  }

  Expr index(const Expr& expr) {
    std::vector<Expr> assumptions;
    Expr result = forms_.normalize(value(expr), &assumptions);
    for (const Expr& assumption : assumptions) {
      Block guard{Require{assumption, "a subscript or a bound wraps around"}};
      for (const Expr& condition : std::views::reverse(selected_))
        guard = {If{condition, std::move(guard)}};
      append(*out_, std::move(guard));
    }
    return result;
  }

  bool usesMutable(const Expr& expr) const {
    return anyVariable(expr, [&](const Var& variable) { return mutable_.contains(variable); });
  }

  /// Whether uses of a variable should see this value in its place: that is what makes subscripts affine.
  bool isWorthForwarding(const Expr& expr) const {
    if (!fitsIn(expr, maxForwardedNodes) || !isSpeculatable(expr) || usesMutable(expr))
      return false;
    if (expr.operands().empty() || expr.type() == Scalar::Index)
      return true;
    if (isFloat(expr.type().scalar))
      return false;
    const auto followsLoops = [&](const Var& variable) { return forms_.followsLoops(variable); };
    if ((expr.is(Op::Add) || expr.is(Op::Sub)) && anyVariable(expr, followsLoops))
      return true;
    return !anyVariable(expr, [&](const Var& used) { return !followsLoops(used) && !setup_.isUniform(used); });
  }

  Expr snapshot(const std::string& name, const Expr& expr) {
    const Var variable = makeVar(name, expr.type());
    out_->emplace_back(Let{variable, expr});
    return variable;
  }

  /// An expression for the value that stays valid to the end of the block.
  Expr freeze(const std::string& name, const Expr& expr) {
    if (isWorthForwarding(expr))
      return expr;
    if (expr.type() != Scalar::Index)
      return snapshot(name, expr);
    // A pointer's offset keeps its shape: only the parts that may change are set aside.
    std::vector<Polynomial::Term> terms = Polynomial(forms_.normalize(expr)).terms();
    for (Polynomial::Term& term : terms)
      for (Expr& atom : term.atoms)
        if (!isWorthForwarding(atom))
          atom = snapshot(name, atom);
    const Expr offset = Polynomial(std::move(terms)).toExpr();
    return fitsIn(offset, maxForwardedNodes) ? offset : snapshot(name, offset);
  }

  void visit(const Let& let) {
    const auto counter = program_.counterValues.find(let.var);
    if (counter == program_.counterValues.end()) {
      const Expr known = freeze(let.var->name, value(let.value));
      values_[let.var] = known;
      return;
    }
    const Expr number = index(counter->second);
    forms_.addCounter(let.var, number);
    const Scalar type = let.var->type.scalar;
    out_->emplace_back(Let{let.var, sizeOf(type) < 8 ? cast(type, number) : value(let.value)});
  }

  Expr record(const Var& variable, const Expr& assigned) {
    // An update keeps its form, and so does a statement after which the value is of no use.
    if (uses(assigned, variable) || program_.operands.contains(variable) ||
        (isLastInBlock_ && !isWorthForwarding(assigned))) {
      values_.erase(variable);
      return assigned;
    }
    const Expr known = freeze(variable->name, assigned);
    return values_[variable] = known;
  }

  void visit(const Declare& declare) {
    const Expr initial = record(declare.var, value(declare.value));
    out_->emplace_back(Declare{declare.var, initial});
  }

  void visit(const Assign& assign) {
    const Expr assigned = value(assign.value);
    if (assigned == Expr(assign.var))
      return;
    const Expr known = record(assign.var, assigned);
    if (isScanTarget(program_, assign.var)) // The second update of `out[n++] = a; out[n++] = b;` must read `n` too.
      values_.erase(assign.var);
    out_->emplace_back(Assign{assign.var, known});
  }

  void visit(const Store& store) {
    const Expr subscript = index(store.subscripts[0]);
    const Expr stored = value(store.value);
    out_->emplace_back(Store{store.buffer, {subscript}, stored});
  }

  void visit(const Require& guard) {
    const Expr condition = value(guard.condition);
    if (setup_.isUniform(condition) && reach_.isSure)
      setup_.require(either(negation(reached()), condition), guard.reason);
    else if (!isTrue(condition))
      out_->emplace_back(Require{condition, guard.reason});
  }

  void forget(const VarSet& variables) {
    for (const Var& variable : variables)
      values_.erase(variable);
  }

  /// Normalises a branch, and moves the values that it leaves in `changed` to `results`.
  Block branch(const Expr& condition, const Block& body, const VarSet& changed, Substitution& results) {
    const Reach reach = reach_;
    Substitution before;
    for (const Var& variable : changed)
      if (values_.contains(variable))
        before[variable] = values_.at(variable);
    assume(condition);
    Block result = block(body);
    const VarSet inner = declaredIn(result);
    for (const Var& variable : changed)
      if (values_.contains(variable) && !usesAny(values_.at(variable), inner))
        results[variable] = values_.at(variable);
    forget(changed);
    values_.merge(before);
    reach_ = reach;
    return result;
  }

  void visit(const If& original) {
    const Expr condition = value(original.condition);
    if (asInteger(condition)) {
      append(*out_, block(isTrue(condition) ? original.then : original.otherwise));
      return;
    }
    VarSet changed = assignedIn(original.then);
    changed.merge(assignedIn(original.otherwise));
    Substitution ifTrue;
    Substitution ifFalse;
    Block then = branch(condition, original.then, changed, ifTrue);
    Block otherwise = branch(negation(condition), original.otherwise, changed, ifFalse);
    forget(changed);
    for (const auto& [variable, chosen] : ifTrue) {
      if (!ifFalse.contains(variable))
        continue;
      const Expr merged = chosen == ifFalse.at(variable) ? chosen : choose(condition, chosen, ifFalse.at(variable));
      if (isWorthForwarding(merged))
        values_[variable] = merged;
    }
    out_->emplace_back(If{condition, std::move(then), std::move(otherwise)});
  }

  Block repeated(const Block& body) {
    const VarSet changed = assignedIn(body);
    forget(changed);
    Block result = block(body);
    forget(changed);
    return result;
  }

  /// In `for (k = i * n; k < (i + 1) * n; ++k)` the row and the column show only if the loop counts from zero.
  bool startsAtRow(const Polynomial& begin, const Polynomial& end) const {
    return forms_.isAffine(begin) && setup_.isUniform((end - begin).toExpr()) &&
           std::ranges::any_of(begin.terms(), [&](const Polynomial::Term& term) {
             return term.atoms.size() > 1 && !setup_.isUniform(expressionOf(term));
           });
  }

  void visit(const For& loop) {
    Expr begin = index(loop.begin);
    Expr end = index(loop.end);
    forms_.addLoop(loop.var);
    if (setup_.isUniform(begin) || startsAtRow(Polynomial(begin), Polynomial(end))) {
      values_[loop.var] = loop.var + begin;
      end = Polynomial(end - begin).toExpr();
      begin = indexConstant(0);
    }
    const Reach before = reach_;
    assume(less(begin, end));
    Block body = repeated(loop.body);
    reach_ = before;
    out_->emplace_back(For{loop.var, begin, end, loop.step, std::move(body)});
  }

  void visit(const Loop& loop) {
    Block body = repeated(loop.body);
    out_->emplace_back(Loop{std::move(body)});
  }

  void visit(const Scope& scope) {
    const Reach before = reach_;
    Block body = block(scope.body);
    forget(assignedIn(scope.body));
    reach_ = before;
    out_->emplace_back(Scope{scope.label, std::move(body)});
  }

  template <class Other> void visit(const Other& stmt) { out_->emplace_back(stmt); }

  Block block(const Block& original) {
    Block result;
    Block* const outer = std::exchange(out_, &result);
    for (const Stmt& stmt : original) {
      isLastInBlock_ = &stmt == &original.back();
      std::visit([&](const auto& statement) { visit(statement); }, stmt.kind);
      if (mayExit(stmt))
        reach_.isSure = false;
    }
    out_ = outer;
    return result;
  }

  struct Hoisted {
    std::vector<Expr> conditions;
    Expr value;
  };

  Program& program_;
  Setup& setup_;
  IndexForms& forms_;
  BufferSet stored_;
  VarSet mutable_;
  Substitution values_;
  Reach reach_;
  std::vector<Expr> selected_; ///< The conditions of the `Select`s around the current expression.
  std::unordered_map<Expr, std::vector<Hoisted>> hoisted_;
  Block* out_ = nullptr;
  bool isLastInBlock_ = false;
};

} // namespace

void normalize(Program& program, Setup& setup, IndexForms& forms) { Normalizer(program, setup, forms).run(); }

} // namespace mdh::analysis

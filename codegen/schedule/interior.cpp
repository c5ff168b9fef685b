// Each test that is dropped leaves a slack, an affine expression that must not be negative. A slack has at most one
// concatenated dimension, which it bounds. The user's integers wrap, so their ranges give slacks too.
#include "codegen/schedule/interior.h"

#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t widestBorder = 64;
constexpr int mostNodes = 32; ///< In a value that is substituted for its variable.
/// Within these no slack overflows.
constexpr std::int64_t largestFactor = 1 << 10, largestValue = std::int64_t{1} << 48;

std::int64_t constantIn(const Polynomial& value) {
  const auto term = std::ranges::find_if(value.terms(), [](const auto& each) { return each.atoms.empty(); });
  return term == value.terms().end() ? 0 : term->coefficient;
}

std::int64_t factorOf(const Polynomial& value, const Expr& atom) {
  const auto term = std::ranges::find(value.terms(), std::vector{atom}, &Polynomial::Term::atoms);
  return term == value.terms().end() ? 0 : term->coefficient;
}

class InteriorFinder {
public:
  explicit InteriorFinder(const Form& form) : form_(form), body_(form.body.inlined()), locals_(declaredIn(body_)) {
    for (const Dimension& dimension : form.dimensions) {
      locals_.insert(dimension.index);
      if (dimension.reduced)
        counters_.push_back({dimension.index, {}, Polynomial(dimension.extent) - Polynomial(1)});
    }
    for (const Reduction& reduction : form.reductions)
      locals_.insert(reduction.components.begin(), reduction.components.end());
  }

  Interior run() {
    Interior interior{simplified(body_), {}, {}};
    interior.hasBorders = !slacks_.empty();
    for (const Dimension& dimension : form_.dimensions) {
      interior.begins.push_back(number(0));
      interior.ends.push_back(dimension.extent);
    }
    for (const Polynomial& slack : slacks_) {
      const std::vector<std::size_t> bounded = dimensionsIn(slack);
      if (bounded.empty()) {
        interior.exists = both(interior.exists, lessEqual(number(0), slack.toExpr()));
        continue;
      }
      const std::size_t at = bounded.front();
      const Var& index = form_.dimensions[at].index;
      const Polynomial rest = slack.withoutTermsUsing({index});
      // Where a quotient is negative, it is rounded up, and still excludes all or nothing.
      if (const std::int64_t slope = factorOf(slack, index); slope > 0)
        interior.begins[at] = maxOf(interior.begins[at], (Polynomial(slope - 1) - rest).toExpr() / number(slope));
      else
        interior.ends[at] = minOf(interior.ends[at], (rest - Polynomial(slope)).toExpr() / number(-slope));
    }
    return interior;
  }

private:
  struct Counter {
    Var index;
    Polynomial lowest, highest;
  };
  using Value = std::optional<Polynomial>;

  bool isUniform(const Expr& expr) const { return !usesAny(expr, locals_) && isSpeculatable(expr); }

  std::vector<std::size_t> dimensionsIn(const Polynomial& value) const {
    std::vector<std::size_t> found = form_.dimensionsWhere(false);
    std::erase_if(found, [&](std::size_t at) { return factorOf(value, form_.dimensions[at].index) == 0; });
    return found;
  }

  bool isCounter(const Var& variable) const {
    return std::ranges::count(form_.dimensions, variable, &Dimension::index) > 0 ||
           std::ranges::count(counters_, variable, &Counter::index) > 0;
  }

  /// The value of an integer, but for a multiple of its type's range.
  Value affine(const Expr& expr) {
    if (!isInteger(expr.type().scalar) || --budget_ < 0)
      return std::nullopt;
    if (expr.as<Constant>() || (expr.as<Var>() && isCounter(*expr.as<Var>())))
      return Polynomial(cast(Scalar::Index, expr));
    Value value;
    if (expr.is(Op::Cast)) {
      const bool widens = sizeOf(expr.type().scalar) > sizeOf(expr.operand(0).type().scalar);
      value = widens ? exact(expr.operand(0)) : affine(expr.operand(0));
    } else if (expr.is(Op::Neg)) {
      return affine(zeroOf(expr.type().scalar) - expr.operand(0));
    } else if (expr.is(Op::Add) || expr.is(Op::Sub) || expr.is(Op::Mul)) {
      const Value left = affine(expr.operand(0)), right = left ? affine(expr.operand(1)) : Value();
      if (right && (!expr.is(Op::Mul) || left->asConstant() || right->asConstant()))
        value = expr.is(Op::Add) ? *left + *right : expr.is(Op::Sub) ? *left - *right : *left * *right;
    }
    if (value || !isUniform(expr))
      return value;
    // An atom of its own, even if it is a product.
    Polynomial atom(std::vector{Polynomial::Term{1, {cast(Scalar::Index, expr)}}});
    if (sizeOf(expr.type().scalar) == 8)
      staysWithin(atom, -largestValue, largestValue);
    return atom;
  }

  void staysWithin(const Polynomial& value, std::int64_t lowest, std::int64_t highest) {
    pending_.insert(pending_.end(), {value - Polynomial(lowest), Polynomial(highest) - value});
  }

  /// The value of an integer, where the pending slacks hold.
  Value exact(const Expr& expr) {
    Value value = affine(expr);
    const auto isSmall = [](const Polynomial::Term& term) {
      const std::int64_t largest = term.atoms.empty() ? largestValue : largestFactor;
      return -largest <= term.coefficient && term.coefficient <= largest;
    };
    if (!value || !std::ranges::all_of(value->terms(), isSmall) || dimensionsIn(*value).size() > 1)
      return std::nullopt;
    const Scalar scalar = expr.type().scalar;
    if (expr.as<Var>() && sizeOf(scalar) < 8)
      return value;
    if (sizeOf(scalar) < 4 && !dimensionsIn(*value).empty()) // It is meant to wrap.
      return std::nullopt;
    const std::int64_t range = sizeOf(scalar) < 8 ? std::int64_t{1} << (8 * sizeOf(scalar)) : 0;
    if (range > 0)
      staysWithin(*value, isSigned(scalar) ? -range / 2 : 0, (isSigned(scalar) ? range / 2 : range) - 1);
    else if (!isSigned(scalar))
      pending_.push_back(*value);
    return value;
  }

  /// Keeps the pending slacks, each for the worst values of the counters, and returns `outcome`.
  Expr settle(const Expr& outcome) {
    for (Polynomial slack : std::exchange(pending_, {})) {
      for (const Counter& counter : counters_) {
        const std::int64_t slope = factorOf(slack, counter.index);
        if (slope == 0)
          continue;
        keep(counter.lowest + Polynomial(largestValue));
        keep(Polynomial(largestValue) - counter.highest);
        slack =
            slack + Polynomial(slope) * ((slope > 0 ? counter.lowest : counter.highest) - Polynomial(counter.index));
      }
      keep(slack);
    }
    return outcome;
  }

  void keep(const Polynomial& slack) {
    const auto alike =
        std::ranges::find_if(slacks_, [&](const auto& each) { return (each - slack).asConstant().has_value(); });
    if (alike == slacks_.end())
      slacks_.push_back(slack);
    else if (constantIn(slack) < constantIn(*alike))
      *alike = slack;
  }

  /// A position is taken to lie above a small constant, and below any other bound.
  std::optional<bool> isLowerInside(const Polynomial& left, const Polynomial& right) const {
    const std::vector<std::size_t> moving = joined(dimensionsIn(left), dimensionsIn(right));
    if (moving.size() != 1)
      return std::nullopt;
    const Dimension& dimension = form_.dimensions[moving.front()];
    Substitution middle{{dimension.index, dimension.extent / number(2)}};
    for (const Counter& counter : counters_)
      middle[counter.index] = (counter.lowest + counter.highest).toExpr() / number(2);
    if (const auto distance = asInteger(substitute((right - left).toExpr(), middle)))
      return *distance > 0;
    const bool leftMoves = !dimensionsIn(left).empty();
    const std::optional<std::int64_t> bound = (leftMoves ? right : left).asConstant();
    if (bound && std::abs(*bound) > widestBorder)
      return std::nullopt;
    return leftMoves != bound.has_value();
  }

  Expr decided(const Expr& node) {
    const Value left = exact(node.operand(0)), right = exact(node.operand(1));
    const std::optional<bool> rises = left && right ? isLowerInside(*left, *right) : std::nullopt;
    if (!left || !right || !rises)
      return node;
    const bool mayTie = node.is(Op::Min) || node.is(Op::Max) || node.is(*rises ? Op::Le : Op::Lt);
    pending_.push_back((*rises ? *right - *left : *left - *right) - Polynomial(mayTie ? 0 : 1));
    if (node.is(Op::Min) || node.is(Op::Max))
      return settle(node.operand(node.is(Op::Min) == *rises ? 0 : 1));
    return settle(boolConstant(node.is(Op::Ne) || (!node.is(Op::Eq) && *rises)));
  }

  /// `(j + n - 1) % n` on a ring.
  Expr unwrapped(const Expr& node) {
    const Value position = exact(node.operand(0)), ring = exact(node.operand(1));
    if (!position || !ring || !isUniform(node.operand(1)) || dimensionsIn(*position).empty() ||
        position->terms().size() == 1)
      return node;
    const std::optional<std::int64_t> length = ring->asConstant();
    if (length ? *length < widestBorder : ring->terms().size() != 1)
      return node;
    const std::int64_t turns =
        length ? (constantIn(*position) + *length / 2) / *length : factorOf(*position, ring->terms()[0].atoms[0]);
    if (turns != 0 && turns != 1)
      return node;
    const Polynomial inside = *position - Polynomial(turns) * *ring;
    pending_.insert(pending_.end(), {inside, *ring - Polynomial(1) - inside});
    return settle(cast(node.type().scalar, inside.toExpr()));
  }

  Expr simplified(const Expr& expr) {
    std::unordered_map<Expr, Expr> done;
    const Replacement simplify = [&](const Expr& node) -> Expr {
      if (const auto* variable = node.as<Var>())
        return known_.contains(*variable) ? known_.at(*variable) : node;
      if (const auto found = done.find(node); found != done.end())
        return found->second;
      std::vector<Expr> operands;
      for (const Expr& operand : node.operands()) {
        operands.push_back(rewrite(operand, simplify));
        if (const auto taken = node.is(Op::Select) ? asInteger(operands.front()) : std::nullopt)
          return done[node] = rewrite(node.operand(*taken ? 1 : 2), simplify);
      }
      return done[node] = withoutBorder(operands.empty() ? node : withOperands(node, std::move(operands)));
    };
    return rewrite(expr, simplify);
  }

  Expr withoutBorder(const Expr& node) {
    pending_.clear();
    budget_ = 4 * mostNodes;
    if (std::ranges::any_of(std::array{Op::Lt, Op::Le, Op::Eq, Op::Ne, Op::Min, Op::Max},
                            [&](Op op) { return node.is(op); }))
      return decided(node);
    if (node.is(Op::Rem))
      return unwrapped(node);
    // A subscript must be computed in `Index` to be seen as contiguous.
    const Value position = node.is(Op::Cast) && node.type() == Scalar::Index ? exact(node) : Value();
    return position && !dimensionsIn(*position).empty() ? settle(position->toExpr()) : node;
  }

  void remember(const Var& variable, const Expr& value) {
    budget_ = mostNodes;
    if (value.as<Constant>() || (affine(value) && budget_ >= 0))
      known_[variable] = value;
    else
      known_.erase(variable);
  }

  void forgetChangesOf(const Stmt& stmt) {
    forEachStmt({stmt}, [&](const Stmt& inner) {
      if (const auto* change = inner.as<Assign>())
        known_.erase(change->var);
    });
  }

  /// A statement whose blocks may run in part, or any number of times.
  Stmt simplifiedControl(const Stmt& stmt) {
    const bool repeats = stmt.as<For>() || stmt.as<Loop>();
    if (repeats)
      forgetChangesOf(stmt);
    const Substitution before = known_;
    const std::vector<Counter> outer = counters_;
    if (const auto* loop = stmt.as<For>(); loop && isUniform(loop->begin) && isUniform(loop->end))
      counters_.push_back({loop->var, Polynomial(loop->begin), Polynomial(loop->end) - Polynomial(1)});
    Stmt result = mapParts(
        stmt, [&](const Expr& expr) { return simplified(expr); },
        [&](const Block& inner) {
          known_ = before;
          return simplified(inner);
        });
    known_ = before;
    counters_ = outer;
    forgetChangesOf(stmt);
    return result;
  }

  Block simplified(const Block& block) {
    Block result;
    for (const Stmt& stmt : block) {
      const auto* test = stmt.as<If>();
      if (const auto taken = test ? asInteger(simplified(test->condition)) : std::nullopt) {
        append(result, simplified(*taken ? test->then : test->otherwise));
        continue;
      }
      const Stmt& added = result.emplace_back(simplifiedControl(stmt));
      if (const auto* let = added.as<Let>())
        remember(let->var, let->value);
      else if (const auto* declare = added.as<Declare>())
        remember(declare->var, declare->value);
      else if (const auto* change = added.as<Assign>())
        remember(change->var, change->value);
      else if (const auto* scope = added.as<Scope>(); scope && !mayExit(scope->body)) {
        Block inside = scope->body;
        result.pop_back();
        append(result, std::move(inside));
      }
    }
    return result;
  }

  const Form& form_;
  Block body_;
  VarSet locals_;
  std::vector<Counter> counters_; ///< The reduced dimensions, and the enclosing loops that have uniform bounds.
  Substitution known_;            ///< The variables that hold constants or affine values here.
  std::vector<Polynomial> pending_, slacks_;
  int budget_ = 0; ///< The nodes that `affine` may still visit.
};

} // namespace

Interior interiorOf(const Form& form) { return InteriorFinder(form).run(); }

} // namespace mdh::codegen

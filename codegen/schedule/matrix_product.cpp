#include "codegen/schedule/matrix_product.h"

#include "ir/half.h"

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr int mostNodes = 256;
constexpr std::size_t mostGuardedDimensions = 4;
constexpr std::int64_t shortestRow = 8; ///< A tile does not lie along a dimension that is known to be shorter.

/// The only update of a body, in terms of dimensions and uniform values.
struct Term {
  Expr value;
  Values conditions;
};

bool isSmall(const Expr& expr) {
  int budget = mostNodes;
  return !anyNode(expr, [&](const Expr&) { return --budget < 0; });
}

void addConjuncts(const Expr& condition, Values& conjuncts) {
  const bool isLazy = condition.is(Op::Select) && isNumber(condition.operand(2), 0);
  if (!condition.is(Op::And) && !isLazy) {
    conjuncts.push_back(condition);
    return;
  }
  addConjuncts(condition.operand(0), conjuncts);
  addConjuncts(condition.operand(1), conjuncts);
}

/// Adds the values of variables to `known`. Returns false if the statement does anything else.
bool evaluate(const Stmt& stmt, Substitution& known) {
  const auto bind = [&](const Var& variable, const Expr& value) {
    known[variable] = value;
    return isSmall(value);
  };
  if (const auto* let = stmt.as<Let>())
    return bind(let->var, substitute(let->value, known));
  if (const auto* declare = stmt.as<Declare>())
    return bind(declare->var, substitute(declare->value, known));
  const auto* test = stmt.as<If>();
  const auto* change = test && test->otherwise.empty() && test->then.size() == 1 ? test->then[0].as<Assign>() : nullptr;
  return change && bind(change->var, substitute(select(test->condition, change->value, change->var), known));
}

std::optional<Term> termOf(const Block& block, Substitution known) {
  for (const Stmt& stmt : std::span(block).first(block.empty() ? 0 : block.size() - 1))
    if (!evaluate(stmt, known))
      return std::nullopt;
  if (const auto* update = block.empty() ? nullptr : block.back().as<Update>())
    return Term{substitute(update->term, known), {}};
  const auto* test = block.empty() ? nullptr : block.back().as<If>();
  std::optional<Term> term = test && test->otherwise.empty() ? termOf(test->then, known) : std::nullopt;
  if (term)
    addConjuncts(substitute(test->condition, known), term->conditions);
  return term;
}

bool isZero(const Expr& expr) {
  return expr.as<Constant>() && expr.as<Constant>()->integer == 0 && expr.as<Constant>()->real == 0;
}

/// Takes `test ? value : 0` apart, however deep.
Expr withoutGuards(Expr value, Expr& guard) {
  while (value.is(Op::Select) && (isZero(value.operand(1)) || isZero(value.operand(2)))) {
    const bool isFirst = isZero(value.operand(2));
    guard = select(guard, isFirst ? value.operand(0) : negation(value.operand(0)), boolConstant(false));
    value = Expr(value.operand(isFirst ? 1 : 2));
  }
  return value;
}

/// Integer products wrap, so the sign of a 32-bit type does not matter.
Expr withoutWidening(Expr value, Expr& guard) {
  for (value = withoutGuards(value, guard);
       value.is(Op::Cast) && sizeOf(value.type().scalar) == 4 && isInteger(value.operand(0).type().scalar);)
    value = withoutGuards(value.operand(0), guard);
  return value;
}

Result<Factor> factorOf(const Expr& value, bool allowsTf32) {
  Factor factor;
  const auto as = [&](MatrixType type, const Expr& element) {
    factor.type = type;
    factor.element = withoutGuards(element, factor.guard);
    return factor;
  };
  if (isInteger(value.type().scalar)) {
    const Expr narrow = withoutWidening(value, factor.guard);
    if (sizeOf(value.type().scalar) == 4 && contains({Scalar::I8, Scalar::U8}, narrow.type().scalar))
      return as(narrow.type().scalar == Scalar::I8 ? MatrixType::S8 : MatrixType::U8, narrow);
    return Error{"integers need 8-bit factors and a 32-bit sum"};
  }
  const Expr real = withoutGuards(value, factor.guard);
  if (real.type().scalar == Scalar::F64)
    return as(MatrixType::F64, real);
  if (isHalfValue(real))
    return as(MatrixType::F16, real.operand(0));
  if (isBfloatValue(real))
    return as(MatrixType::Bf16, real.operand(0));
  if (allowsTf32)
    return as(MatrixType::Tf32, real);
  return Error{"a factor is a float, which needs --allow-tf32"};
}

class Recogniser {
public:
  explicit Recogniser(const Form& form) : form_(form) {}

  Result<MatrixProduct> run() {
    const bool isSum = form_.reductions.size() == 1 && !form_.isOrdered() && form_.reductions[0].op == Combine::Add;
    std::optional<Term> term = isSum ? termOf(form_.body.inlined(), {}) : std::nullopt;
    if (!form_.constraints.empty())
      return Error{"its loops' bounds depend on one another"};
    if (!term)
      return Error{"it is not one sum of products"};
    Expr isAdded = boolConstant(true);
    term->value = withoutGuards(term->value, isAdded);
    if (!isNumber(isAdded, 1))
      addConjuncts(isAdded, term->conditions);
    if (const std::optional<Error> error = findFactors(term->value))
      return *error;
    if (!groupDimensions())
      return Error{"its term is not (a row's factor) * (a column's factor)"};
    for (const Expr& condition : term->conditions)
      if (!addGuard(condition))
        return Error{"its condition is not one of a factor's position"};
    if (!term->conditions.empty() && !findSafeSizes(term->conditions.size() > conditions_.size()))
      return Error{"its condition leaves open where a factor exists; write that as 'test ? factor : 0'"};
    product_.skipsTerms = !term->conditions.empty();
    orderDimensions();
    return product_;
  }

private:
  bool usesDimension(const Expr& expr, std::size_t dimension) const {
    return uses(expr, form_.dimensions[dimension].index);
  }
  bool usesOneOf(const Expr& expr, const Dimensions& dimensions) const {
    return std::ranges::any_of(dimensions, [&](std::size_t each) { return usesDimension(expr, each); });
  }

  std::optional<Error> findFactors(Expr term) {
    const auto withoutSign = [&](const Expr& value) {
      product_.isNegated ^= value.is(Op::Neg);
      return value.is(Op::Neg) ? value.operand(0) : value;
    };
    term = withoutSign(term);
    if (term.is(Op::Cast) && isInteger(term.type().scalar) && sizeOf(term.type().scalar) == 4 &&
        isInteger(term.operand(0).type().scalar))
      term = withoutSign(term.operand(0));
    if (formatReadBy(term) && formatMadeBy(term.operand(0)))
      return Error{"C rounds each of its products to 16 bits; cast the factors to float"};
    if (term.is(Op::Cast))
      return Error{"its products are converted before they are added"};
    if (!term.is(Op::Mul))
      return Error{"it is not one sum of products"};
    for (std::size_t side = 0; side < 2; ++side) {
      const Result<Factor> factor = factorOf(withoutSign(term.operand(side)), form_.allowsTf32);
      if (!factor)
        return factor.error();
      product_.factors[side] = *factor;
    }
    if (isInteger(term.type().scalar) || product_.factors[0].type == product_.factors[1].type)
      return std::nullopt;
    if (!form_.allowsTf32)
      return Error{"its factors differ in type, which needs --allow-tf32"};
    for (Factor& factor : product_.factors) {
      if (factor.type != MatrixType::Tf32)
        factor.element = factor.type == MatrixType::F16 ? halfValue(factor.element) : bfloatValue(factor.element);
      factor.type = MatrixType::Tf32;
    }
    return std::nullopt;
  }

  /// The output is contiguous along the columns, where an item has neighbours.
  bool groupDimensions() {
    auto& [left, right] = product_.factors;
    const auto moves = [&](const Factor& factor, std::size_t dimension) {
      return usesDimension(factor.element, dimension) || usesDimension(factor.guard, dimension);
    };
    for (const std::size_t dimension : form_.partialOrder)
      (moves(left, dimension) == moves(right, dimension) ? product_.batch
       : moves(left, dimension)                          ? left.own
                                                         : right.own)
          .push_back(dimension);
    product_.terms = form_.dimensionsWhere(true);
    if (left.own.empty() || right.own.empty() || product_.terms.empty())
      return false;
    if (std::ranges::find(form_.partialOrder, left.own.back()) >
        std::ranges::find(form_.partialOrder, right.own.back()))
      std::swap(left, right);
    return true;
  }

  bool addGuard(const Expr& condition) {
    if (!isSpeculatable(condition))
      return false;
    bool isTaken = false;
    for (std::size_t side = 0; side < 2; ++side)
      if (!usesOneOf(condition, product_.factors[1 - side].own)) {
        product_.factors[side].guard = select(condition, product_.factors[side].guard, boolConstant(false));
        isTaken = true;
      }
    if (usesOneOf(condition, product_.factors[0].own) || usesOneOf(condition, product_.factors[1].own))
      conditions_.push_back(condition);
    return isTaken;
  }

  /// The other factor is read for all terms. It lies between its corners, and these exist if the loop reads them, which
  /// is tested at a few positions of the guarded factor.
  bool findSafeSizes(bool hasSharedCondition) {
    if (conditions_.empty())
      return true;
    Expr holds = boolConstant(true);
    for (const Expr& condition : conditions_)
      holds = both(holds, condition);
    const std::size_t guarded = usesOneOf(holds, product_.factors[0].own) ? 0 : 1;
    const Factor& other = product_.factors[1 - guarded];
    if (hasSharedCondition || usesOneOf(holds, other.own) || !isNumber(other.guard, 1) || !other.element.as<Load>() ||
        !std::ranges::all_of(accessOf(other.element, form_.dimensions).strides, &Expr::operator bool))
      return false;
    Dimensions own, shared;
    for (std::size_t at = 0; at < form_.dimensions.size(); ++at)
      if (usesDimension(holds, at))
        (contains(product_.factors[guarded].own, at) ? own : shared).push_back(at);
    if (shared.size() > mostGuardedDimensions)
      return false;
    for (const std::size_t at : own) {
      const auto& [index, extent, reduced] = form_.dimensions[at];
      const auto holdsAt = [&](const Expr& position) { return substitute(holds, {{index, position}}); };
      // The last two cover both phases of a stride. With more dimensions so many tests would swell the host's code.
      holds = own.size() > 2 ? holdsAt(extent / number(2))
                             : either(either(holdsAt(number(0)), holdsAt(extent - number(1))),
                                      holdsAt(maxOf(extent - number(2), number(0))));
    }
    for (const std::size_t at : shared) {
      const auto& [index, extent, reduced] = form_.dimensions[at];
      holds = both(substitute(holds, {{index, number(0)}}), substitute(holds, {{index, extent - number(1)}}));
    }
    product_.isSafe = holds;
    return true;
  }

  bool isRowOf(const Factor& factor, std::size_t dimension) const {
    const std::vector<Expr> loads = loadsIn(factor.element);
    return !loads.empty() && accessOf(loads.front(), form_.dimensions).isUnit(dimension) &&
           asInteger(form_.dimensions[dimension].extent).value_or(shortestRow) >= shortestRow;
  }

  void orderDimensions() {
    for (const Factor& factor : product_.factors)
      if (std::ranges::none_of(factor.own, [&](std::size_t each) { return isRowOf(factor, each); }))
        moveToBackIf(product_.terms, [&](std::size_t each) { return isRowOf(factor, each); });
    for (Factor& factor : product_.factors) {
      moveToBackIf(factor.own, [&](std::size_t each) { return isRowOf(factor, each); });
      factor.liesAlongTerms = !isRowOf(factor, factor.own.back());
    }
  }

  const Form& form_;
  MatrixProduct product_;
  Values conditions_; ///< Those that only one factor has as its guard.
};

} // namespace

Result<MatrixProduct> matrixProductOf(const Form& form) { return Recogniser(form).run(); }

} // namespace mdh::codegen

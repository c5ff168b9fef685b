// Interval arithmetic on `subscript - slope * i`. A test of i narrows its range, so that the clamped border of a
// stencil stays near its row. The user's integers wrap, so a bound holds only where the call's sizes rule that out.
#include "codegen/schedule/bands.h"

#include "ir/arithmetic.h"
#include "ir/polynomial.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// No sum of this many values of this size overflows.
constexpr int mostNodes = 512;
constexpr std::int64_t largestValue = std::int64_t{1} << 44;

using Value = std::optional<Band>;

class Finder {
public:
  Finder(const Form& form, const Block& code, const std::vector<Expr>& extents, const Var& index, const Interval& range,
         Block& definitions)
      : varying_(declaredIn(code)), index_(index), range_(range), out_(definitions) {
    for (std::size_t at = 0; at < extents.size(); ++at) {
      varying_.insert(form.dimensions[at].index);
      counters_[form.dimensions[at].index] = {number(0), extents[at] - number(1)};
    }
    if (counters_.contains(index))
      lastOwn_ = counters_[index].last;
    counters_[index] = range;
    for (const Reduction& reduction : form.reductions)
      varying_.insert(reduction.components.begin(), reduction.components.end());
    const VarSet assigned = assignedIn(code);
    forEachStmt(code, [&](const Stmt& stmt) {
      if (const auto* let = stmt.as<Let>())
        lets_[let->var] = let->value;
      else if (const auto* declare = stmt.as<Declare>(); declare && !assigned.contains(declare->var))
        lets_[declare->var] = declare->value;
      else if (const auto* loop = stmt.as<For>())
        counters_[loop->var] = {loop->begin, loop->end - number(1)};
    });
  }

  Value operator()(const Expr& expr, Wrap* wrap) {
    wrap_ = wrap;
    budget_ = mostNodes;
    return bandOf(expr);
  }

private:
  bool isUniform(const Expr& expr) const { return !usesAny(expr, varying_) && isSpeculatable(expr); }

  Expr shared(const Expr& value) {
    Expr& name = names_[value];
    if (!name)
      name = named(out_, "bound", value);
    return name;
  }
  Expr sum(const Expr& left, const Expr& right) { return shared(Polynomial(left + right).toExpr()); }
  Expr product(const Expr& left, const Expr& right) { return shared(Polynomial(left * right).toExpr()); }
  Expr extreme(Op op, const Expr& left, const Expr& right) {
    return left == right ? left : shared(binary(op, left, right));
  }
  Expr all(const Expr& left, const Expr& right) { return left == right ? left : shared(both(left, right)); }
  Expr isWithin(const Band& flat, std::int64_t lowest, std::int64_t highest) {
    return shared(both(lessEqual(number(lowest), flat.low), lessEqual(flat.high, number(highest))));
  }

  Band negated(const Band& value) {
    const Expr minusOne = number(-1);
    return {product(value.slope, minusOne), product(value.high, minusOne), product(value.low, minusOne), value.holds};
  }

  Band added(const Band& left, const Band& right) {
    return {sum(left.slope, right.slope), sum(left.low, right.low), sum(left.high, right.high),
            all(left.holds, right.holds)};
  }

  Band withSlope(const Band& value, const Expr& slope) {
    const Expr excess = sum(value.slope, number(0) - slope);
    const Expr atFirst = product(excess, range_.first), atLast = product(excess, range_.last);
    return {slope, sum(value.low, extreme(Op::Min, atFirst, atLast)),
            sum(value.high, extreme(Op::Max, atFirst, atLast)), value.holds};
  }
  Band flat(const Band& value) { return withSlope(value, number(0)); }

  /// `factor` is uniform. The test for overflow is made in doubles.
  Band scaled(const Band& value, const Band& factor) {
    const auto size = [](const Expr& each) { return cast(Scalar::F64, maxOf(each, number(0) - each)); };
    const Interval& whole = counters_.at(index_);
    const Expr most =
        size(value.slope) * size(whole.last - whole.first + number(1)) + size(value.low) + size(value.high);
    const Expr fits = less(most * size(factor.low), realConstant(Scalar::F64, static_cast<double>(largestValue)));
    const Expr ofLow = product(value.low, factor.low), ofHigh = product(value.high, factor.low);
    return {product(value.slope, factor.low), extreme(Op::Min, ofLow, ofHigh), extreme(Op::Max, ofLow, ofHigh),
            all(all(value.holds, factor.holds), shared(fits))};
  }

  /// The band around both sides of a choice. `onLow` and `onHigh` join their bounds.
  Band joinedBy(const Band& left, const Band& right, Op onLow, Op onHigh) {
    return {left.slope, extreme(onLow, left.low, right.low), extreme(onHigh, left.high, right.high),
            all(left.holds, right.holds)};
  }
  static Expr steeper(const Band& left, const Band& right) {
    return isNumber(left.slope, 0) ? right.slope : left.slope;
  }

  /// To the range in which the test may have this outcome.
  void narrow(const Expr& test, bool outcome) {
    if (--budget_ < 0)
      return;
    if (const auto* variable = test.as<Var>(); variable && lets_.contains(*variable)) {
      narrow(lets_.at(*variable), outcome);
    } else if (test.is(Op::Not)) {
      narrow(test.operand(0), !outcome);
    } else if (test.is(outcome ? Op::And : Op::Or)) {
      narrow(test.operand(0), outcome);
      narrow(test.operand(1), outcome);
    } else if (test.is(outcome ? Op::Eq : Op::Ne)) {
      narrowToOrder(test.operand(0), test.operand(1), 0);
      narrowToOrder(test.operand(1), test.operand(0), 0);
    } else if (test.is(Op::Lt) || test.is(Op::Le)) {
      narrowToOrder(test.operand(outcome ? 0 : 1), test.operand(outcome ? 1 : 0), test.is(Op::Lt) == outcome ? 1 : 0);
    }
  }

  /// To where `lower + gap <= upper` may hold.
  void narrowToOrder(const Expr& lower, const Expr& upper, std::int64_t gap) {
    const Value left = exact(lower), right = left ? exact(upper) : Value();
    if (!left || !right)
      return;
    const Band slack = added(*right, negated(*left));
    const Expr most = sum(slack.high, number(-gap));
    // A range that would be empty keeps one position, and so its size.
    const auto inside = [&](const Expr& bound) { return clamp(bound, range_.first, range_.last); };
    if (isNumber(slack.slope, 1))
      range_.first = shared(select(slack.holds, inside(number(0) - most), range_.first));
    else if (isNumber(slack.slope, -1))
      range_.last = shared(select(slack.holds, inside(most), range_.last));
  }

  /// Without that multiple.
  Value exact(const Expr& expr) {
    Value value = bandOf(expr);
    const Scalar type = expr.type().scalar;
    if (value && !isUniform(expr) && sizeOf(type) < 8)
      value->holds = all(value->holds, isWithin(flat(*value), lowestOf(type), highestOf(type)));
    else if (value && sizeOf(type) == 8 && !isSigned(type))
      value->holds = all(value->holds, shared(lessEqual(number(0), flat(*value).low)));
    return value;
  }

  Value bandOf(const Expr& expr) {
    if (!isInteger(expr.type().scalar) || --budget_ < 0)
      return std::nullopt;
    if (isUniform(expr)) {
      const Expr value = shared(cast(Scalar::Index, expr));
      Band band{number(0), value, value};
      if (sizeOf(expr.type().scalar) == 8)
        band.holds = isWithin(band, -largestValue, largestValue);
      return band;
    }
    if (const auto* variable = expr.as<Var>())
      return bandOf(*variable);
    if (expr.is(Op::Cast))
      return sizeOf(expr.type().scalar) > sizeOf(expr.operand(0).type().scalar) ? exact(expr.operand(0))
                                                                                : bandOf(expr.operand(0));
    if (expr.is(Op::Neg))
      return bandOf(zeroOf(expr.type().scalar) - expr.operand(0));
    if (expr.is(Op::Select))
      return ofChoice(expr);
    if (const Value wrapped = expr.is(Op::Rem) ? ofPeriod(expr) : Value())
      return wrapped;
    if (const auto bits = expr.is(Op::Shr) ? asInteger(expr.operand(1)) : std::nullopt;
        bits && 0 <= *bits && *bits < 31)
      return ofShift(expr.operand(0), *bits);
    return expr.as<Op>() && expr.operands().size() == 2 ? ofBinary(*expr.as<Op>(), expr.operand(0), expr.operand(1))
                                                        : Value();
  }

  Value bandOf(const Var& variable) {
    if (lets_.contains(variable))
      return bandOf(lets_.at(variable));
    const auto counter = counters_.find(variable);
    const Value first = counter != counters_.end() ? exact(counter->second.first) : Value();
    const Value last = first ? exact(counter->second.last) : Value();
    if (!first || !last)
      return std::nullopt;
    if (variable == index_)
      return Band{number(1), number(0), number(0), last->holds};
    // A loop may be empty for the sizes of a call, and its bounds then cross.
    const Expr slope = steeper(*first, *last), low = withSlope(*first, slope).low;
    return Band{slope, low, extreme(Op::Max, low, withSlope(*last, slope).high), all(first->holds, last->holds)};
  }

  Value ofChoice(const Expr& choice) {
    const auto side = [&](bool outcome, const Expr& slope) {
      const Interval before = range_;
      narrow(choice.operand(0), outcome);
      Value value = bandOf(choice.operand(outcome ? 1 : 2));
      if (value && slope)
        value = withSlope(*value, slope);
      range_ = before;
      return value;
    };
    Value ifTrue = side(true, {});
    const bool isFlat = ifTrue && isNumber(ifTrue->slope, 0);
    const Value ifFalse = ifTrue ? side(false, isFlat ? Expr() : ifTrue->slope) : Value();
    if (isFlat && ifFalse && !isNumber(ifFalse->slope, 0))
      ifTrue = side(true, ifFalse->slope);
    if (!ifTrue || !ifFalse)
      return std::nullopt;
    if (!isNumber(ifTrue->slope, 0) && takesSeam(choice))
      return wrap_->isBeyond ? ifFalse : ifTrue;
    return joinedBy(*ifTrue, *ifFalse, Op::Min, Op::Max);
  }

  bool takesSeam(const Expr& expr) {
    if (wrap_ != nullptr && !wrap_->seam) {
      wrap_->seam = expr;
      wrap_->index = index_;
    }
    return wrap_ != nullptr && wrap_->seam == expr && wrap_->index == index_;
  }

  /// None unless the remainder becomes the seam.
  Value ofPeriod(const Expr& remainder) {
    const Interval narrowed = std::exchange(range_, counters_.at(index_)); // The seam lies at one place in all uses.
    const Value dividend = wrap_ != nullptr && isUniform(remainder.operand(1)) ? exact(remainder.operand(0)) : Value();
    range_ = narrowed;
    const Value divisor = dividend ? exact(remainder.operand(1)) : Value();
    if (!dividend || !divisor || isNumber(dividend->slope, 0) || !takesSeam(remainder))
      return std::nullopt;
    const Expr period = extreme(Op::Max, divisor->low, number(1)), across = product(dividend->slope, lastOwn_);
    const Expr least = sum(dividend->low, extreme(Op::Min, across, number(0)));
    const Expr most = sum(dividend->high, extreme(Op::Max, across, number(0)));
    // Beyond the seam lie all later periods, so their bands are joined.
    const Expr first = shared(least / period + number(wrap_->isBeyond ? 1 : 0));
    const Expr last = wrap_->isBeyond ? extreme(Op::Max, first, shared(most / period)) : first;
    return Band{dividend->slope, shared(dividend->low - last * period), shared(dividend->high - first * period),
                all(all(dividend->holds, divisor->holds),
                    shared(both(less(number(0), divisor->low), lessEqual(number(0), least))))};
  }

  Value ofShift(const Expr& shifted, std::int64_t bits) {
    const Value value = exact(shifted);
    if (!value)
      return std::nullopt;
    const Band range = flat(*value);
    const auto down = [&](const Expr& bound) { return shared(binary(Op::Shr, bound, number(bits))); };
    return Band{number(0), down(range.low), down(range.high), range.holds};
  }

  Value ofBinary(Op op, const Expr& lhs, const Expr& rhs) {
    const bool wraps = op == Op::Add || op == Op::Sub || op == Op::Mul;
    const Value left = wraps ? bandOf(lhs) : exact(lhs), right = wraps ? bandOf(rhs) : exact(rhs);
    if (op == Op::And && right && isUniform(rhs))
      return Band{number(0), number(0), right->high, all(right->holds, shared(lessEqual(number(0), right->low)))};
    if (!left || !right)
      return std::nullopt;
    if (op == Op::Add || op == Op::Sub)
      return added(*left, op == Op::Add ? *right : negated(*right));
    if (op == Op::Min || op == Op::Max)
      return joinedBy(withSlope(*left, steeper(*left, *right)), withSlope(*right, steeper(*left, *right)), op, op);
    if (op == Op::Mul && isUniform(lhs))
      return scaled(*right, *left);
    if (op == Op::Mul && isUniform(rhs))
      return scaled(*left, *right);
    if ((op != Op::Div && op != Op::Rem) || !isUniform(rhs))
      return std::nullopt;
    const Band dividend = flat(*left);
    const Expr divisor = extreme(Op::Max, right->low, number(1));
    const Expr holds = all(all(left->holds, right->holds), shared(less(number(0), right->low)));
    if (op == Op::Div)
      return Band{number(0), shared(dividend.low / divisor), shared(dividend.high / divisor), holds};
    return Band{number(0), shared(clamp(dividend.low, number(1) - divisor, number(0))), sum(divisor, number(-1)),
                holds};
  }

  VarSet varying_;
  Var index_;
  Interval range_; ///< Of i, on the side of a choice that is being visited.
  Expr lastOwn_;   ///< The last i below its extent.
  Wrap* wrap_ = nullptr;
  std::unordered_map<Var, Interval> counters_;
  Substitution lets_;
  std::unordered_map<Expr, Expr> names_;
  int budget_ = 0; ///< The nodes that `bandOf` may still visit.
  Block& out_;
};

} // namespace

BandFinder bandsOf(const Form& form, const Block& code, const std::vector<Expr>& extents, const Var& index,
                   const Interval& range, Block& definitions) {
  return Finder(form, code, extents, index, range, definitions);
}

} // namespace mdh::codegen

// A range is filtered when a walk first reaches it with new values of the parameters that it uses. Bounds and
// divisibility are solved rather than tested, so the intervals that ATF's files like best may have any length.
#include "codegen/tuner/atf/ranges.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

namespace mdh::tuner::atf {
namespace {

using enum Operator;

constexpr std::size_t mostTested = 1 << 22, mostKept = 1 << 20;
constexpr std::size_t mostRemembered = 1 << 21; // Values, of 40 bytes each.

using Options = std::vector<Value>;

void addConjuncts(const Expression& condition, std::vector<const Expression*>& conjuncts) {
  if (condition.op != And) {
    conjuncts.push_back(&condition);
    return;
  }
  for (const Expression& operand : condition.operands)
    addConjuncts(operand, conjuncts);
}

/// The valid values of one parameter, given those before it.
class Filter {
public:
  Filter(const TuningParameter& parameter, const Scope& scope, std::vector<Number> earlier)
      : parameter_(parameter), scope_(scope), self_(earlier.size()), values_(std::move(earlier)) {
    values_.push_back(0);
    if (parameter.constraint)
      addConjuncts(*parameter.constraint, tests_);
  }

  Options run() {
    if (const auto* interval = std::get_if<Interval>(&parameter_.range))
      scan(*interval);
    else
      for (const Expression& member : std::get<std::vector<Expression>>(parameter_.range))
        offer(evaluate(member, values_));
    if (!std::ranges::is_sorted(kept_))
      std::ranges::sort(kept_);
    kept_.erase(std::ranges::unique(kept_).begin(), kept_.end());
    Options options;
    options.reserve(kept_.size());
    for (const Number number : kept_)
      options.push_back(scope_.valueOf(number, parameter_.type));
    return options;
  }

private:
  bool isSelf(const Expression& expression) const {
    return expression.op == Parameter && expression.parameter == self_;
  }

  /// The value of an integer that does not depend on this parameter.
  std::optional<Number> known(const Expression& expression) const {
    std::set<std::size_t> used;
    addParametersOf(expression, used);
    if (used.contains(self_) || expression.type != Type::Integer)
      return std::nullopt;
    const Number value = evaluate(expression, values_);
    return std::isnan(value) ? std::nullopt : std::optional(value);
  }

  /// Returns whether the new bounds say all that `test` says.
  bool narrow(const Expression& test) {
    if (test.op != Less && test.op != LessEqual && test.op != Equal)
      return false;
    const Expression &lhs = test.operands[0], &rhs = test.operands[1];
    if (test.op == Equal && lhs.op == Remainder && isSelf(lhs.operands[1]) && known(rhs) == 0)
      if (const std::optional<Number> dividend = known(lhs.operands[0]); dividend && *dividend != 0)
        dividend_ = std::abs(*dividend);
    const std::optional<Number> bound = isSelf(lhs) ? known(rhs) : isSelf(rhs) ? known(lhs) : std::nullopt;
    if (!bound)
      return false;
    const Number gap = test.op == Less ? 1 : 0;
    if (isSelf(lhs) || test.op == Equal)
      highest_ = std::min(highest_, *bound - gap);
    if (isSelf(rhs) || test.op == Equal)
      lowest_ = std::max(lowest_, *bound + gap);
    return true;
  }

  void scan(const Interval& interval) {
    const Number first = evaluate(interval.first, values_), step = evaluate(interval.step, values_);
    lowest_ = first;
    highest_ = evaluate(interval.last, values_);
    if (std::isnan(first + step + highest_) || step <= 0)
      return;
    const bool isReal = interval.first.type == Type::Real;
    if (!isReal && !interval.generator)
      std::erase_if(tests_, [&](const Expression* test) { return narrow(*test); });
    const Number begin = std::ceil((lowest_ - first) / step);
    const Number count = std::floor((highest_ - first) / step + (isReal ? 1e-9 : 0)) + 1 - begin;
    if (dividend_ && lowest_ >= 0 && std::sqrt(*dividend_) < std::min<Number>(count, mostTested)) {
      scanDivisors(static_cast<std::int64_t>(*dividend_), first, step);
      return;
    }
    if (count > mostTested)
      failAsTooLarge(mostTested, "to test");
    for (std::size_t at = 0; at < count; ++at) {
      values_.back() = first + (begin + at) * step;
      offer(interval.generator ? evaluate(*interval.generator, values_) : values_.back());
    }
  }

  void scanDivisors(std::int64_t dividend, Number first, Number step) {
    for (std::int64_t small = 1; small * small <= dividend; ++small)
      if (dividend % small == 0)
        for (const Number divisor : {small, dividend / small})
          if (divisor >= lowest_ && divisor <= highest_ && std::fmod(divisor - first, step) == 0)
            offer(divisor);
  }

  void offer(Number value) {
    if (std::isnan(value))
      return;
    // A real is tested as the commands will see it.
    if (parameter_.type == Type::Real)
      value = scope_.numberOf(scope_.valueOf(value, Type::Real), Type::Real);
    values_.back() = value;
    for (const Expression* test : tests_)
      if (!holds(*test, values_))
        return;
    if (kept_.size() == mostKept)
      failAsTooLarge(mostKept, "that are valid");
    kept_.push_back(value);
  }

  [[noreturn]] void failAsTooLarge(std::size_t limit, const std::string& which) const {
    failAt(parameter_.location, "the range of '" + parameter_.name + "' has more than " + std::to_string(limit) +
                                    " values " + which + "; shorten it, or give it a step or atf::pow_2");
  }

  const TuningParameter& parameter_;
  const Scope& scope_;
  std::size_t self_;
  std::vector<Number> values_, kept_;
  std::vector<const Expression*> tests_;
  Number lowest_ = 0, highest_ = 0;
  std::optional<Number> dividend_;
};

std::set<std::size_t> parametersUsedBy(const TuningParameter& parameter) {
  std::set<std::size_t> used;
  if (const auto* interval = std::get_if<Interval>(&parameter.range))
    for (const Expression& part :
         {interval->first, interval->last, interval->step, interval->generator.value_or(Expression{})})
      addParametersOf(part, used);
  else
    for (const Expression& member : std::get<std::vector<Expression>>(parameter.range))
      addParametersOf(member, used);
  if (parameter.constraint)
    addParametersOf(*parameter.constraint, used);
  return used;
}

class Ranges {
public:
  explicit Ranges(const Directives& directives) : scope_(directives.scope), parameters_(directives.parameters) {
    for (const TuningParameter& parameter : parameters_) {
      std::set<std::size_t> causes = parametersUsedBy(parameter);
      causes.erase(memos_.size());
      memos_.push_back({std::move(causes)});
    }
  }

  /// `values` gains those of the parameters that have been answered.
  std::optional<DeadEnd> walk(const Chooser& choose, std::vector<Number>& values) {
    values.clear();
    for (const TuningParameter& parameter : parameters_) {
      const std::shared_ptr<const Options> options = optionsAfter(values);
      if (options->empty()) {
        DeadEnd deadEnd;
        for (const std::size_t cause : memos_[values.size()].causes)
          deadEnd.causes.push_back(parameters_[cause].name);
        return deadEnd;
      }
      const Choice::Kind kind = parameter.type == Type::Text ? Choice::Kind::Set : Choice::Kind::Scale;
      values.push_back(
          scope_.numberOf(choose({.name = parameter.name, .kind = kind, .options = *options}), parameter.type));
    }
    return std::nullopt;
  }

private:
  struct Memo {
    std::set<std::size_t> causes;
    std::map<std::vector<Number>, std::shared_ptr<const Options>> options = {};
    std::size_t weight = 0;
  };

  std::shared_ptr<const Options> optionsAfter(const std::vector<Number>& values) {
    Memo& memo = memos_[values.size()];
    std::vector<Number> key;
    for (const std::size_t cause : memo.causes)
      key.push_back(values[cause]);
    if (const auto found = memo.options.find(key); found != memo.options.end())
      return found->second;
    auto options = std::make_shared<const Options>(Filter(parameters_[values.size()], scope_, values).run());
    const std::size_t weight = options->size() + key.size() + 4; // The entry itself is as large as four values.
    while (weight_ + weight > mostRemembered) {
      Memo& heaviest = *std::ranges::max_element(memos_, {}, &Memo::weight);
      heaviest.options.clear();
      weight_ -= std::exchange(heaviest.weight, 0);
    }
    memo.weight += weight;
    weight_ += weight;
    return memo.options[key] = options;
  }

  Scope scope_;
  std::vector<TuningParameter> parameters_;
  std::vector<Memo> memos_;
  std::size_t weight_ = 0;
};

} // namespace

DirectedSpace spaceOf(const Directives& directives) {
  const std::vector<TuningParameter>& parameters = directives.parameters;
  const auto ranges = std::make_shared<Ranges>(directives);
  Space space([ranges](const Chooser& choose) {
    std::vector<Number> values;
    return ranges->walk(choose, values);
  });

  const bool hasDefault =
      std::ranges::all_of(parameters, [](const auto& each) { return each.defaultValue.has_value(); });
  std::vector<Number> values;
  Configuration start;
  const auto takeDefault = [&](const Choice& choice) {
    const TuningParameter& parameter = parameters[values.size()];
    const Number number = parameter.defaultValue ? evaluate(*parameter.defaultValue, values) : NAN;
    const Value wanted = std::isnan(number) ? choice.options.front() : directives.scope.valueOf(number, parameter.type);
    if (hasDefault && (std::isnan(number) || !allows(choice, wanted)))
      failAt(parameter.location, "the default of '" + parameter.name +
                                     "' is outside its range or breaks its constraint" +
                                     (start.empty() ? "" : " after " + codegen::textOf(start)) + "; choose another");
    return start[parameter.name] = nearestTo(choice, wanted);
  };
  if (!ranges->walk(takeDefault, values))
    return {std::move(space), std::move(start), hasDefault};

  Random random(1);
  std::optional<Point> point = hasDefault ? std::nullopt : space.nearest(start);
  if (!point && !hasDefault)
    point = space.sample(random);
  if (!point)
    failAt(parameters[values.size()].location,
           "no value of '" + parameters[values.size()].name + "' is valid" +
               (start.empty() ? "" : " after " + codegen::textOf(start)) +
               (hasDefault || start.empty() ? "" : ", and no other point was found") +
               "; widen its range or loosen its constraint");
  return {std::move(space), std::move(point->configuration), false};
}

} // namespace mdh::tuner::atf

#include "codegen/print/atf_directives.h"

#include "codegen/schedule/questions.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

constexpr std::int64_t mostItems = 1024, mostRegisters = 64;
constexpr std::int64_t mostLocalBytes = 48 << 10; // What CUDA allows for arrays of a fixed size.

Numbers sizesOn(Layer layer) {
  if (layer == Layer::Registers)
    return {1, 2, 3, 4, 6, 8, 12, 16};
  return powersOfTwo(1, layer == Layer::Items ? mostItems : layer == Layer::Tiles ? 64 : 16);
}

/// None for a macro that must keep its value, such as the room for bins, whose number only the host knows.
Numbers valuesWorthTrying(const Var& macro, const Schedule& schedule) {
  const auto is = [&](const Expr& expr) { return expr && expr.as<Var>() && *expr.as<Var>() == macro; };
  for (const ScheduledLoop& loop : schedule.loops) {
    if (is(loop.size))
      return sizesOn(loop.layer);
    if (is(loop.run))
      return powersOfTwo(1, 8);
  }
  if (std::ranges::any_of(schedule.stagings, is, &Staging::padding))
    return {0, 1, 2, 4, 8};
  if (std::ranges::any_of(schedule.stagings, is, &Staging::copyRun))
    return powersOfTwo(1, 8);
  if (is(schedule.stages))
    return {2, 3, 4};
  if (is(schedule.readAhead) || (is(schedule.binning.capacity) && schedule.binning.method == Binning::Method::Queued))
    return powersOfTwo(64, 2048);
  if (is(schedule.addsByFma) || std::ranges::any_of(schedule.loops, is, &ScheduledLoop::walks) ||
      std::ranges::any_of(schedule.stagings, is, &Staging::enabled) ||
      std::ranges::any_of(schedule.privateCaches, is, &PrivateCache::enabled))
    return {0, 1};
  return {};
}

std::set<std::int64_t> defaultsOf(const Expr& expr, const Schedule& schedule) {
  std::set<std::int64_t> values;
  for (std::int64_t width : vectorWidths)
    values.insert(defaultValue(expr, schedule, width));
  return values;
}

std::string defaultTextOf(const Var& macro, const Schedule& schedule) {
  const std::int64_t widest = defaultValue(macro, schedule, vectorWidths.back());
  std::string text;
  for (std::int64_t width : vectorWidths)
    if (const std::int64_t value = defaultValue(macro, schedule, width); value != widest)
      text += "MDH_VECTOR_BYTES == " + std::to_string(width) + " ? " + std::to_string(value) + " : ";
  return text + std::to_string(widest);
}

void addConjuncts(const Expr& condition, std::vector<Expr>& conjuncts) {
  if (condition.is(ir::Op::And)) {
    for (const Expr& operand : condition.operands())
      addConjuncts(operand, conjuncts);
  } else if (std::ranges::find(conjuncts, condition) == conjuncts.end()) {
    conjuncts.push_back(condition);
  }
}

std::vector<Expr> conditionsOf(const Schedule& schedule, const Form& form, const Expr& localBytes) {
  std::vector<Expr> conditions;
  for (const Constraint& constraint : constraintsOf(schedule, form))
    addConjuncts(constraint.holds, conditions);
  const auto largestDefault = [&](const Expr& size) { return *defaultsOf(size, schedule).rbegin(); };
  const auto limit = [&](const Expr& size, std::int64_t most) {
    if (schedule.isFixedAtCompileTime(size))
      addConjuncts(lessEqual(size, number(std::max(most, largestDefault(size)))), conditions);
  };
  limit(schedule.itemsPerGroup(), mostItems);
  limit(schedule.totalOf(Layer::Registers), mostRegisters);
  limit(localBytes, mostLocalBytes);
  for (const Staging& staging : schedule.stagings)
    if (staging.pitch)
      limit(schedule.stepOf(staging.fastAxis), 0); // A longer row would run into the next.
  // Groups that do not walk cover the axis only with the tile for which the host has counted them.
  for (const ScheduledLoop& loop : schedule.loops)
    if (const Expr tile = schedule.tileOf(loop.axis); !isNumber(loop.walks, 1) && schedule.isFixedAtCompileTime(tile))
      conditions.push_back(either(isSet(loop.walks), equal(tile, number(largestDefault(tile)))));
  return conditions;
}

} // namespace

void printAtfConstants(Text& out) { out.verbatim("// #atf::var<int> MDH_VECTOR_BYTES = 32\n"); }

void printAtfParameters(const Schedule& schedule, const Form& form, const Expr& localBytes, int variant,
                        ExpressionPrinter& expressions, Text& out) {
  const std::vector<Expr> conditions = conditionsOf(schedule, form, localBytes);
  ir::VarSet later;
  for (const Parameter& parameter : schedule.parameters)
    later.insert(parameter.var);
  for (const Parameter& parameter : schedule.parameters) {
    if (parameter.binding != Binding::Macro)
      continue;
    const Var& macro = parameter.var;
    later.erase(macro);
    std::set<std::int64_t> values = defaultsOf(macro, schedule);
    for (const std::int64_t value : valuesWorthTrying(macro, schedule))
      values.insert(value);

    // A condition on this macro alone shortens its range, and needs no text.
    Expr constraint = ir::boolConstant(true);
    for (const Expr& condition : conditions) {
      if (!uses(condition, macro) || usesAny(condition, later))
        continue;
      const auto outcome = [&](std::int64_t value) {
        return asInteger(substitute(condition, {{macro, number(value)}}));
      };
      std::erase_if(values, [&](std::int64_t value) { return outcome(value) == 0; });
      if (!std::ranges::all_of(values, [&](std::int64_t value) { return outcome(value).has_value(); }))
        constraint = both(constraint, condition);
    }

    std::vector<std::string> range;
    for (std::int64_t value : values)
      range.push_back(std::to_string(value));
    const auto clause = [](const std::string& word, const std::string& text) {
      return ' ' + word + " \"" + text + '"';
    };
    out.verbatim("// #atf::tp" + clause("name", expressions.print(macro)) + clause("range", '{' + join(range) + '}') +
                 (isNumber(constraint, 1) ? "" : clause("constraint", expressions.print(constraint))) +
                 clause("default", defaultTextOf(macro, schedule)) +
                 clause("when", "MDH_VARIANT == " + std::to_string(variant)) + '\n');
  }
}

} // namespace mdh::codegen

#include "codegen/schedule/reduction.h"

#include "ir/walk.h"

#include <limits>

namespace mdh::codegen {
namespace {

using namespace ir;

Expr hasValue(const Values& values) { return notEqual(values.back(), zeroOf(values.back().type().scalar)); }

Block mergeTuples(const Reduction& reduction, const Values& sofar, const Values& next, const Reduction::Sink& sink) {
  Block applied, copied;
  Values combined = reduction.user->apply({sofar.begin(), sofar.end() - 1}, {next.begin(), next.end() - 1}, applied);
  append(applied, sink(reduction.lifted(std::move(combined))));
  Values chosen;
  for (std::size_t at = 0; at < sofar.size(); ++at)
    chosen.push_back(named(copied, reduction.components[at]->name, select(hasValue(next), next[at], sofar[at])));
  append(copied, sink(chosen));
  return branch(both(hasValue(sofar), hasValue(next)), std::move(applied), std::move(copied));
}

} // namespace

bool Reduction::isExact() const {
  return std::ranges::none_of(components, [](const Var& each) { return isFloat(each->type.scalar); });
}

Values Reduction::identity() const {
  Values values;
  for (const Var& component : components)
    values.push_back(zeroOf(component->type.scalar));
  if (user)
    return values;
  const Scalar scalar = components[0]->type.scalar;
  values[0] = replacesNan(op) ? realConstant(scalar, std::numeric_limits<double>::quiet_NaN()) : identityOf(op, scalar);
  if (values.size() > 1)
    values[1] = identityOf(Combine::Min, components[1]->type.scalar); // It loses every tie.
  return values;
}

Expr Reduction::isIdentity(const Values& values) const {
  if (replacesNan(op))
    return notEqual(values.front(), values.front());
  return negation(user ? hasValue(values) : differ(values.front(), identity().front()));
}

Values Reduction::lifted(Values values) const {
  if (user)
    values.push_back(boolConstant(true));
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = cast(components[at]->type.scalar, values[at]);
  return values;
}

Values Reduction::lowered(Values values, const std::vector<Scalar>& types) const {
  values.resize(components.size() - (user ? 1 : 0));
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = cast(types[at], values[at]);
  return values;
}

Block Reduction::merge(const Values& sofar, const Values& next, const Sink& sink) const {
  if (components.size() == 1 && !replacesNan(op))
    return sink({combine(op, sofar[0], next[0])});
  Block block;
  Values values;
  for (std::size_t at = 0; at < components.size(); ++at)
    values.push_back(named(block, components[at]->name + "_next", next[at]));
  if (user)
    return joined(block, mergeTuples(*this, sofar, values, sink));
  const bool isMinimum = op == Combine::Min || op == Combine::MinNumber;
  const Expr better = isMinimum ? less(values[0], sofar[0]) : less(sofar[0], values[0]);
  const Expr alsoWins =
      replacesNan(op) ? notEqual(sofar[0], sofar[0]) : both(equal(values[0], sofar[0]), less(values[1], sofar[1]));
  const Expr wins = named(block, "wins", either(better, alsoWins));
  for (std::size_t at = 0; at < components.size(); ++at)
    values[at] = select(wins, values[at], sofar[at]);
  return joined(block, sink(values));
}

Values Scatter::targetsAt(const Expr& bin) const {
  Values elements = targets;
  for (Expr& element : elements)
    element = substitute(element, {{bins.index, bin}});
  return elements;
}

Block Scatter::mergeIntoTargets(const Expr& bin, const Values& next) const {
  const Values elements = targetsAt(bin);
  Block block;
  Values before;
  std::vector<Scalar> types;
  for (const Expr& element : elements) {
    before.push_back(named(block, element.as<Load>()->buffer->name + "_before", element));
    types.push_back(element.type().scalar);
  }
  return joined(block, reduction.merge(reduction.lifted(before), next, [&](const Values& merged) {
    Block stores;
    const Values after = reduction.lowered(merged, types);
    for (std::size_t at = 0; at < after.size(); ++at)
      append(stores, branch(writesOnlyChanges ? differ(after[at], before[at]) : boolConstant(true),
                            {storeTo(elements[at], after[at])}));
    return stores;
  }));
}

Expr differ(const Expr& one, const Expr& other) {
  if (!isFloat(one.type().scalar))
    return notEqual(one, other);
  const Scalar bits = integerOfSize(sizeOf(one.type().scalar), true);
  return notEqual(bitcast(bits, one), bitcast(bits, other));
}

Block storeAll(const Values& elements, const Values& values) {
  Block block;
  for (std::size_t at = 0; at < elements.size(); ++at)
    block.push_back(storeTo(elements[at], values[at]));
  return block;
}

Values elementsOf(const std::vector<Buffer>& buffers, const Values& subscripts) {
  Values elements;
  for (const Buffer& buffer : buffers)
    elements.push_back(load(buffer, subscripts));
  return elements;
}

Block mergeInto(const Reduction& reduction, const Values& elements, const Values& next) {
  return reduction.merge(elements, next, [&](const Values& merged) { return storeAll(elements, merged); });
}

Block mergeBefore(const Reduction& reduction, const Values& earlier, const Values& elements) {
  return reduction.merge(earlier, elements, [&](const Values& merged) { return storeAll(elements, merged); });
}

Values termsOf(const Update& update) { return joined({update.term}, update.followers); }

Update updateOf(const Reduction& reduction, const Values& terms, const Expr& bin) {
  return {reduction.components.front(), terms.front(), {terms.begin() + 1, terms.end()}, bin};
}

} // namespace mdh::codegen

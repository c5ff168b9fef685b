#include "codegen/schedule/builder.h"

#include "codegen/schedule/profile.h"

#include <algorithm>

namespace mdh::codegen {

Expr byWidth(std::int64_t baseline, std::int64_t medium, std::int64_t wide) {
  auto unless = [](std::int64_t width, std::int64_t value, const Expr& otherwise) {
    return isNumber(otherwise, value)
               ? otherwise
               : select(equal(deviceFacts().vectorBytes, number(width)), number(value), otherwise);
  };
  return unless(vectorWidths[0], baseline, unless(vectorWidths[1], medium, number(wide)));
}

std::string parameterName(std::string_view prefix, std::string_view subject) {
  std::string name = std::string(prefix) + (subject.empty() ? "" : "_");
  for (char letter : subject)
    name += letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return name;
}

ScheduleBuilder::ScheduleBuilder(const Form& form, std::string name) : form_(form) {
  schedule.name = std::move(name);
  schedule.laneBytes = laneBytesOf(form);
}

std::size_t ScheduleBuilder::axis(std::vector<std::size_t> dimensions) {
  std::string name;
  for (std::size_t dimension : dimensions)
    name += (name.empty() ? "" : "_") + form_.dimensions[dimension].index->name;
  const bool reduced = form_.dimensions[dimensions.front()].reduced;
  schedule.axes.push_back({std::move(name), std::move(dimensions), reduced});
  return schedule.axes.size() - 1;
}

Expr ScheduleBuilder::parameter(Binding binding, std::string_view prefix, const std::string& subject, const Expr& value,
                                std::string meaning) {
  const std::string stem = parameterName(prefix, subject);
  std::string name = stem;
  auto isTaken = [&](const Parameter& other) { return other.var->name == name; };
  for (int copy = 2; std::ranges::any_of(schedule.parameters, isTaken); ++copy)
    name = stem + '_' + std::to_string(copy);
  schedule.parameters.push_back({indexVar(name), binding, value, std::move(meaning)});
  return schedule.parameters.back().var;
}

Expr ScheduleBuilder::add(std::size_t axis, Layer layer, Binding binding, std::string_view prefix, const Expr& value,
                          std::string_view meaning) {
  const std::string& name = schedule.axes[axis].name;
  Expr size = parameter(binding, prefix, name, value, std::string(meaning) + " along " + name);
  schedule.loops.push_back({axis, layer, size});
  return size;
}

Expr ScheduleBuilder::groups(std::size_t axis, const Expr& wanted) {
  const Expr grains = divideUp(extent(axis), schedule.grainOf(axis));
  return add(axis, Layer::Groups, Binding::Argument, "GROUPS", clamp(wanted, number(1), grains), "groups");
}

Expr ScheduleBuilder::groupForEachStep(std::size_t axis) {
  const std::string& name = schedule.axes[axis].name;
  Expr count = add(axis, Layer::Groups, Binding::Argument, "GROUPS", stepCount(axis), "groups");
  schedule.loops.back().walks = parameter(Binding::Macro, "WALK", name, number(0),
                                          "1: any number of groups along " + name + "; 0: one for each tile");
  return count;
}

Expr ScheduleBuilder::spreadGroups(const std::vector<std::size_t>& axes, const Expr& wanted) {
  Expr made = number(1);
  for (std::size_t each : axes)
    made = made * groups(each, divideUp(wanted, made));
  return made;
}

Expr ScheduleBuilder::spreadGroupsWithin(const std::vector<std::size_t>& axes, const Expr& most) {
  Expr made = number(1);
  for (std::size_t each : axes)
    made = made * groups(each, most / made);
  return made;
}

Expr ScheduleBuilder::tiles(std::size_t axis, const Expr& steps, Binding binding) {
  return add(axis, Layer::Tiles, binding, "LOCAL", steps, "private tiles in a local tile");
}

void ScheduleBuilder::steps(std::size_t axis, std::int64_t unroll) {
  if (unroll == 1)
    schedule.loops.push_back({axis, Layer::Steps, number(1)});
  else if (form_.hasOrderedReductions() && !isNumber(schedule.stepOf(axis), 1))
    add(axis, Layer::Steps, Binding::Macro, "RUN", number(unroll), "neighbouring positions of one item or lane");
  else
    add(axis, Layer::Steps, Binding::Macro, "UNROLL", number(unroll), "steps unrolled");
}

void ScheduleBuilder::warps(std::size_t axis, std::int64_t count) {
  add(axis, Layer::Warps, Binding::Macro, "WARPS", number(count), "blocks of items in a group");
}

void ScheduleBuilder::items(std::size_t axis, std::int64_t count) {
  add(axis, Layer::Items, Binding::Macro, "ITEMS", number(count), "items");
}

void ScheduleBuilder::registers(std::size_t axis, const Expr& count, std::int64_t run) {
  add(axis, Layer::Registers, Binding::Macro, "REG", count, "size of the private tile");
  const std::string& name = schedule.axes[axis].name;
  if (run > 1)
    schedule.loops.back().run =
        parameter(Binding::Macro, "RUN", name, number(run), "neighbouring positions of one item along " + name);
}

void ScheduleBuilder::shrinkingRegisters(std::size_t axis, const Expr& count) {
  registers(axis, count);
  schedule.loops.back().shrinks = canShrink(form_, cpuMachine);
  schedule.loops.back().isGrain = schedule.loops.back().shrinks && form_.foldsInPlace && form_.constraints.empty() &&
                                  operationsIn(form_.body.block) <= 2 && !extent(axis).as<ir::Constant>();
}

void ScheduleBuilder::spreadRegisters(std::size_t axis, std::int64_t count) {
  add(axis, Layer::Registers, Binding::Macro, "STREAMS", number(count),
      "parts of a group's share that are read at once");
  schedule.loops.back().isSpread = true;
}

void ScheduleBuilder::lanes(std::size_t axis) {
  const Expr count = deviceFacts().vectorBytes / number(schedule.laneBytes);
  schedule.loops.push_back(
      {axis, Layer::Lanes,
       parameter(Binding::Macro, "LANES", "", count, "vector lanes along " + schedule.axes[axis].name)});
}

void ScheduleBuilder::stage(std::size_t operand, std::size_t fastAxis, std::int64_t padding, std::int64_t copyRun,
                            bool enabled) {
  const std::string& name = form_.body.operands[operand].var->name;
  Staging staging{operand, schedule.sequentialLoops().size(), fastAxis};
  staging.enabled =
      parameter(Binding::Macro, "CACHE_LOCAL", name, number(enabled), "1: copy " + name + " to local memory");
  if (padding > 0)
    staging.padding = parameter(Binding::Macro, "PAD", name, number(padding), "elements after each row of that copy");
  if (copyRun > 1)
    staging.copyRun = parameter(Binding::Macro, "COPY", name, number(copyRun), "elements that an item copies at once");
  schedule.stagings.push_back(staging);
}

void ScheduleBuilder::cacheInRegisters(std::size_t operand, bool enabled) {
  const std::string& name = form_.body.operands[operand].var->name;
  schedule.privateCaches.push_back({operand, parameter(Binding::Macro, "CACHE_PRIVATE", name, number(enabled),
                                                       "1: load " + name + " for the whole private tile first")});
}

void ScheduleBuilder::cacheAllInRegisters() {
  for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand)
    cacheInRegisters(operand);
}

void ScheduleBuilder::bin(Binning::Home home, Binning::Method method, std::int64_t capacity) {
  schedule.binning = {home, method};
  if (home == Binning::Home::Local)
    schedule.binning.capacity =
        parameter(Binding::Macro, "BINS", "", number(capacity), "bins in local memory; at least as many as there are");
  else if (method == Binning::Method::Queued)
    schedule.binning.capacity = parameter(Binding::Macro, "QUEUE", "", number(capacity), "updates in a batch");
}

void ScheduleBuilder::binRanges(const Expr& wanted) {
  schedule.binning.ranges =
      parameter(Binding::Argument, "RANGES", "", maxOf(wanted, number(1)), "ranges of bins, each with its own groups");
}

void ScheduleBuilder::prefetch(Binding binding, const Expr& distance, std::string_view unit) {
  schedule.readAhead = parameter(binding, "AHEAD", "", distance, std::string(unit) + " prefetched");
}

void ScheduleBuilder::bypassCaches(const Expr& enabled) {
  schedule.streams = parameter(Binding::Argument, "BYPASS", "", enabled, "1: store past the caches");
}

void ScheduleBuilder::prefetchLanes(const Expr& distance) {
  schedule.lanesAhead =
      parameter(Binding::Argument, "LANES_AHEAD", "", distance, "positions prefetched along the lanes");
}

void ScheduleBuilder::addByFma(const Expr& enabled) {
  schedule.addsByFma = parameter(Binding::Macro, "ADD_BY_FMA", "", enabled, "1: add on the multipliers");
  schedule.unit = parameter(Binding::Argument, "ONE", "", number(1), "a one that the compiler cannot see");
}

Schedule ScheduleBuilder::finish() {
  sortBy(schedule.loops,
         [](const ScheduledLoop& loop) { return loop.layer == Layer::Steps ? Layer::Tiles : loop.layer; });
  sortBy(schedule.parameters, &Parameter::binding);
  return std::move(schedule);
}

} // namespace mdh::codegen

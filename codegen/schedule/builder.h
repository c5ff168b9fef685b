// Writes a schedule, and gives each choice in it a named parameter.
#pragma once

#include "codegen/schedule/schedule.h"

namespace mdh::codegen {

/// A value for each of `vectorWidths`.
Expr byWidth(std::int64_t baseline, std::int64_t medium, std::int64_t wide);

std::string parameterName(std::string_view prefix, std::string_view subject); ///< "REG_I"

/// Loops keep the order of the calls within their layer. Set an axis's step before its groups, which depend on it.
class ScheduleBuilder {
public:
  ScheduleBuilder(const Form& form, std::string name);

  std::size_t axis(std::vector<std::size_t> dimensions);
  Expr extent(std::size_t axis) const { return extentOf(schedule.axes[axis], form_); }
  Expr stepCount(std::size_t axis) const { return divideUp(extent(axis), schedule.stepOf(axis)); }

  /// At most one for each grain of the axis. Returns the parameter.
  Expr groups(std::size_t axis, const Expr& wanted);
  Expr groupForEachStep(std::size_t axis);
  /// Deals about `wanted` groups out to the axes, filling the first before the next. Returns how many there are.
  Expr spreadGroups(const std::vector<std::size_t>& axes, const Expr& wanted);
  /// Likewise, but never more than `most`, which is at least one.
  Expr spreadGroupsWithin(const std::vector<std::size_t>& axes, const Expr& most);
  Expr tiles(std::size_t axis, const Expr& steps, Binding binding);
  void steps(std::size_t axis, std::int64_t unroll = 1);
  void warps(std::size_t axis, std::int64_t count);
  void items(std::size_t axis, std::int64_t count);
  void registers(std::size_t axis, const Expr& count, std::int64_t run = 1);
  void shrinkingRegisters(std::size_t axis, const Expr& count); ///< See `ScheduledLoop::shrinks`.
  void spreadRegisters(std::size_t axis, std::int64_t count);
  void lanes(std::size_t axis);

  /// The copy stands inside the sequential loops that there are so far.
  void stage(std::size_t operand, std::size_t fastAxis, std::int64_t padding = 0, std::int64_t copyRun = 1,
             bool enabled = true);
  void cacheInRegisters(std::size_t operand, bool enabled = true);
  void cacheAllInRegisters();
  void bin(Binning::Home home, Binning::Method method, std::int64_t capacity = 1);
  void binRanges(const Expr& wanted);
  void prefetch(Binding binding, const Expr& distance, std::string_view unit = "positions"); ///< Sets `readAhead`.
  void bypassCaches(const Expr& enabled);
  void prefetchLanes(const Expr& distance);
  void addByFma(const Expr& enabled);

  Expr parameter(Binding binding, std::string_view prefix, const std::string& subject, const Expr& value,
                 std::string meaning);
  Schedule finish();

  Schedule schedule;

private:
  Expr add(std::size_t axis, Layer layer, Binding binding, std::string_view prefix, const Expr& value,
           std::string_view meaning);

  const Form& form_;
};

} // namespace mdh::codegen

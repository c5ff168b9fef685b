// What the kernel of a schedule keeps in memory, which its launch must provide. lower.cpp builds the kernel.
#include "codegen/lower/kernel.h"

#include <algorithm>

namespace mdh::codegen {

std::size_t accumulatorDepth(const Schedule& schedule) {
  const std::vector<ScheduledLoop> loops = schedule.sequentialLoops();
  std::size_t depth = loops.size();
  while (depth > 0 && schedule.axes[loops[depth - 1].axis].reduced)
    --depth;
  return depth;
}

Expr bytesOf(const Buffer& buffer) { return productOf(buffer->shape) * number(sizeOf(buffer->element.scalar)); }

Expr partsOf(const Schedule& schedule) {
  Expr parts = number(1);
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.layer == Layer::Groups && schedule.axes[loop.axis].reduced)
      parts = parts * loop.size;
  return parts;
}

Expr copiesPerPart(const Schedule& schedule) {
  Expr copies = number(1);
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.layer == Layer::Registers && schedule.axes[loop.axis].reduced)
      copies = copies * loop.size;
  return schedule.binning.method == Binning::Method::Plain ? copies : number(1);
}

Expr keptPartsOf(const Form& form, const Schedule& schedule) {
  if (form.scatters.empty())
    return partsOf(schedule);
  return schedule.binning.home == Binning::Home::Scratch ? partsOf(schedule) * copiesPerPart(schedule) : number(0);
}

bool combinesInMemory(const Schedule& schedule, std::size_t axis) {
  const std::vector<ScheduledLoop> loops = schedule.sequentialLoops();
  return schedule.axes[axis].reduced &&
         std::ranges::count(std::span(loops).first(accumulatorDepth(schedule)), axis, &ScheduledLoop::axis) > 0;
}

// Only kernels that have the code for it anyway.
bool servesPieces(const Form& form, const Schedule& schedule) {
  if (!form.scatters.empty())
    return schedule.binning.home == Binning::Home::Scratch && !form.scansBins();
  bool keepsTiles = false;
  for (std::size_t axis = 0; axis < schedule.axes.size(); ++axis)
    keepsTiles = keepsTiles || (combinesInMemory(schedule, axis) && !form.foldsInPlace && form.scanLevels() == 0);
  return form.role && (keepsTiles || !isNumber(partsOf(schedule), 1));
}

Expr leavesUnfinished(const Form& form, const Schedule& schedule) {
  return less(number(1), servesPieces(form, schedule) ? partsOf(schedule) + form.role : partsOf(schedule));
}

Expr usesPartials(const Form& form, const Schedule& schedule) {
  if (!form.scatters.empty())
    return ir::boolConstant(schedule.binning.home == Binning::Home::Scratch);
  Expr used = leavesUnfinished(form, schedule);
  for (std::size_t axis = 0; axis < schedule.axes.size(); ++axis)
    if (combinesInMemory(schedule, axis) && !form.foldsInPlace)
      used = either(used, less(schedule.tileOf(axis), extentOf(schedule.axes[axis], form)));
  return used;
}

} // namespace mdh::codegen

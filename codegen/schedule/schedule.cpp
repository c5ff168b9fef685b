#include "codegen/schedule/schedule.h"

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/scatters.h"
#include "ir/support.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {

const ScheduledLoop* Schedule::find(std::size_t axis, Layer layer) const {
  auto found = std::ranges::find_if(loops, [&](const auto& loop) { return loop.axis == axis && loop.layer == layer; });
  return found == loops.end() ? nullptr : &*found;
}

Expr Schedule::sizeOf(std::size_t axis, Layer layer) const {
  const ScheduledLoop* loop = find(axis, layer);
  return loop ? loop->size : number(1);
}

Expr Schedule::stepOf(std::size_t axis) const {
  return sizeOf(axis, Layer::Warps) * sizeOf(axis, Layer::Items) * sizeOf(axis, Layer::Registers) *
         sizeOf(axis, Layer::Lanes) * sizeOf(axis, Layer::Matrix);
}

Expr Schedule::tileOf(std::size_t axis) const { return sizeOf(axis, Layer::Tiles) * stepOf(axis); }

Expr Schedule::grainOf(std::size_t axis) const {
  if (const ScheduledLoop* registers = find(axis, Layer::Registers);
      registers && (registers->isSpread || registers->isGrain))
    return sizeOf(axis, Layer::Lanes);
  return isFixedAtCompileTime(tileOf(axis)) ? tileOf(axis) : stepOf(axis);
}

Expr Schedule::totalOf(Layer layer) const {
  Expr total = number(1);
  for (const ScheduledLoop& loop : loops)
    if (loop.layer == layer)
      total = total * loop.size;
  return total;
}

std::vector<ScheduledLoop> Schedule::sequentialLoops() const {
  std::vector<ScheduledLoop> found;
  std::ranges::copy_if(loops, std::back_inserter(found), &ScheduledLoop::isSequential);
  return found;
}

std::optional<std::size_t> Schedule::laneAxis() const {
  auto found = std::ranges::find(loops, Layer::Lanes, &ScheduledLoop::layer);
  return found == loops.end() ? std::nullopt : std::optional(found->axis);
}

bool Schedule::multipliesMatrices() const {
  return std::ranges::count(loops, Layer::Matrix, &ScheduledLoop::layer) > 0;
}

bool Schedule::isFixedAtCompileTime(const Expr& expr) const {
  return !anyNode(expr, [&](const Expr& node) {
    if (!node.as<Var>())
      return false;
    auto parameter = std::ranges::find(parameters, *node.as<Var>(), &Parameter::var);
    return parameter == parameters.end() || parameter->binding != Binding::Macro;
  });
}

Expr extentOf(const Axis& axis, const Form& form) { return axis.extent ? axis.extent : form.pointsOf(axis.dimensions); }

std::vector<std::size_t> axesUsedBy(const Expr& expr, const Schedule& schedule, const Form& form) {
  std::vector<std::size_t> used;
  for (std::size_t axis = 0; axis < schedule.axes.size(); ++axis)
    if (std::ranges::any_of(schedule.axes[axis].dimensions,
                            [&](std::size_t dimension) { return uses(expr, form.dimensions[dimension].index); }))
      used.push_back(axis);
  return used;
}

std::size_t sourceAxisOf(const Operand& operand, const Schedule& schedule, const Form& form) {
  const Access access = accessOf(loadsIn(operand.value).front(), form.dimensions);
  const std::vector<std::size_t> used = axesUsedBy(operand.value, schedule, form);
  auto contiguous = std::ranges::find_if(
      used, [&](std::size_t axis) { return access.isUnit(schedule.axes[axis].dimensions.back()); });
  return contiguous == used.end() ? used.back() : *contiguous;
}

std::vector<std::size_t> axesSideBySide(const Schedule& schedule, const Form& form) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < schedule.axes.size(); ++axis) {
    const auto& [name, dimensions, reduced, extent] = schedule.axes[axis];
    const bool mayCollide = !form.scatters.empty() && schedule.binning.method == Binning::Method::Plain &&
                            (dimensions.size() > 1 || conflictFreeDimensionOf(form) != dimensions.front());
    const bool isOuter = reduced && form.isOrdered() && dimensions.back() != form.dimensionsWhere(true).back();
    if (schedule.binning.method != Binning::Method::Queued && !(reduced && mayCollide) && !isOuter)
      axes.push_back(axis);
  }
  return axes;
}

bool canFoldRows(const Form& form) {
  // A row that runs twice may see its own result in place, which must not become a subscript or a divisor.
  bool isHarmless = !ir::anyStmt(form.body.block, [](const ir::Stmt& stmt) { return !blocksOf(stmt).empty(); });
  const Block body = form.body.inlined();
  const ir::VarSet locals = declaredIn(body);
  forEachNode(body, [&](const Expr& node) {
    const bool divides = (node.is(ir::Op::Div) || node.is(ir::Op::Rem)) && isInteger(node.type().scalar);
    const bool gathers =
        node.as<ir::Load>() && (usesAny(node, locals) || std::ranges::any_of(node.operands(), ir::readsMemory));
    isHarmless = isHarmless && !divides && !gathers && !(node.is(ir::Op::Select) && readsMemory(node));
  });
  return isHarmless && form.mayRepeatPoints() && !form.isOrdered() && form.constraints.empty() &&
         form.dimensionsWhere(true).size() == 1 &&
         std::ranges::all_of(form.reductions, [](const Reduction& each) { return each.components.size() == 1; });
}

bool canShrink(const Form& form, const Machine& machine) {
  // The copies of a tile come from the preprocessor, and would repeat a label, such as a vectorised loop has.
  return machine.hasLanes && form.mayRepeatPoints() && !form.reductions.empty() &&
         !ir::anyStmt(form.allCode(), [](const ir::Stmt& stmt) {
           return stmt.as<ir::Scope>() || stmt.as<ir::Loop>() || stmt.as<ir::For>();
         });
}

std::vector<Binning::Method> binMethodsFor(const Form& form, const Machine& machine) {
  using enum Binning::Method;
  std::vector methods{Plain};
  if (!form.scansBins() && (!machine.hasItems || hasFlatUpdates(form)))
    methods.push_back(machine.hasItems ? Listed : Queued);
  if (machine.hasItems && takesAtomics(form))
    methods.push_back(Atomic);
  return methods;
}

std::int64_t defaultValue(const Expr& expr, const Schedule& schedule, std::int64_t vectorBytes) {
  ir::Substitution values{{deviceFacts().vectorBytes, number(vectorBytes)}};
  for (const Parameter& parameter : schedule.parameters)
    if (parameter.binding == Binding::Macro)
      values[parameter.var] = substitute(parameter.value, values);
  const std::optional<std::int64_t> value = asInteger(substitute(expr, values));
  MDH_CHECK(value, "not fixed at compile time: ", expr);
  return value.value_or(0);
}

} // namespace mdh::codegen

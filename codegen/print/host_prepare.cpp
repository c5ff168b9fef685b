#include "codegen/print/adjacent_rows.h"
#include "codegen/print/host.h"
#include "codegen/print/host_passes.h"
#include "codegen/schedule/profile.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// Addresses are compared as integers, since either pointer may be null.
std::string coincidence(const OverlapCheck& check, HostFunction& function) {
  const auto& [first, second, mayCoincide] = check;
  const int size = sizeOf(first->element.scalar);
  if (size != sizeOf(second->element.scalar) || first->rank() != second->rank())
    return "0";
  auto start = [&](const Buffer& buffer) {
    const std::string address = "(ulong)" + function.addressOf(buffer);
    return buffer->offset ? address + " + (" + function.print(buffer->offset * number(size)) + ')' : address;
  };
  Expr sameStrides = boolConstant(true);
  for (std::size_t at = 0; at < first->rank(); ++at)
    sameStrides = both(sameStrides, equal(first->strides[at], second->strides[at]));
  return start(first) + " == " + start(second) + " && (" + function.print(sameStrides) + ')';
}

} // namespace

void printFootprint(const Footprint& footprint, std::size_t position, HostFunction& function) {
  const std::string target = "footprints[" + std::to_string(position) + "].";
  const Expr size = number(sizeOf(footprint.buffer->element.scalar));
  Expr active = footprint.when ? footprint.when : boolConstant(true);
  for (const Footprint::Step& step : footprint.steps)
    active = both(active, less(number(0), step.count));
  Text& out = function.body;
  out.line(target + "active = " + function.print(active) + ';');
  out.open("if (" + target + "active)");
  out.line(target + "first = " + function.print((footprint.first ? footprint.first : number(0)) * size) + ';');
  out.line(target + "step_count = " + std::to_string(footprint.steps.size()) + ';');
  for (std::size_t at = 0; at < footprint.steps.size(); ++at)
    out.line(target + "steps[" + std::to_string(at) + "] = (mdh_step){" + function.print(footprint.steps[at].count) +
             ", " + function.print(footprint.steps[at].stride * size) + "};");
  out.close();
}

Expr workOf(const Hom& hom, const std::vector<Dimension>& dimensions) {
  Expr work = realConstant(Scalar::F64, static_cast<double>(operationsIn(hom.body) + 1));
  for (const Dimension& dimension : dimensions)
    work = work * cast(Scalar::F64, dimension.extent);
  return hom.when ? select(hom.when, work, zeroOf(Scalar::F64)) : work;
}

std::optional<Slots> printPrepare(const Program& program, Text& out) {
  const Nest& nest = program.nest;
  HostFunction function(program, nest.parameters);
  int passes = 0;
  function.printLoopsWith([&](const For& loop) {
    const bool isShared =
        printSharedPass(loop, program, program.symbol + "_pass_" + std::to_string(passes + 1), function, out);
    passes += isShared ? 1 : 0;
    return isShared;
  });
  function.print(joinAdjacentRows(nest.setup));
  for (const Var& variable : program.derived)
    function.body.line(function.slotOf(variable) + " = " + function.print(variable) + ';');
  for (const Form& form : program.forms)
    for (const auto& [variable, whole] : form.wholeValues())
      function.body.line(function.slotOf(variable) + " = " + function.print(whole) + ';');
  for (std::size_t at = 0; at < nest.footprints.size(); ++at)
    printFootprint(nest.footprints[at], at, function);
  const bool readsData = passes > 0 || !function.usedAddresses().empty();
  for (std::size_t at = 0; at < nest.overlapChecks.size(); ++at)
    if (program.waivers[at])
      function.body.line(function.slotOf(program.waivers[at]) + " = " + coincidence(nest.overlapChecks[at], function) +
                         ';');
  function.body.line("*work = 0;");
  for (const Hom& hom : nest.homs)
    function.body.line("*work += " + function.print(workOf(hom, hom.dimensions)) + ';');
  function.body.line("return 0;");
  function.finish("static const char* " + program.symbol +
                      "_prepare(MDH_UNUSED mdh_value* values, MDH_UNUSED mdh_footprint* footprints, double* work)",
                  out);
  return readsData ? std::nullopt : std::optional(function.usedValues());
}

} // namespace mdh::codegen

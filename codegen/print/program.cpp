#include "codegen/print/program.h"

#include "codegen/tuning/tunable.h"

#include <algorithm>

namespace mdh::codegen {

Program::Program(const ir::Nest& source, std::string name, Scheduling wishes)
    : nest(source), symbol(std::move(name)), scheduling(std::move(wishes)), forms(formsOf(nest)),
      cpu(planFor(nest, forms, cpuMachine, scheduling)), gpu(planFor(nest, forms, gpuMachine, scheduling)),
      cuda(planFor(nest, forms, cudaMachine, scheduling)), buffers(source.buffers), derived(derivedValuesOf(nest)),
      uniforms(source.parameters), argumentCount(argumentCountOf(nest)) {
  auto place = [&](const auto& entity) { slots_.try_emplace(entity.get(), slots_.size()); };
  std::ranges::for_each(nest.parameters, place);
  for (const Buffer& buffer : nest.buffers)
    if (buffer->memory == ir::Memory::Argument)
      place(buffer);
  uniforms.insert(uniforms.end(), derived.begin(), derived.end());
  for (const Form& form : forms) {
    uniforms.push_back(form.parts);
    for (const auto& [variable, whole] : form.wholeValues())
      pieceValues.push_back(variable);
    buffers = joined(buffers, form.scratch());
    for (const auto& [carried, parts] : form.handovers())
      buffers.push_back(carried);
  }
  uniforms = joined(uniforms, pieceValues);
  for (const ir::OverlapCheck& check : nest.overlapChecks)
    waivers.push_back(check.mayCoincide ? ir::makeVar("coincide", ir::Scalar::Bool) : nullptr);
  std::ranges::for_each(uniforms, place);
  std::ranges::for_each(buffers, place);
  for (const Var& waiver : waivers)
    if (waiver)
      place(waiver);
  valueCount = slots_.size();

  // Only one variant of a stage runs, on one machine, so their arguments share values.
  for (std::size_t at = 0; at < stageCount(); ++at) {
    const std::size_t first = valueCount;
    for (const Plan* plan : plans())
      if (!plan->homs.empty())
        placeScheduleArguments(*plan->stages()[at], first);
  }
}

void Program::placeScheduleArguments(const Stage& stage, std::size_t first) {
  for (const Variant& variant : stage.variants) {
    std::size_t next = first;
    for (const Parameter& parameter : variant.schedule.parameters)
      if (parameter.binding == Binding::Argument)
        slots_[parameter.var.get()] = next++;
    valueCount = std::max(valueCount, next);
  }
}

std::size_t Program::stageCount() const {
  return std::max({cpu.stages().size(), gpu.stages().size(), cuda.stages().size()});
}

std::size_t Program::positionOf(const Buffer& buffer) const {
  return static_cast<std::size_t>(std::ranges::find(buffers, buffer) - buffers.begin());
}

std::size_t argumentCountOf(const ir::Nest& nest) {
  return nest.parameters.size() + std::ranges::count_if(nest.buffers, [](const Buffer& buffer) {
           return buffer->memory == ir::Memory::Argument;
         });
}

std::vector<Var> derivedValuesOf(const ir::Nest& nest) {
  std::vector<Var> derived;
  for (const ir::Stmt& stmt : nest.setup) {
    if (const auto* let = stmt.as<ir::Let>())
      derived.push_back(let->var);
    if (const auto* declare = stmt.as<ir::Declare>())
      derived.push_back(declare->var);
  }
  return derived;
}

std::string_view memberFor(ir::Scalar scalar) {
  return scalar == ir::Scalar::Bool ? "u8" : scalar == ir::Scalar::Index ? "i64" : nameOf(scalar);
}

} // namespace mdh::codegen

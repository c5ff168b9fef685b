#include "codegen/print/program.h"

#include <algorithm>

namespace mdh::codegen {

Program::Program(const ir::Nest& source, std::string name, std::uint64_t seed)
    : nest(source), symbol(std::move(name)), buffers(source.buffers), uniforms(source.parameters) {
  for (const ir::Hom& hom : nest.homs)
    forms.push_back(formOf(hom));
  cpu = planFor(nest, forms, cpuMachine, seed);
  gpu = planFor(nest, forms, gpuMachine, seed);
  cuda = planFor(nest, forms, cudaMachine, seed);

  auto place = [&](const auto& entity) { slots_.try_emplace(entity.get(), slots_.size()); };
  std::ranges::for_each(nest.parameters, place);
  for (const Buffer& buffer : nest.buffers)
    if (buffer->memory == ir::Memory::Argument)
      place(buffer);
  argumentCount = slots_.size();

  for (const ir::Stmt& stmt : nest.setup) {
    if (const auto* let = stmt.as<ir::Let>())
      derived.push_back(let->var);
    if (const auto* declare = stmt.as<ir::Declare>())
      derived.push_back(declare->var);
  }
  uniforms.insert(uniforms.end(), derived.begin(), derived.end());
  for (const Form& form : forms) {
    uniforms.push_back(form.parts);
    buffers = joined(buffers, form.scratch());
  }
  for (const ir::OverlapCheck& check : nest.overlapChecks)
    waivers.push_back(check.mayCoincide ? ir::makeVar("coincide", ir::Scalar::Bool) : nullptr);
  std::ranges::for_each(uniforms, place);
  std::ranges::for_each(buffers, place);
  for (const Var& waiver : waivers)
    if (waiver)
      place(waiver);
  valueCount = slots_.size();

  // Only one variant of a stage runs, on one machine, so their arguments share values.
  for (std::size_t at = 0; at < cpu.stages().size(); ++at) {
    const std::size_t first = valueCount;
    for (const Plan* plan : plans())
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

std::size_t Program::positionOf(const Buffer& buffer) const {
  return static_cast<std::size_t>(std::ranges::find(buffers, buffer) - buffers.begin());
}

std::string_view memberFor(ir::Scalar scalar) {
  return scalar == ir::Scalar::Bool ? "u8" : scalar == ir::Scalar::Index ? "i64" : nameOf(scalar);
}

} // namespace mdh::codegen

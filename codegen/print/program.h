// A nest with its plans, and the positions that the ABI gives to its values and buffers.
#pragma once

#include "codegen/codegen.h"
#include "codegen/lower/plan.h"
#include "codegen/tuning/scheduling.h"

#include <unordered_map>

namespace mdh::codegen {

struct Program {
  Program(const ir::Nest& source, std::string name, Scheduling wishes);

  std::size_t slotOf(const Var& variable) const { return slots_.at(variable.get()); }
  std::size_t slotOf(const Buffer& buffer) const { return slots_.at(buffer.get()); }
  std::array<const Plan*, 3> plans() const { return {&cpu, &gpu, &cuda}; }
  std::size_t stageCount() const;
  std::size_t positionOf(const Buffer& buffer) const;

  const ir::Nest& nest;
  std::string symbol; ///< Starts the name of everything that is generated for the nest.
  Scheduling scheduling;
  std::vector<Form> forms;
  Plan cpu, gpu, cuda;
  std::vector<Buffer> buffers;  ///< The nest's, then the partials.
  std::vector<Var> derived;     ///< What `setup` declares at its top level.
  std::vector<Var> pieceValues; ///< What tells a piece from the whole.
  std::vector<Var> uniforms;    ///< Parameters, derived values, the parts of each reduction, and the pieces' values.
  std::vector<Var> waivers;     ///< One for each overlap check.
  std::size_t argumentCount = 0, valueCount = 0;

private:
  void placeScheduleArguments(const Stage& stage, std::size_t first);

  std::unordered_map<const void*, std::size_t> slots_;
};

/// A call's values start with the parameters and the addresses, and go on with the derived values.
std::size_t argumentCountOf(const ir::Nest& nest);
std::vector<Var> derivedValuesOf(const ir::Nest& nest);

/// The member of `mdh_value` that holds this type.
std::string_view memberFor(ir::Scalar scalar);

} // namespace mdh::codegen

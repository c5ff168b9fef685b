// Where the schedules of a nest come from: the defaults, tunings in front of them, or a test's dice.
#pragma once

#include "codegen/lower/plan.h"

namespace mdh::codegen {

struct Scheduling {
  std::vector<const Tuning*> tunings = {}; ///< Those that name a model come first, and so win a tie.
  Var selected = indexVar("tuning");       ///< The number, from 1, of the tuning that applies to a call.
  bool isTrial = false;   ///< There is one tuning. It always applies, and nothing is planned for other devices.
  std::uint64_t seed = 0; ///< See `Options::randomSchedules`.
  bool drawsConfigurations = false; ///< Likewise.
};

Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine,
             const Scheduling& scheduling);

} // namespace mdh::codegen

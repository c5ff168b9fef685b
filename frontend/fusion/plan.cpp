#include "frontend/fusion/plan.h"

namespace mdh::fusion {

std::vector<ir::Fusion> planFusions(std::span<const ir::Nest> /*nests*/, std::span<const Sequence> /*sequences*/) {
  return {};
}

std::string describe(const ir::Fusion& fusion, std::span<const ir::Nest> /*nests*/) { return fusion.nest.name; }

} // namespace mdh::fusion

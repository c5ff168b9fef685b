#include "codegen/print/host_fusion.h"

namespace mdh::codegen {

std::string printFusion(const ir::Fusion& /*fusion*/, const std::string& fused,
                        std::span<const std::string> /*descriptors*/, Text& /*out*/) {
  return fused + "_fusion";
}

} // namespace mdh::codegen

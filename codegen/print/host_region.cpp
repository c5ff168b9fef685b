#include "codegen/print/host_region.h"

namespace mdh::codegen {

std::string printRegionNest(const Program& program, const std::vector<std::string>& fusions, KernelFile& /*cpu*/,
                            Text& out) {
  std::string symbol = program.symbol + "_in_region";
  std::vector<std::string> addresses;
  addresses.reserve(fusions.size());
  for (const std::string& fusion : fusions)
    addresses.push_back('&' + fusion);
  if (!fusions.empty())
    out.line("static const mdh_fusion* const " + symbol + "_fusions[] = {" + join(addresses) + "};");
  out.open("MDH_HIDDEN const mdh_region_nest " + symbol + " =");
  out.line(".size = sizeof(mdh_region_nest),");
  out.line(".nest = &" + program.symbol + ',');
  if (!fusions.empty()) {
    out.line(".fusion_count = " + std::to_string(fusions.size()) + ',');
    out.line(".fusions = " + symbol + "_fusions,");
  }
  out.close("};");
  return symbol;
}

} // namespace mdh::codegen

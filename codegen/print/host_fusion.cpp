#include "codegen/print/host_fusion.h"

namespace mdh::codegen {
namespace {

std::string textOf(const ir::Fusion::Place& place) {
  return '{' + std::to_string(place.member) + ", " + std::to_string(place.position) + '}';
}

} // namespace

std::string printFusion(const ir::Fusion& fusion, const std::string& fused, std::span<const std::string> descriptors,
                        Text& out) {
  std::string symbol = fused + "_fusion";
  std::vector<std::string> fields{".size = sizeof(mdh_fusion)", ".fused = &" + fused,
                                  ".suits_cpu = " + std::to_string(int{fusion.suitsCpu}),
                                  ".suits_gpu = " + std::to_string(int{fusion.suitsGpu}),
                                  ".outgrows_first = " + std::to_string(int{fusion.outgrowsFirst})};
  const auto addArray = [&](const std::string& type, const std::string& item, const auto& entries, const auto& spell) {
    if (entries.empty())
      return;
    std::vector<std::string> elements;
    for (const auto& entry : entries)
      elements.push_back(spell(entry));
    out.line("static const " + type + ' ' + symbol + '_' + item + "s[] = {" + join(elements) + "};");
    fields.push_back('.' + item + "_count = " + std::to_string(elements.size()));
    fields.push_back('.' + item + "s = " + symbol + '_' + item + 's');
  };
  addArray("mdh_nest* const", "member", fusion.members, [&](std::size_t nest) { return '&' + descriptors[nest]; });
  addArray("mdh_place", "argument", fusion.arguments, textOf);
  addArray("mdh_tie", "tie", fusion.ties,
           [](const ir::Fusion::Tie& tie) { return '{' + textOf(tie.first) + ", " + textOf(tie.second) + '}'; });
  addArray("mdh_omission", "omission", fusion.omissions, [](const ir::Fusion::Omission& omission) {
    return '{' + textOf(omission.footprint) + ", " + std::to_string(omission.array) + '}';
  });
  out.open("static const mdh_fusion " + symbol + " =");
  for (const std::string& field : fields)
    out.line(field + ',');
  out.close("};");
  return symbol;
}

} // namespace mdh::codegen

#include "frontend/plugin/region/render.h"

namespace mdh::frontend {

std::vector<SourceLine> render(const Code& code, const Rendering& rendering) {
  std::vector<SourceLine> lines;
  for (const CodeLine& line : code) {
    std::string& text = lines.emplace_back(SourceLine{line.file, line.number, ""}).text;
    for (const Piece& piece : line.pieces) {
      text += text.empty() ? "" : " ";
      if (const auto* call = std::get_if<NestCall>(&piece))
        text += rendering.call(*call);
      else if (const auto* linkage = std::get_if<CopyLinkage>(&piece))
        text += rendering.linkage(*linkage);
      else
        text += std::get<std::string>(piece);
    }
  }
  return lines;
}

} // namespace mdh::frontend

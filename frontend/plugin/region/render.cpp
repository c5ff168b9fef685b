#include "frontend/plugin/region/render.h"

#include <algorithm>

namespace mdh::frontend {

std::vector<SourceLine> render(const Code& code, const std::function<std::string(const NestCall&)>& textOf) {
  constexpr unsigned mostIndent = 40;
  std::vector<SourceLine> lines;
  for (const CodeLine& line : code) {
    std::string& text =
        lines.emplace_back(SourceLine{line.file, line.number, std::string(std::min(line.column - 1, mostIndent), ' ')})
            .text;
    for (const Piece& piece : line.pieces) {
      const auto* call = std::get_if<NestCall>(&piece);
      appendSpaced(text, call != nullptr ? textOf(*call) : std::get<std::string>(piece));
    }
  }
  return lines;
}

} // namespace mdh::frontend

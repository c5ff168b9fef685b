// The C that regions add to a file. It outlives the nested parse, and lacks only what depends on the file's symbols.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mdh::frontend {

struct NestCall {
  std::size_t nest = 0;
  bool isInRegion = false;
};

using Piece = std::variant<std::string, NestCall>;
using Pieces = std::vector<Piece>;

/// What one line of the user's has become.
struct CodeLine {
  std::string file;
  unsigned number = 0, column = 1;
  Pieces pieces = {};
};
using Code = std::vector<CodeLine>;

/// Puts a blank between the two unless they are known to be adjacent, or a bracket, comma or semicolon parts them.
inline void appendSpaced(std::string& text, std::string_view more, bool isAdjacent = false) {
  const bool isParted = text.empty() || more.empty() || text.ends_with('(') || text.ends_with('[') ||
                        text.ends_with(' ') || std::string_view(")],; ").find(more.front()) != std::string_view::npos;
  text.append(isAdjacent || isParted ? "" : " ").append(more);
}

/// Starts the name of a function's copy.
constexpr std::string_view copyPrefix = "__mdh_copy_of_";

} // namespace mdh::frontend

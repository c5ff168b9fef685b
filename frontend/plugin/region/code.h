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

/// The attributes that keep the copy of this function to its own file.
struct CopyLinkage {
  std::string function;
};

using Piece = std::variant<std::string, NestCall, CopyLinkage>;
using Pieces = std::vector<Piece>;

/// What one line of the user's has become.
struct CodeLine {
  std::string file;
  unsigned number = 0;
  Pieces pieces = {};
};
using Code = std::vector<CodeLine>;

/// Starts the name of a function's copy.
constexpr std::string_view copyPrefix = "__mdh_copy_of_";

} // namespace mdh::frontend

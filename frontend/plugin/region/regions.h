// What the regions of a file become. The user's text stays as it is, and draws the warnings that it would anyway. In
// front of each region goes a copy with hooks, which runs instead; the functions that it calls get such copies too.
#pragma once

#include "frontend/diagnostics.h"
#include "frontend/plugin/region/code.h"
#include "ir/fusion.h"

#include <set>

namespace clang {
class FileEntry;
} // namespace clang

namespace mdh::frontend {

/// At a place that both parses of a file can name.
struct Remark {
  Diagnostic diagnostic; ///< Without its location.
  const clang::FileEntry* file = nullptr;
  unsigned offset = 0;
};

struct Regions {
  std::vector<Code> copies = {}; ///< One for each region; empty if it reaches no nest.
  Code functions = {};           ///< For the end of the file.
  std::set<std::size_t> nests = {};
  std::vector<ir::Fusion> fusions = {};
  std::vector<Remark> remarks = {};
  std::vector<clang::SourceRange> ranges = {}; ///< All text that was copied.
};

} // namespace mdh::frontend

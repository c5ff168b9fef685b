// Makes the copies of a file's regions, and of the functions that they call.
#pragma once

#include "frontend/plugin/region/host_walk.h"
#include "frontend/plugin/region/regions.h"
#include "frontend/plugin/region/tokens.h"

#include <span>

namespace mdh::frontend {

struct PlacedRegion {
  clang::SourceLocation directive;
  const clang::FunctionDecl* function = nullptr;
  const clang::Stmt* body = nullptr;
};

struct RegionSources {
  std::span<const PlacedRegion> regions;
  const Tokens& tokens;
  const NestsByLoop& nests;
  FactsByFunction& facts;
  bool isForBundle = false; ///< Another compiler will then read the copies, and no plugin mends them.
};

/// The result means nothing if `diagnostics` has gained an error.
Regions copyRegions(const RegionSources& sources, Diagnostics& diagnostics);

} // namespace mdh::frontend

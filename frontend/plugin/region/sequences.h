// Guesses which nests a region calls one after the other, and on which arrays. A wrong guess costs only compile time.
#pragma once

#include "frontend/fusion/plan.h"
#include "frontend/plugin/region/host_walk.h"

namespace mdh::frontend {

struct RegionOutline {
  const NestsByLoop& nests;
  const std::set<const clang::FunctionDecl*>& callees; ///< Those that may start nests in the region.
  const std::set<const clang::Stmt*>& finishing;       ///< No nest waits beyond these.
};

std::vector<fusion::Sequence> sequencesIn(const clang::Stmt& region, const RegionOutline& outline);

} // namespace mdh::frontend

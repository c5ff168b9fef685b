#include "frontend/plugin/remark.h"

#include "codegen/codegen.h"
#include "codegen/print/text.h"
#include "ir/views.h"
#include "ir/walk.h"

#include <algorithm>
#include <vector>

namespace mdh::frontend {
namespace {

std::string describeHoms(const ir::Nest& nest) {
  std::vector<std::string> homs;
  homs.reserve(nest.homs.size());
  for (const ir::Hom& hom : nest.homs)
    homs.push_back(ir::summaryOf(hom) + ", " + std::string(nameOf(ir::categoryOf(hom))));
  return homs.empty() ? "no work" : codegen::join(homs, ", then ");
}

std::string describeGuards(const ir::Nest& nest) {
  std::vector<std::string> reasons;
  const auto add = [&](const std::string& reason) {
    if (std::ranges::find(reasons, reason) == reasons.end())
      reasons.push_back(reason);
  };
  ir::forEachStmt(nest.setup, [&](const ir::Stmt& statement) {
    if (const auto* guard = statement.as<ir::Require>())
      add(guard->reason);
  });
  for (const ir::OverlapCheck& check : nest.overlapChecks)
    add("'" + check.first->name + "' " + (check.mayCoincide ? "partly " : "") + "overlaps '" + check.second->name +
        "'");
  return reasons.empty() ? "none" : "falls back if " + codegen::join(reasons, ", or if ");
}

} // namespace

std::string remarkOn(const ir::Nest& nest, std::span<const codegen::Tuning> tunings) {
  return "nest '" + nest.name + "': " + describeHoms(nest) + "; guards: " + describeGuards(nest) +
         "; schedule: " + codegen::summarizeSchedules(nest, tunings);
}

} // namespace mdh::frontend

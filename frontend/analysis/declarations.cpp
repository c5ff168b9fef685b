#include "frontend/analysis/queries.h"
#include "frontend/analysis/simplify.h"

namespace mdh::analysis {
namespace {

/// Drops a declaration whose value an assignment in the same block replaces unread, and declares there instead.
Block joinDeclarations(const Block& block, const VarSet& keepAssigned) {
  Block result;
  std::vector<bool> isDropped;
  std::unordered_map<Var, std::size_t> untouched;
  for (const Stmt& original : block) {
    Stmt stmt =
        mapParts(original, std::identity(), [&](const Block& inner) { return joinDeclarations(inner, keepAssigned); });
    const Block alone{stmt};
    for (const Var& variable : readIn(alone))
      untouched.erase(variable);
    if (const auto* assign = original.as<Assign>(); assign != nullptr && untouched.contains(assign->var)) {
      isDropped[untouched.at(assign->var)] = true;
      stmt = Declare{assign->var, assign->value};
    }
    for (const Var& variable : assignedIn(alone))
      untouched.erase(variable);
    if (const auto* declare = stmt.as<Declare>(); declare != nullptr && !keepAssigned.contains(declare->var))
      untouched[declare->var] = result.size();
    result.push_back(std::move(stmt));
    isDropped.push_back(false);
  }
  Block kept;
  for (std::size_t position = 0; position < result.size(); ++position)
    if (!isDropped[position])
      kept.push_back(std::move(result[position]));
  return kept;
}

} // namespace

Block tidyDeclarations(const Block& block, const VarSet& keepAssigned) {
  const Block joined = joinDeclarations(block, keepAssigned);
  const VarSet assigned = assignedIn(joined);
  return replaceStmts(joined, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* declare = stmt.as<Declare>();
    if (declare == nullptr || assigned.contains(declare->var) || keepAssigned.contains(declare->var))
      return std::nullopt;
    return Block{Let{declare->var, declare->value}};
  });
}

} // namespace mdh::analysis

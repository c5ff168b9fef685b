#include "frontend/analysis/running_values.h"

#include "frontend/analysis/queries.h"
#include "frontend/analysis/updates.h"

namespace mdh::analysis {
namespace {

constexpr int maxExposedNodes = 256;

class Exposer {
public:
  explicit Exposer(const Program& program) : program_(program) {}

  /// `open` holds the variables whose definitions read a scan's target, and would give the same value here.
  Block run(const Block& block, Substitution open) const {
    Block result;
    for (const Stmt& stmt : block) {
      if (isLoop(stmt))
        close(open, stmt);
      const bool isMarked = stmt.as<Scope>() != nullptr && program_.markedUpdates.contains(stmt.as<Scope>()->label);
      result.push_back(isMarked ? stmt : mapParts(exposed(stmt, open), std::identity(), [&](const Block& inner) {
        return run(inner, open);
      }));
      close(open, stmt);
      if (const auto* let = stmt.as<Let>()) {
        const Expr value = substitute(let->value, open);
        if (fitsIn(value, maxExposedNodes) && anyNode(value, [&](const Expr& node) { return isScanned(node); }))
          open[let->var] = value;
      }
    }
    return result;
  }

private:
  bool isScanned(const Expr& node) const { return isScanTarget(program_, node); }

  Stmt exposed(const Stmt& stmt, const Substitution& open) const {
    const auto assignment = assignmentOf(stmt);
    if (!assignment || !isScanned(assignment->first) || isUpdate(program_, stmt))
      return stmt;
    const Expr value = substitute(assignment->second, open);
    const auto* store = stmt.as<Store>();
    Stmt update =
        store != nullptr ? Stmt(Store{store->buffer, store->subscripts, value}) : Assign{stmt.as<Assign>()->var, value};
    return isUpdate(program_, update) ? update : stmt;
  }

  void close(Substitution& open, const Stmt& stmt) const {
    if (open.empty())
      return;
    const VarSet assigned = assignedIn({stmt});
    const BufferSet stored = storedIn({stmt});
    std::erase_if(open, [&](const auto& entry) {
      return usesAny(entry.second, assigned) ||
             anyLoad(entry.second, [&](const Buffer& site) { return mayAliasAny(program_, site, stored); });
    });
  }

  const Program& program_;
};

/// Whether each win would overwrite what the statement did in the last one.
bool mayFollow(const Program& program, const Stmt& stmt, const Expr& leader) {
  const auto assignment = assignmentOf(stmt);
  if (!assignment)
    return stmt.as<Let>() != nullptr;
  const Expr& target = assignment->first;
  const VarSet varying = declaredIn(program.body);
  const auto movesAlone = [&](const Var& used) { return varying.contains(used) && !uses(leader, used); };
  return !isUpdate(program, stmt) && (target.as<Var>() != nullptr || !anyVariable(target, movesAlone));
}

bool mayOvertake(const Program& program, const Block& update, const Expr& target, const Block& earlier) {
  const VarSet assigned = assignedIn(earlier), own = declaredIn(earlier);
  const BufferSet stored = storedIn(earlier), updated = storedIn(update);
  const auto isTarget = [&](const Expr& node) {
    return node == target || (node.as<Load>() != nullptr && mayAliasAny(program, node.as<Load>()->buffer, updated));
  };
  const auto isChanged = [&](const Expr& node) {
    if (const Var* variable = node.as<Var>())
      return assigned.contains(*variable) || own.contains(*variable);
    return node.as<Load>() != nullptr && mayAliasAny(program, node.as<Load>()->buffer, stored);
  };
  // A store might also reach the update's operands through another pointer.
  return !mayExit(earlier) && !anyNode(earlier, isTarget) && !anyNode(update, isChanged) && !hasStores(earlier);
}

std::optional<Block> separated(const Program& program, const If& branch) {
  Substitution lets;
  for (auto leader = branch.then.begin(); leader != branch.then.end(); ++leader) {
    if (const auto* let = leader->as<Let>())
      lets.emplace(let->var, substitute(let->value, lets));
    const auto assignment = assignmentOf(*leader);
    if (!assignment || !isScanTarget(program, assignment->first))
      continue;
    const Block update{If{branch.condition, substitute({*leader}, lets)}};
    if (!isUpdate(program, update[0]))
      continue;
    Block rest(branch.then.begin(), leader);
    if (!mayOvertake(program, update, assignment->first, rest))
      return std::nullopt;
    rest.insert(rest.end(), leader + 1, branch.then.end());
    const auto follows = [&](const Stmt& stmt) { return mayFollow(program, stmt, assignment->first); };
    if (branch.otherwise.empty() && std::ranges::all_of(rest, follows))
      return std::nullopt;
    const Var wins = makeVar("wins", Scalar::Bool);
    return Block{Let{wins, branch.condition}, update[0], If{wins, std::move(rest), branch.otherwise}};
  }
  return std::nullopt;
}

} // namespace

Block withRecordsSeparated(const Program& program) {
  return replaceStmts(program.body, [&](const Stmt& stmt) {
    return stmt.as<If>() != nullptr ? separated(program, *stmt.as<If>()) : std::nullopt;
  });
}

Block withScanUpdatesExposed(const Program& program) { return Exposer(program).run(program.body, {}); }

} // namespace mdh::analysis

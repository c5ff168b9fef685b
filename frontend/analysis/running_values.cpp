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
      if (stmt.as<For>() != nullptr || stmt.as<Loop>() != nullptr)
        close(open, stmt);
      const bool isMarked = stmt.as<Scope>() != nullptr && program_.markedUpdates.contains(stmt.as<Scope>()->label);
      result.push_back(isMarked ? stmt : mapParts(exposed(stmt, open), std::identity(), [&](const Block& inner) {
        return run(inner, open);
      }));
      close(open, stmt);
      if (const auto* let = stmt.as<Let>()) {
        const Expr value = substitute(let->value, open);
        if (fitsIn(value, maxExposedNodes) && ir::anyNode(value, [&](const Expr& node) { return isScanned(node); }))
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

} // namespace

Block withScanUpdatesExposed(const Program& program) { return Exposer(program).run(program.body, {}); }

} // namespace mdh::analysis

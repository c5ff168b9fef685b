#include "frontend/analysis/queries.h"
#include "frontend/analysis/simplify.h"

namespace mdh::analysis {
namespace {

/// Liveness without regard to position: a variable that some live statement reads keeps all its assignments.
class Liveness {
public:
  explicit Liveness(VarSet results) : variables_(std::move(results)) {}

  Block keepLive(const Block& block) {
    for (std::size_t known = 0; known != 1 + live_.size();) {
      known = 1 + live_.size();
      mark(block);
    }
    return sweep(block);
  }

private:
  bool hasLiveEffect(const Stmt& stmt) const {
    if (const auto* let = stmt.as<Let>())
      return variables_.contains(let->var);
    if (const auto* declare = stmt.as<Declare>())
      return variables_.contains(declare->var);
    if (const auto* assign = stmt.as<Assign>())
      return variables_.contains(assign->var);
    if (const auto* allocate = stmt.as<Allocate>())
      return buffers_.contains(allocate->buffer);
    if (const auto* store = stmt.as<Store>())
      return store->buffer->memory != Memory::Private || buffers_.contains(store->buffer);
    if (const auto* exit = stmt.as<Exit>())
      return labels_.contains(exit->label);
    return stmt.as<Update>() != nullptr || stmt.as<Require>() != nullptr || stmt.as<Effect>() != nullptr;
  }

  void keep(const Stmt& stmt) {
    if (!live_.insert(&stmt).second)
      return;
    if (const auto* scope = stmt.as<Scope>())
      labels_.insert(scope->label);
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (const Var* variable = node.as<Var>())
          variables_.insert(*variable);
        else if (const auto* access = node.as<Load>())
          buffers_.insert(access->buffer);
      });
  }

  bool mark(const Block& block) {
    bool anyIsLive = false;
    for (std::size_t position = block.size(); position-- > 0;) {
      const Stmt& stmt = block[position];
      bool isLive = hasLiveEffect(stmt);
      for (const Block* inner : blocksOf(stmt))
        isLive = mark(*inner) || isLive;
      if (isLive)
        keep(stmt);
      anyIsLive = anyIsLive || isLive;
    }
    return anyIsLive;
  }

  Block sweep(const Block& block) const {
    return replaceStmts(block, [&](const Stmt& stmt) -> std::optional<Block> {
      return live_.contains(&stmt) ? std::nullopt : std::optional(Block());
    });
  }

  VarSet variables_;
  BufferSet buffers_;
  std::unordered_set<Label> labels_;
  std::unordered_set<const Stmt*> live_;
};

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

Block withoutDeadCode(const Block& block, const VarSet& results) { return Liveness(results).keepLive(block); }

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

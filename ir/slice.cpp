#include "ir/slice.h"

#include <algorithm>

namespace mdh::ir {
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
      return isSharedStore(stmt) || buffers_.contains(store->buffer);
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
  std::unordered_set<Buffer> buffers_;
  std::unordered_set<Label> labels_;
  std::unordered_set<const Stmt*> live_;
};

} // namespace

Block withoutDeadCode(const Block& block, const VarSet& results) { return Liveness(results).keepLive(block); }

Block updatesOf(const Block& body, const VarSet& results) {
  return withoutDeadCode(replaceStmts(body, [&](const Stmt& stmt) {
    const bool isDropped =
        (stmt.as<Update>() != nullptr && !results.contains(stmt.as<Update>()->result)) || isSharedStore(stmt);
    return isDropped ? std::optional(Block()) : std::nullopt;
  }));
}

std::optional<std::vector<int>> scanLevelsOf(const Hom& hom) {
  const std::size_t count = hom.results.size();
  std::vector<VarSet> reads(count);
  for (std::size_t at = 0; at < count; ++at)
    if (hom.results[at].isScan)
      reads[at] = readIn(updatesOf(hom.body, {hom.results[at].var}));
  std::vector<int> levels(count);
  for (std::size_t round = 0; round <= count; ++round) {
    const std::vector<int> before = levels;
    for (std::size_t at = 0; at < count; ++at)
      for (std::size_t other = 0; other < count && hom.results[at].isScan; ++other) {
        const auto isRead = [&](const Var& component) { return reads[at].contains(component); };
        const bool depends = std::ranges::any_of(hom.results[other].components(), isRead);
        levels[at] = std::max(levels[at], depends ? before[other] + 1 : 1);
      }
    if (levels == before)
      return levels;
  }
  return std::nullopt;
}

} // namespace mdh::ir

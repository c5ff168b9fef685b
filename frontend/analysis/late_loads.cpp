#include "frontend/analysis/late_loads.h"

#include <numeric>

namespace mdh::analysis {
namespace {

Polynomial positionOf(const Expr& element) {
  return Polynomial(flatIndex(element.as<Load>()->buffer, element.operands()));
}

std::vector<Expr> elementsStoredIn(const Block& block) {
  std::vector<Expr> elements;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>(); isSharedStore(stmt))
      elements.push_back(load(store->buffer, store->subscripts));
  });
  return elements;
}

class Aliases {
public:
  Aliases(const Block& block, const ArgumentBuffers& buffers) : buffers_(buffers), changing_(declaredIn(block)) {
    for (const Stmt& stmt : block)
      if (const auto* let = stmt.as<Let>())
        changing_.erase(let->var);
  }

  /// Elements of different types are different memory, or the nest has been refused.
  bool mayMeet(const Expr& one, const Expr& other) const {
    const Buffer &first = one.as<Load>()->buffer, &second = other.as<Load>()->buffer;
    const Root* root = buffers_.rootOf(first);
    if (first != second)
      return root != nullptr && root == buffers_.rootOf(second) && one.type() == other.type();
    const Polynomial distance = positionOf(one) - positionOf(other);
    if (!usesAny(one, changing_) && !usesAny(other, changing_) && distance.asConstant().value_or(0) != 0)
      return false;
    return !areDifferentMembers(positionOf(one), positionOf(other));
  }

private:
  /// As `p[i].x` and `p[j].y`: all but the constants are multiples of something that the constants' distance is not.
  static bool areDifferentMembers(const Polynomial& one, const Polynomial& other) {
    std::int64_t common = 0, distance = 0;
    for (const auto& [position, sign] : {std::pair(&one, 1), std::pair(&other, -1)})
      for (const Polynomial::Term& term : position->terms()) {
        distance += term.atoms.empty() ? sign * term.coefficient : 0;
        common = term.atoms.empty() ? common : std::gcd(common, term.coefficient);
      }
    return common > 1 && distance % common != 0;
  }

  const ArgumentBuffers& buffers_;
  VarSet changing_;
};

class Forwarder {
public:
  Forwarder(const Block& block, const ArgumentBuffers& buffers, BufferSet& displaced)
      : aliases_(block, buffers), displaced_(displaced) {}

  struct Known {
    Expr element, value;
    bool isCrossed = false; ///< A store to another array came after it.
  };

  Block run(const Block& block, std::vector<Known> known) {
    Block result;
    for (const Stmt& stmt : block) {
      if (isLoop(stmt))
        forget(known, stmt);
      Stmt next = mapParts(
          stmt, [&](const Expr& expr) { return forward(expr, known); },
          [&](const Block& inner) { return run(inner, known); });
      forget(known, next);
      auto* store = std::get_if<Store>(&next.kind);
      if (isSharedStore(next) && std::ranges::none_of(store->subscripts, readsMemory)) {
        const Var value = makeVar(store->buffer->name + "_new", store->value.type());
        result.emplace_back(Let{value, std::exchange(store->value, value)});
        known.push_back({load(store->buffer, store->subscripts), value});
      }
      result.push_back(std::move(next));
    }
    return result;
  }

private:
  Expr forward(const Expr& expr, const std::vector<Known>& known) {
    return rewrite(expr, [&](const Expr& node) {
      const auto found = std::ranges::find(known, node, &Known::element);
      if (found != known.end() && found->isCrossed)
        displaced_.insert(node.as<Load>()->buffer);
      return found == known.end() ? Expr() : found->value;
    });
  }

  void forget(std::vector<Known>& known, const Stmt& stmt) const {
    const VarSet assigned = assignedIn({stmt});
    const std::vector<Expr> stored = elementsStoredIn({stmt});
    std::erase_if(known, [&](const Known& one) {
      return usesAny(one.element, assigned) ||
             std::ranges::any_of(stored, [&](const Expr& element) { return aliases_.mayMeet(element, one.element); });
    });
    for (Known& one : known)
      one.isCrossed = one.isCrossed || !stored.empty();
  }

  Aliases aliases_;
  BufferSet& displaced_;
};

void findLateLoads(const Block& block, const Aliases& aliases, std::vector<Expr> stored, LateLoads& late) {
  for (const Stmt& stmt : block) {
    const std::vector<Expr> own = elementsStoredIn({stmt});
    if (isLoop(stmt))
      stored.insert(stored.end(), own.begin(), own.end());
    for (const Expr& expr : stored.empty() ? std::vector<Expr>() : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (node.as<Load>() == nullptr || node.as<Load>()->buffer->memory == Memory::Private)
          return;
        late.afterAnyStore.insert(node);
        if (std::ranges::any_of(stored, [&](const Expr& element) { return aliases.mayMeet(element, node); }))
          late.overwritten.insert(node);
      });
    for (const Block* inner : blocksOf(stmt))
      findLateLoads(*inner, aliases, stored, late);
    stored.insert(stored.end(), own.begin(), own.end());
  }
}

} // namespace

Block withStoresForwarded(const Block& block, const ArgumentBuffers& buffers, BufferSet& displaced) {
  return lateLoadsIn(block, buffers).overwritten.empty() ? block : Forwarder(block, buffers, displaced).run(block, {});
}

LateLoads lateLoadsIn(const Block& block, const ArgumentBuffers& buffers) {
  LateLoads late;
  findLateLoads(block, Aliases(block, buffers), {}, late);
  return late;
}

} // namespace mdh::analysis

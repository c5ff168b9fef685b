#include "codegen/schedule/parallel_loops.h"

#include "codegen/lower/variance.h"
#include "codegen/lower/vectorize.h"
#include "codegen/schedule/accesses.h"
#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t fewestTrips = 8;

/// The elements that a block touches, outside the arrays that it allocates itself.
struct Elements {
  explicit Elements(const Block& block) {
    std::unordered_set<Buffer> own;
    const auto add = [&](std::vector<Expr>& list, const Expr& element) {
      if (!own.contains(element.as<Load>()->buffer) && !contains(list, element))
        list.push_back(element);
    };
    forEachStmt(block, [&](const Stmt& stmt) {
      if (const auto* array = stmt.as<Allocate>())
        own.insert(array->buffer);
      for (const Expr& expr : expressionsOf(stmt))
        for (const Expr& element : loadsIn(expr))
          add(all, element);
      if (const auto* store = stmt.as<Store>())
        for (std::vector<Expr>* list : {&all, &stored})
          add(*list, load(store->buffer, store->subscripts));
    });
  }

  std::vector<Expr> all, stored;
};

/// Whether one iteration's `other` may be another one's `stored`.
bool mayCollide(const Expr& stored, const Expr& other, const Form& form) {
  return form.aliases.mayCoincide(stored.as<Load>()->buffer, other.as<Load>()->buffer) &&
         stored.operands() != other.operands();
}

} // namespace

std::optional<ParallelLoop> parallelLoopOf(const For& loop, const Form& form) {
  if (!isNumber(loop.step, 1) || asInteger(loop.end - loop.begin).value_or(fewestTrips) < fewestTrips)
    return std::nullopt;
  const std::optional<LoopTotals> totals = totalsOf(loop.body);
  if (!totals || !canVectorize(totals->body, {loop.var}))
    return std::nullopt;
  ParallelLoop parallel{*totals};

  const Variance variance(parallel.body, {loop.var}, {});
  const Elements elements(parallel.body);
  const VarSet own = declaredIn(parallel.body);
  std::size_t scattered = 0, indirect = 0;
  for (const Expr& element : elements.all) {
    const Polynomial address(flatIndex(element.as<Load>()->buffer, element.operands()));
    const Expr rest = (address - Polynomial(loop.var)).toExpr();
    if (!variance.varies(rest)) {
      parallel.contiguous.push_back(element);
    } else if (variance.varies(address.toExpr())) {
      ++scattered;
      indirect += readsMemory(rest) || usesAny(rest, own);
    }
  }
  for (const Expr& stored : elements.stored)
    if (!contains(parallel.contiguous, stored) || usesAny(stored, own) ||
        std::ranges::any_of(stored.operands(), readsMemory) ||
        std::ranges::any_of(elements.all, [&](const Expr& other) { return mayCollide(stored, other, form); }))
      return std::nullopt;
  // A loop further inside may do without gathers.
  const bool isInnermost = !anyStmt(loop.body, [](const Stmt& stmt) { return stmt.as<For>() != nullptr; });
  const std::size_t mostScattered = isInnermost ? parallel.contiguous.size() / 3 : 0;
  // A sum waits for each term, so it gains even if it gathers, as that of a sparse row does.
  parallel.gathers = isInnermost && !parallel.totals.empty() && indirect > mostScattered;
  scattered -= parallel.gathers ? indirect : 0;
  return parallel.contiguous.empty() || scattered > mostScattered ? std::nullopt : std::optional(parallel);
}

std::vector<const For*> parallelLoopsIn(const Block& block, const Form& form) {
  std::vector<const For*> loops;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<For>(); loop && parallelLoopOf(*loop, form)) {
      loops.push_back(loop);
      continue;
    }
    for (const Block* inner : blocksOf(stmt))
      loops = joined(loops, parallelLoopsIn(*inner, form));
  }
  return loops;
}

} // namespace mdh::codegen

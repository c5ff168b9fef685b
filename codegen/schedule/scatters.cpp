#include "codegen/schedule/scatters.h"

#include "codegen/lower/variance.h"
#include "codegen/schedule/profile.h"
#include "ir/polynomial.h"

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t mostScratchBytes = 15 << 20;
constexpr int mostFlatUpdates = 8;

bool updates(const Block& block) {
  return anyStmt(block, [](const Stmt& stmt) { return stmt.as<Update>() != nullptr; });
}

bool updatesInLoop(const Block& block) {
  return anyStmt(block, [](const Stmt& stmt) { return (stmt.as<For>() || stmt.as<Loop>()) && updates({stmt}); });
}

} // namespace

std::vector<Update> updatesIn(const Block& block, const Scatter& scatter) {
  std::vector<Update> found;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* update = stmt.as<Update>(); update && update->result == scatter.reduction.components.front())
      found.push_back(*update);
  });
  return found;
}

bool hasFlatUpdates(const Form& form) {
  int count = 0;
  forEachStmt(form.body.block, [&](const Stmt& stmt) { count += stmt.as<Update>() ? 1 : 0; });
  return count <= mostFlatUpdates && !updatesInLoop(form.body.block);
}

bool takesAtomics(const Form& form) {
  return std::ranges::all_of(form.scatters, [](const Scatter& scatter) {
    const Scalar scalar = scatter.targets.front().type().scalar;
    return !scatter.isOrdered() && scatter.reduction.op != Combine::Mul && isInteger(scalar) && sizeOf(scalar) == 4;
  });
}

std::optional<std::size_t> conflictFreeDimensionOf(const Form& form) {
  const std::vector<std::size_t> reduced = form.dimensionsWhere(true);
  if (reduced.empty() || form.scansBins() || updatesInLoop(form.body.block))
    return std::nullopt;
  const Var& index = form.dimensions[reduced.back()].index;
  const Block body = form.body.inlined();
  const Variance variance(body, {index}, {});
  const bool isFree = std::ranges::all_of(form.scatters, [&](const Scatter& scatter) {
    const std::vector<Update> all = updatesIn(body, scatter);
    return all.size() == 1 && !variance.varies((Polynomial(all[0].bin) - Polynomial(index)).toExpr());
  });
  return isFree && variance.staysTogether() ? std::optional(reduced.back()) : std::nullopt;
}

Expr binCountOf(const Form& form) {
  Expr count = number(0);
  for (const Scatter& scatter : form.scatters)
    count = count + scatter.bins.extent;
  return count;
}

Expr affordableCopiesOf(const Form& form) {
  Expr bytes = number(0);
  for (const Buffer& copies : form.scratch())
    bytes = bytes + copies->shape.back() * number(sizeOf(copies->element.scalar));
  const Expr terms = form.points() * number(updatesInLoop(form.body.block) ? 1 + operationsIn(form.body.block) / 4 : 1);
  return minOf(number(mostScratchBytes) / bytes, terms / (number(2) * binCountOf(form) + number(1)));
}

} // namespace mdh::codegen

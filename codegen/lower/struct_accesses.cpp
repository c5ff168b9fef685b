#include "codegen/lower/struct_accesses.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t largestStruct = 8; ///< Beyond it, whole vectors take more loads than single lanes do.

void addCertainLoads(const Expr& expr, std::unordered_set<Expr>& seen, std::vector<Expr>& loads) {
  if (!seen.insert(expr).second)
    return;
  if (expr.as<Load>())
    loads.push_back(expr);
  for (std::size_t at = 0; at < (expr.is(Op::Select) ? 1 : expr.operands().size()); ++at)
    addCertainLoads(expr.operand(at), seen, loads);
}

Expr targetOf(const Store& store) { return load(store.buffer, store.subscripts); }

std::optional<std::int64_t> distanceInBuffer(const Expr& from, const Expr& to) {
  return from.as<Load>()->buffer == to.as<Load>()->buffer ? distanceBetween(from, to) : std::nullopt;
}

/// Whether the statement may see or move a store that is put off until after it.
bool disturbs(const Stmt& stmt, const Expr& waiting, const Aliases& aliases) {
  bool reads = false;
  forEachNode({stmt}, [&](const Expr& node) { reads |= node.as<Load>() && aliases.mayBeSame(waiting, node); });
  return reads || mayExit(stmt) || anyStmt({stmt}, [&](const Stmt& inner) {
           return (inner.as<Assign>() && uses(waiting, inner.as<Assign>()->var)) ||
                  (inner.as<Store>() && aliases.mayBeSame(waiting, targetOf(*inner.as<Store>())));
         });
}

std::optional<StructStore> structStoreFrom(Block::const_iterator first, Block::const_iterator end, std::int64_t size,
                                           const Aliases& aliases) {
  const Expr origin = targetOf(*first->as<Store>());
  const auto placeOf = [&](const Store* store) { return distanceInBuffer(origin, targetOf(*store)).value_or(size); };
  StructStore found;
  for (auto stmt = first; stmt != end && std::ssize(found.members) < size; ++stmt) {
    if (std::ranges::any_of(found.members,
                            [&](const Store* each) { return disturbs(*stmt, targetOf(*each), aliases); }))
      return std::nullopt;
    if (const auto* store = stmt->as<Store>(); store && std::abs(placeOf(store)) < size)
      found.members.push_back(found.last = store);
  }
  sortBy(found.members, placeOf);
  const bool isWhole =
      std::ssize(found.members) == size && placeOf(found.members.back()) - placeOf(found.members.front()) == size - 1;
  return isWhole ? std::optional(found) : std::nullopt;
}

} // namespace

bool hasUnitStride(const Buffer& buffer) {
  return buffer->memory == Memory::Argument && !buffer->strides.empty() && isNumber(buffer->strides.back(), 1);
}

std::optional<std::int64_t> structSizeOf(const Expr& element, const Variance& variance) {
  if (!hasUnitStride(element.as<Load>()->buffer) || std::ranges::any_of(element.operands(), readsMemory))
    return std::nullopt;
  const std::int64_t stride = variance.strideOf(element).value_or(0);
  return stride >= 2 && stride <= largestStruct ? std::optional(stride) : std::nullopt;
}

Expr elementAfter(const Expr& element, const Expr& places) {
  std::vector<Expr> subscripts = element.operands();
  subscripts.back() = subscripts.back() + places;
  return withOperands(element, std::move(subscripts));
}

std::vector<Expr> certainLoadsIn(const Block& block) {
  std::unordered_set<Expr> seen;
  std::vector<Expr> loads;
  for (const Stmt& stmt : block) {
    for (const Expr& expr : expressionsOf(stmt))
      addCertainLoads(expr, seen, loads);
    if (mayExit(stmt))
      break;
  }
  return loads;
}

Members membersAround(const Expr& element, std::int64_t size, const std::vector<Expr>& certainLoads) {
  std::vector<std::int64_t> places;
  for (const Expr& other : certainLoads)
    places.push_back(distanceInBuffer(element, other).value_or(0));
  Members members;
  for (std::int64_t place : places)
    if (-place < size)
      members.before = std::max(members.before, -place);
  for (std::int64_t place : places)
    if (members.before + place < size)
      members.after = std::max(members.after, place);
  return members;
}

std::vector<StructStore> structStoresIn(const Block& block, const Variance& variance, const Aliases& aliases) {
  std::vector<StructStore> all;
  const auto isTaken = [&](const Store* store) {
    return std::ranges::any_of(all, [&](const StructStore& each) { return contains(each.members, store); });
  };
  for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
    const auto* store = stmt->as<Store>();
    const std::optional<std::int64_t> size =
        store && !isTaken(store) ? structSizeOf(targetOf(*store), variance) : std::nullopt;
    const std::optional<StructStore> found = size ? structStoreFrom(stmt, block.end(), *size, aliases) : std::nullopt;
    if (found && std::ranges::none_of(found->members, isTaken))
      all.push_back(*found);
  }
  return all;
}

} // namespace mdh::codegen

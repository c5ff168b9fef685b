#include "frontend/analysis/leaves.h"

#include "frontend/analysis/followers.h"
#include "frontend/analysis/simplify.h"
#include "ir/half.h"

#include <limits>

namespace mdh::analysis {
namespace {

std::vector<bool> reducedDimensionsOf(const Carried& result, const Domain& domain) {
  const Expr target = substitute(result.target, domain.loops);
  std::vector<bool> reduced;
  for (const Dimension& dimension : domain.dimensions)
    reduced.push_back(target.as<Var>() != nullptr ? reduced.size() >= result.level : !uses(target, dimension.index));
  return reduced;
}

bool isAlwaysUpdated(const Hom& hom, const Var& result) {
  for (const Dimension& dimension : hom.dimensions)
    if (dimension.reduced &&
        std::ranges::any_of(hom.constraints, [&](const Expr& cut) { return uses(cut, dimension.index); }))
      return false;
  return std::ranges::any_of(
      hom.body, [&](const Stmt& stmt) { return stmt.as<Update>() != nullptr && stmt.as<Update>()->result == result; });
}

/// The update with the highest position in iteration order wins, and its value follows it.
void addLastValue(Hom& hom, const Var& variable, const Carried& result) {
  const Expr position = positionOfReducedPoint(hom);
  hom.body = replaceStmts(hom.body, [&](const Stmt& stmt) -> std::optional<Block> {
    if (const auto* update = stmt.as<Update>(); update != nullptr && update->result == variable)
      return Block{Update{variable, position, {zeroOf(Scalar::I32), update->followers[0]}}};
    return std::nullopt;
  });
  const Var tie = makeVar("tie", Scalar::I32);
  const Var value = makeVar(result.facts.text, result.target.type());
  hom.results.push_back({.var = variable, .op = Combine::Max, .followers = {tie, value}});
  append(hom.init, {Assign{variable, intConstant(Scalar::I64, -1)}, Assign{tie, zeroOf(Scalar::I32)},
                    Assign{value, zeroOf(value->type.scalar)}});
  hom.finish.emplace_back(
      If{lessEqual(zeroOf(Scalar::I64), variable), {Store{result.target.as<Load>()->buffer, {}, value}}});
}

/// The target joins last, and only if some update has left a trace.
void addHalf(Hom& hom, const Var& variable, const Carried& result) {
  const bool replacesNan = result.op == Combine::MinNumber || result.op == Combine::MaxNumber;
  const Expr none = replacesNan ? realConstant(Scalar::F32, std::numeric_limits<double>::quiet_NaN())
                                : identityOf(result.op, Scalar::F32);
  hom.results.push_back({variable, result.op});
  hom.init.emplace_back(Assign{variable, none});
  const Expr total = replacesNan ? call(*findMathFunction(spellingOf(result.op)), {result.start(), variable})
                                 : combine(result.op, result.start(), variable);
  Stmt finish = result.setTo(total);
  if (result.writesOnlyChanges)
    finish = If{notEqual(halfBits(total), result.target), {finish}};
  hom.finish.emplace_back(If{replacesNan ? equal(variable, variable) : notEqual(variable, none), {finish}});
}

void addAccumulator(Hom& hom, const Var& variable, const Carried& result) {
  const bool isCertain = isAlwaysUpdated(hom, variable);
  const auto* element = result.target.as<Load>();
  Accumulator& accumulator = hom.results.emplace_back(Accumulator{variable, result.op});
  if (element == nullptr)
    return;
  accumulator.target = Element{element->buffer, result.target.operands()};
  accumulator.writesOnlyChanges = !result.ownsTarget && (result.writesOnlyChanges || !isCertain);
}

Hom homFor(const Block& block, const Domain& domain, const std::vector<bool>& reduced, const Results& results) {
  Hom hom{.dimensions = domain.dimensions, .constraints = domain.constraints, .body = block};
  for (std::size_t position = 0; position < reduced.size(); ++position)
    hom.dimensions[position].reduced = reduced[position];
  for (const Var& variable : resultsIn(block)) {
    if (results.at(variable).keepsLastValue)
      addLastValue(hom, variable, results.at(variable));
    else if (!results.at(variable).wins.empty())
      addFollowed(hom, variable, results, domain.loops);
    else if (results.at(variable).isHalf)
      addHalf(hom, variable, results.at(variable));
    else
      addAccumulator(hom, variable, results.at(variable));
  }
  return hom;
}

/// Followers may be declared outside the block.
Block withLiveCode(const Block& block, const Results& results) {
  return withoutDeadCode(block, followersIn(block, results, limits::loopDepth));
}

/// The updates with these reduced dimensions, and what they need.
Block sliceOf(const Block& block, const Results& results, const std::function<bool(const Var&)>& keepsResult,
              bool keepsStores) {
  const auto slice = [&](const Stmt& stmt) -> std::optional<Block> {
    if (winOf(stmt, results) != nullptr)
      return keepsResult(resultsIn({stmt})[0]) ? Block{stmt} : Block();
    const auto* store = stmt.as<Store>();
    const bool isDropped = (stmt.as<Update>() != nullptr && !keepsResult(stmt.as<Update>()->result)) ||
                           (store != nullptr && !keepsStores && store->buffer->memory != Memory::Private);
    return isDropped ? std::optional(Block()) : std::nullopt;
  };
  return withLiveCode(replaceStmts(block, slice), results);
}

Expr withNormalSubscripts(const Expr& expr);

std::vector<Expr> normalSubscripts(std::vector<Expr> subscripts) {
  for (Expr& subscript : subscripts)
    subscript = Polynomial(withNormalSubscripts(subscript)).toExpr();
  return subscripts;
}

Expr withNormalSubscripts(const Expr& expr) {
  return rewrite(expr, [](const Expr& node) {
    return node.as<Load>() != nullptr ? load(node.as<Load>()->buffer, normalSubscripts(node.operands())) : Expr();
  });
}

Block withNormalSubscripts(const Block& block) {
  Block result;
  for (const Stmt& stmt : block) {
    result.push_back(mapParts(
        stmt, [](const Expr& expr) { return withNormalSubscripts(expr); },
        [](const Block& inner) { return withNormalSubscripts(inner); }));
    if (auto* store = std::get_if<Store>(&result.back().kind))
      store->subscripts = normalSubscripts(store->subscripts);
  }
  return result;
}

} // namespace

Expr Carried::start() const { return isHalf ? halfValue(target) : target; }

Stmt Carried::setTo(const Expr& value) const {
  const Expr stored = isHalf ? halfBits(value) : value;
  if (const auto* element = target.as<Load>())
    return Store{element->buffer, target.operands(), stored};
  return Assign{*target.as<Var>(), stored};
}

std::vector<Var> resultsIn(const Block& block) {
  std::vector<Var> results;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* update = stmt.as<Update>())
      addOnce(results, update->result);
  });
  return results;
}

Expr positionOfReducedPoint(const Hom& hom) {
  Expr position = zeroOf(Scalar::I64);
  for (const Dimension& dimension : hom.dimensions)
    if (dimension.reduced)
      position = position * cast(Scalar::I64, dimension.extent) + cast(Scalar::I64, dimension.index);
  return position;
}

std::vector<Hom> homsFor(const Block& original, const Domain& domain, const Results& results) {
  const Block block = tidyDeclarations(withLiveCode(original, results));
  if (block.empty())
    return {};
  std::vector<std::vector<bool>> kinds;
  for (const Var& result : resultsIn(block))
    addOnce(kinds, reducedDimensionsOf(results.at(result), domain));
  if (kinds.empty())
    kinds.emplace_back();
  std::vector<Hom> homs;
  for (const std::vector<bool>& reduced : kinds) {
    const auto isOfKind = [&](const Var& result) { return reducedDimensionsOf(results.at(result), domain) == reduced; };
    homs.push_back(homFor(sliceOf(block, results, isOfKind, &reduced == &kinds.back()), domain, reduced, results));
  }
  return homs;
}

Hom finalized(const Hom& hom, const Substitution& loops) {
  Substitution names;
  const auto renew = [&](Var& variable) {
    const Var fresh = makeVar(variable->name, variable->type);
    names[variable] = fresh;
    variable = fresh;
  };
  Hom copy = hom;
  for (Dimension& dimension : copy.dimensions)
    renew(dimension.index);
  for (Expr& constraint : copy.constraints)
    constraint = substitute(constraint, names);
  for (Accumulator& result : copy.results) {
    renew(result.var);
    std::ranges::for_each(result.followers, renew);
    if (!result.target)
      continue;
    for (Expr& subscript : result.target->subscripts)
      subscript = Polynomial(substitute(substitute(subscript, loops), names)).toExpr();
    // The program does not touch the target of an empty reduction.
    for (const Dimension& dimension : copy.dimensions) {
      const Expr runs = less(indexConstant(0), dimension.extent);
      if (dimension.reduced && !isTrue(runs) && !(copy.when && contains(conjunctsOf(copy.when), runs)))
        copy.when = copy.when ? both(copy.when, runs) : runs;
    }
  }
  const auto place = [&](const Block& block, Substitution& visible) {
    return withNormalSubscripts(instantiate(substitute(block, loops), visible));
  };
  Substitution inBody = names;
  copy.body = place(hom.body, inBody);
  copy.init = place(hom.init, names);
  copy.finish = place(hom.finish, names);
  return copy;
}

} // namespace mdh::analysis

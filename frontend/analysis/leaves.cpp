#include "frontend/analysis/leaves.h"

#include "frontend/analysis/followers.h"
#include "frontend/analysis/late_loads.h"
#include "frontend/analysis/scans.h"
#include "frontend/analysis/simplify.h"
#include "ir/half.h"
#include "ir/slice.h"

#include <limits>
#include <span>

namespace mdh::analysis {
namespace {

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
void addHalf(Hom& hom, const Var& variable, const Carried& result, ir::HalfFormat format) {
  const Expr none = replacesNan(result.op) ? realConstant(Scalar::F32, std::numeric_limits<double>::quiet_NaN())
                                           : identityOf(result.op, Scalar::F32);
  hom.results.push_back({variable, result.op});
  hom.init.emplace_back(Assign{variable, none});
  const Expr total = ir::combineAsWritten(result.op, result.start(), variable);
  Stmt finish = result.setTo(total);
  if (result.writesOnlyChanges)
    finish = If{notEqual(halfBits(total, format), result.target), {finish}};
  hom.finish.emplace_back(If{replacesNan(result.op) ? equal(variable, variable) : notEqual(variable, none), {finish}});
}

void addAccumulator(Hom& hom, const Var& variable, const Results& results) {
  const Carried& result = results.at(variable);
  const bool isCertain = result.bins || isAlwaysUpdated(hom, variable);
  Accumulator& accumulator = hom.results.emplace_back(Accumulator{.var = variable,
                                                                  .op = result.op,
                                                                  .followers = result.members,
                                                                  .user = result.user,
                                                                  .isScan = result.isScan,
                                                                  .bins = result.bins});
  std::vector<Element> targets;
  bool ownsTargets = true;
  for (const Var& component : accumulator.components())
    if (const Expr& target = results.at(component).target; target.as<Load>() != nullptr) {
      targets.push_back({target.as<Load>()->buffer, target.operands()});
      ownsTargets = ownsTargets && results.at(component).ownsTarget;
    }
  if (targets.empty())
    return;
  if (targets.size() != accumulator.components().size())
    throw Obstacle(Message::UnsupportedShape, result.facts.location, {result.facts.text});
  accumulator.target = targets.front();
  accumulator.followerTargets.assign(targets.begin() + 1, targets.end());
  accumulator.writesOnlyChanges = !ownsTargets && (result.writesOnlyChanges || !isCertain);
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
    else if (const std::optional<ir::HalfFormat> format = results.at(variable).half)
      addHalf(hom, variable, results.at(variable), *format);
    else
      addAccumulator(hom, variable, results);
  }
  return hom;
}

/// Followers may be declared outside the block.
Block withLiveCode(const Block& block, const Results& results) {
  return withoutDeadCode(block, followersIn(block, results, limits::loopDepth));
}

/// The stores go with the last kind: that of the scans, whose running values they may need, and never a plain
/// scatter's.
std::vector<Kind> kindsIn(const Block& block, const Domain& domain, const Results& results) {
  std::vector<Kind> kinds;
  std::optional<Kind> scanned;
  for (const Var& result : resultsIn(block)) {
    addOnce(kinds, kindOf(results.at(result), domain));
    scanned = results.at(result).isScan ? kindOf(results.at(result), domain) : scanned;
  }
  sortBy(kinds, [&](const Kind& kind) { return kind == scanned ? 2 : kind.scatters ? 0 : 1; });
  if (kinds.empty() || (kinds.back().scatters && !scanned && hasStores(block)))
    kinds.emplace_back();
  return kinds;
}

/// `ahead` runs before the stores of the block that it was cut from.
void checkRunsAhead(const Block& ahead, const LateLoads& late, const Results& results, BufferSet& displaced) {
  forEachNode(ahead, [&](const Expr& node) {
    if (late.overwritten.contains(node)) {
      const TargetFacts& facts = results.at(resultsIn(ahead).front()).facts;
      throw Obstacle(Message::TermAfterStore, facts.location, {facts.text, node.as<Load>()->buffer->name});
    }
    if (late.afterAnyStore.contains(node))
      displaced.insert(node.as<Load>()->buffer);
  });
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
    if (auto* update = std::get_if<Update>(&result.back().kind); update != nullptr && update->bin)
      update->bin = Polynomial(update->bin).toExpr();
  }
  return result;
}

Operator renewed(const Operator& user) {
  Operator copy{user.name};
  Substitution names;
  for (std::size_t at = 0; at < user.values.size(); ++at) {
    names[user.left[at]] = copy.left.emplace_back(makeVar(user.left[at]->name, user.left[at]->type));
    names[user.right[at]] = copy.right.emplace_back(makeVar(user.right[at]->name, user.right[at]->type));
  }
  copy.block = withNormalSubscripts(instantiate(user.code(), names));
  for (const Stmt& value : std::span(copy.block).last(user.values.size()))
    copy.values.push_back(value.as<Let>()->value);
  copy.block.erase(copy.block.end() - std::ssize(user.values), copy.block.end());
  return copy;
}

} // namespace

Expr Carried::start() const { return half ? halfValue(target, *half) : target; }

Stmt Carried::setTo(const Expr& value) const {
  const Expr stored = half ? halfBits(value, *half) : value;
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

std::vector<Var> componentsOf(const Var& result, const Results& results) {
  std::vector<Var> all{result};
  all.insert(all.end(), results.at(result).members.begin(), results.at(result).members.end());
  return all;
}

Kind kindOf(const Carried& result, const Domain& domain) {
  const Expr target = substitute(result.target, domain.loops);
  Kind kind{.scatters = result.bins.has_value()};
  for (const Dimension& dimension : domain.dimensions)
    kind.reduced.push_back(target.as<Var>() != nullptr || result.bins ? kind.reduced.size() >= result.level
                                                                      : !uses(target, dimension.index));
  return kind;
}

Block sliceOf(const Block& block, const Results& results, const std::function<bool(const Var&)>& keeps,
              bool keepsStores) {
  const auto slice = [&](const Stmt& stmt) -> std::optional<Block> {
    if (winOf(stmt, results) != nullptr)
      return keeps(resultsIn({stmt})[0]) ? Block{stmt} : Block();
    const bool isDropped =
        (stmt.as<Update>() != nullptr && !keeps(stmt.as<Update>()->result)) || (!keepsStores && isSharedStore(stmt));
    return isDropped ? std::optional(Block()) : std::nullopt;
  };
  return withLiveCode(replaceStmts(block, slice), results);
}

std::vector<Hom> homsFor(const Block& original, const Domain& domain, const Results& results,
                         const ArgumentBuffers& buffers, BufferSet& displaced) {
  Block whole = tidyDeclarations(withLiveCode(original, results));
  if (whole.empty())
    return {};
  const auto isScan = [&](const Var& result) { return results.at(result).isScan; };
  if (kindsIn(whole, domain, results).size() > 1 || std::ranges::any_of(resultsIn(whole), isScan))
    whole = withStoresForwarded(whole, buffers, displaced);
  const LateLoads late = lateLoadsIn(whole, buffers);
  std::vector<Hom> homs;
  for (const Block& block : cutBetweenScans(whole, domain, results, buffers, displaced)) {
    const std::vector<Kind> kinds = kindsIn(block, domain, results);
    for (const Kind& kind : kinds) {
      const auto isOfKind = [&](const Var& result) { return kindOf(results.at(result), domain) == kind; };
      homs.push_back(homFor(sliceOf(block, results, isOfKind, &kind == &kinds.back()), domain, kind.reduced, results));
    }
  }
  for (const Hom& hom : homs) {
    VarSet scans;
    for (const Accumulator& result : hom.results)
      if (result.isScan || result.bins)
        scans.insert(result.var);
    checkRunsAhead(&hom == &homs.back() ? updatesOf(hom.body, scans) : hom.body, late, results, displaced);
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
    if (result.user)
      result.user = renewed(*result.user);
    if (result.bins)
      renew(result.bins->index);
    if (!result.target)
      continue;
    const auto place = [&](Element& target) {
      for (Expr& subscript : target.subscripts)
        subscript = Polynomial(substitute(substitute(subscript, loops), names)).toExpr();
    };
    place(*result.target);
    std::ranges::for_each(result.followerTargets, place);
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

// Whether the updates that loops carry can become the accumulators of homs.
#include "frontend/analysis/legality.h"

namespace mdh::analysis {

namespace {

/// What the followers assign, and the control around it, without the values.
std::vector<Expr> targetsOf(const Block& followers) {
  std::vector<Expr> targets;
  const VarSet own = declaredIn(followers);
  const BufferSet ownArrays = allocatedIn(followers);
  forEachStmt(followers, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>(); assign != nullptr && !own.contains(assign->var))
      addOnce(targets, Expr(assign->var));
    else if (const auto* store = stmt.as<Store>(); store != nullptr && !ownArrays.contains(store->buffer))
      addOnce(targets, load(store->buffer, store->subscripts));
  });
  return targets;
}

/// Whether each run of the followers assigns the same things, given the variables that differ between runs.
bool assignsAlike(const Block& followers, VarSet varying) {
  const VarSet own = declaredIn(followers);
  forEachStmt(followers, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<For>())
      varying.erase(loop->var);
  });
  const auto varies = [&](const Expr& expr) { return usesAny(expr, varying) || readsMemory(expr); };
  return !mayExit(followers) && !anyStmt(followers, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>())
      return varies(store->subscripts[0]);
    const bool onlyComputes = std::ranges::all_of(targetsOf({stmt}), [&](const Expr& target) {
      return target.as<Var>() != nullptr && own.contains(*target.as<Var>());
    });
    return !blocksOf(stmt).empty() && !onlyComputes &&
           (expressionsOf(stmt).empty() || std::ranges::any_of(expressionsOf(stmt), varies));
  });
}

bool hasControl(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) { return !blocksOf(stmt).empty(); });
}

} // namespace

/// Two stores that follow one `min` or `max` do not conflict in a loop that carries it: the last win settles both.
bool Legality::followCarriedUpdate(const Access& one, const Access& other, std::size_t level) {
  if (one.leader == nullptr || other.leader == nullptr || !one.writes || !other.writes ||
      !isSameTarget(program_, one.leader->target, other.leader->target))
    return false;
  const Expr& target = one.leader->target;
  if (target.as<Var>() != nullptr)
    return std::ranges::any_of(reductions_, [&](const Reduction& reduction) {
      return reduction.target == target && reduction.levels.contains(level);
    });
  if (!forms_.isAffine(Polynomial(target.operand(0))) || uses(target, program_.chain[level].var))
    return false;
  carry(*one.leader, level);
  return true;
}

/// Whether running only the last win's followers, after the loop, leaves what running all would.
bool Legality::canReplay(const Reduction& reduction, std::size_t depth) const {
  const std::size_t outermost = *reduction.levels.begin();
  const For& loop = *findLoop(program_.body, program_.chain[outermost].var);
  VarSet varying = declaredIn({loop});
  varying.merge(assignedIn(loop.body));
  const bool hasOneResult = std::erase_if(varying, [&](const Var& variable) {
                              return loopsAbove(depth).contains(variable) && uses(reduction.target, variable);
                            }) == 0;
  const Block others = replaceStmts(loop.body, [&](const Stmt& stmt) {
    return contains(reduction.statements, &stmt) ? std::optional(Block()) : std::nullopt;
  });
  const VarSet read = readIn(loop.body), assignedElsewhere = assignedIn(others);
  const std::vector<Expr> targets = targetsOf(followersOf(updates_.at(reduction.statements[0])));
  for (const Expr& target : targets)
    if (const Var* variable = target.as<Var>();
        variable != nullptr && (!hasOneResult || read.contains(*variable) || assignedElsewhere.contains(*variable)))
      return false;

  const BufferSet stored = storedIn(loop.body);
  const auto isChanged = [&](const Buffer& site) { return mayAliasAny(program_, site, stored); };
  const auto isSame = [&](const Expr& one, const Expr& other) { return isSameTarget(program_, one, other); };
  return std::ranges::all_of(reduction.statements, [&](const Stmt* stmt) {
    const Expr term = withoutWidening(updates_.at(stmt).term);
    const Block followers = followersOf(updates_.at(stmt));
    // The term itself is at hand after the loop: it is the result.
    const Block rest = rewrite(
        followers, [&](const Expr& node) { return node == term ? Expr(makeVar("term", node.type())) : Expr(); });
    BufferSet loaded = loadedIn(rest);
    for (const Buffer& own : allocatedIn(followers))
      loaded.erase(own);
    return assignsAlike(followers, varying) && std::ranges::none_of(loaded, isChanged) &&
           std::ranges::is_permutation(targetsOf(followers), targets, isSame) &&
           (reduction.statements.size() == 1 || !hasControl(followers));
  });
}

void Legality::checkFollowers(const Reduction& reduction, std::size_t depth) {
  const auto hasFollowers = [&](const Stmt* stmt) { return !updates_.at(stmt).followers.empty(); };
  if (std::ranges::none_of(reduction.statements, hasFollowers))
    return;
  const auto follows = [&](const Access& access) {
    return access.writes && access.leader != nullptr &&
           !allocatedIn(followersOf(*access.leader)).contains(access.buffer) &&
           std::ranges::any_of(reduction.statements,
                               [&](const Stmt* stmt) { return access.leader == &updates_.at(stmt); });
  };
  const auto isShared = [&](RootAccesses& root) {
    return findSharing(root, reduction, depth, follows) != Sharing::None;
  };
  if (!canReplay(reduction, depth) || std::ranges::any_of(roots_, isShared)) {
    const TargetFacts target = factsOf(program_, reduction.target);
    throw Obstacle(Message::UnsupportedFollowers, target.location, {target.text});
  }
}

/// Whether, within the loops that reduce, the members' elements are touched by anything but one result's members.
Legality::Sharing Legality::findSharing(RootAccesses& root, const Reduction& reduction, std::size_t depth,
                                        const std::function<bool(const Access&)>& isMember) {
  const std::size_t outermost = *reduction.levels.begin();
  for (std::size_t first = 0; first < root.accesses.size(); ++first)
    for (std::size_t second = 0; second < root.accesses.size() && isMember(*root.accesses[first]); ++second) {
      const Access& other = *root.accesses[second];
      if (!isInLoop(other.point.frame, program_.chain[outermost].var) ||
          areSeparated(root, *root.accesses[first], other))
        continue;
      Relation relation{loopsAbove(outermost)};
      if (!isMember(other) && findConflict(root, first, second, relation))
        return Sharing::WithOtherAccess;
      for (std::size_t level = outermost + 1; level < depth && isMember(other); ++level) {
        relation.earlierIn = program_.chain[level].var;
        if (!uses(reduction.target, relation.earlierIn))
          continue;
        if (findConflict(root, first, second, relation))
          return Sharing::BetweenResults;
        relation.same.insert(relation.earlierIn);
      }
    }
  return Sharing::None;
}

/// An accumulator needs an element of its own for each point of the concatenated dimensions.
void Legality::checkTarget(const Reduction& reduction, std::size_t depth) {
  const TargetFacts target = factsOf(program_, reduction.target);
  const Expr element = reduction.target.operand(0);
  VarSet concatenated = loopsAbove(depth);
  for (const std::size_t level : reduction.levels)
    concatenated.erase(program_.chain[level].var);
  if (!forms_.isAffine(Polynomial(element)) ||
      anyVariable(element, [&](const Var& used) { return forms_.isLoop(used) && !concatenated.contains(used); }))
    throw Obstacle(Message::ScatteredUpdate, target.location, {target.text});
  const Site& site = program_.siteOf(reduction.target.as<Load>()->buffer);
  if (site.root->kind == Root::Kind::Private)
    throw Obstacle(Message::UnsupportedShape, target.location, {target.text});
  RootAccesses& root = *std::ranges::find(roots_, site.root, &RootAccesses::root);
  const Sharing sharing = findSharing(root, reduction, depth, [&](const Access& access) {
    return contains(reduction.statements, access.point.stmt) && access.update != nullptr;
  });
  if (sharing == Sharing::WithOtherAccess)
    throw Obstacle(Message::RunningValueRead, target.location,
                   {target.text, program_.chain[*reduction.levels.begin()].counter});
  if (sharing == Sharing::BetweenResults)
    throw Obstacle(Message::ScatteredUpdate, target.location, {target.text});
}

std::vector<Reduction> Legality::reductionsAt(std::size_t depth) {
  std::vector<Reduction> result;
  for (Reduction reduction : reductions_) {
    std::erase_if(reduction.levels, [&](std::size_t level) { return level >= depth; });
    if (reduction.levels.empty())
      continue;
    const TargetFacts target = factsOf(program_, reduction.target);
    forEachStmt(findLoop(program_.body, program_.chain[*reduction.levels.begin()].var)->body, [&](const Stmt& stmt) {
      const auto update = updates_.find(&stmt);
      if (update == updates_.end() || !isSameTarget(program_, update->second.target, reduction.target))
        return;
      if (update->second.conversion != UpdateForm::Conversion::Exact)
        throw Obstacle(Message::RoundingUpdate, target.location, {target.text});
      if (slotSpellingOf(update->second.op) != slotSpellingOf(reduction.op))
        throw Obstacle(Message::UnsupportedShape, target.location, {target.text});
      reduction.statements.push_back(&stmt);
    });
    checkFollowers(reduction, depth);
    if (reduction.target.as<Load>() != nullptr)
      checkTarget(reduction, depth);
    result.push_back(std::move(reduction));
  }
  return result;
}

} // namespace mdh::analysis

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
      return reduction.target() == target && reduction.levels.contains(level);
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
                              return loopsAbove(depth).contains(variable) && uses(reduction.target(), variable);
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
  if (reduction.isScan() || reduction.isScatter || !canReplay(reduction, depth) ||
      std::ranges::any_of(roots_, isShared)) {
    const TargetFacts target = factsOf(program_, reduction.target());
    throw Obstacle(Message::UnsupportedFollowers, target.location, {target.text});
  }
}

/// Whether, within the loops that reduce, the members' elements are touched by anything but one result's members.
Legality::Sharing Legality::findSharing(RootAccesses& root, const Reduction& reduction, std::size_t depth,
                                        const std::function<bool(const Access&)>& isMember,
                                        const std::function<bool(const Access&)>& isAllowed) {
  const std::size_t outermost = *reduction.levels.begin();
  for (std::size_t first = 0; first < root.accesses.size(); ++first)
    for (std::size_t second = 0; second < root.accesses.size() && isMember(*root.accesses[first]); ++second) {
      const Access& other = *root.accesses[second];
      if (!isInLoop(other.point.frame, program_.chain[outermost].var) ||
          areSeparated(root, *root.accesses[first], other))
        continue;
      Relation relation{loopsAbove(outermost)};
      if (!isMember(other) && !(isAllowed && isAllowed(other)) && findConflict(root, first, second, relation))
        return Sharing::WithOtherAccess;
      for (std::size_t level = outermost + 1; level < depth && isMember(other) && !reduction.isScatter; ++level) {
        relation.earlierIn = program_.chain[level].var;
        if (!uses(reduction.target(), relation.earlierIn))
          continue;
        if (findConflict(root, first, second, relation))
          return Sharing::BetweenResults;
        relation.same.insert(relation.earlierIn);
      }
    }
  return Sharing::None;
}

/// An accumulator needs an element of its own for each point of the concatenated dimensions.
bool Legality::isMoved(const Reduction& reduction, std::size_t depth, Scatters scatters) {
  VarSet concatenated = loopsAbove(depth);
  for (const std::size_t level : reduction.levels)
    concatenated.erase(program_.chain[level].var);
  const Expr& first = reduction.target();
  bool moves = reduction.kinds.size() > 1, followsInnerLoop = false;
  for (const Expr& target : reduction.kinds.front()->targets()) {
    if (target.as<Load>() == nullptr)
      continue;
    const Expr element = target.operand(0);
    const bool isAffine = forms_.isAffine(Polynomial(element));
    const auto usesLoopBeside = [&](const VarSet& loops) {
      return anyVariable(element, [&](const Var& used) { return forms_.isLoop(used) && !loops.contains(used); });
    };
    moves = moves || !isAffine || usesLoopBeside(concatenated);
    followsInnerLoop = followsInnerLoop || (isAffine && usesLoopBeside(loopsAbove(depth)));
  }
  if (!moves && first.as<Load>() != nullptr) {
    RootAccesses& root =
        *std::ranges::find(roots_, program_.siteOf(first.as<Load>()->buffer).root, &RootAccesses::root);
    const auto isMember = [&](const Access& access) {
      return access.update != nullptr && covers(reduction, *access.update) &&
             access.element == Polynomial(first.operand(0));
    };
    moves =
        findSharing(root, reduction, depth, isMember, [](const Access&) { return true; }) == Sharing::BetweenResults;
  }
  if (moves && (scatters == Scatters::None || (followsInnerLoop && scatters != Scatters::All)))
    throw Obstacle(Message::UnsupportedShape, factsOf(program_, first).location, {factsOf(program_, first).text});
  return moves;
}

/// Within the loops that reduce, only the updates may touch a target, and the reads of a scan.
void Legality::checkTarget(const Reduction& reduction, const Expr& element, std::size_t depth) {
  const TargetFacts target = factsOf(program_, element);
  const auto cannotScatter = [&](const char* why) {
    return Obstacle(Message::ScatteredUpdate, target.location, {factsOf(program_, reduction.target()).text, why});
  };
  if (element.as<Load>() == nullptr) {
    if (reduction.isScatter)
      throw cannotScatter(
          "a variable cannot follow it; keep what is assigned beside it in an array with the same subscript");
    return;
  }
  const Site& site = program_.siteOf(element.as<Load>()->buffer);
  RootAccesses& root = *std::ranges::find(roots_, site.root, &RootAccesses::root);
  if (site.root->kind == Root::Kind::Private || (reduction.isScatter && root.isSplit))
    throw Obstacle(Message::UnsupportedShape, target.location, {target.text});
  if (reduction.isScatter && reduction.isScan() && (reduction.kinds.front()->user || site.root->pitch))
    throw cannotScatter("such a scan needs a built-in operator and a flat array; let this loop run in order");
  const auto isMember = [&](const Access& access) {
    return contains(reduction.statements, access.point.stmt) && access.update != nullptr;
  };
  const auto isRunningValue = [&](const Access& access) {
    const auto isRead = [&](const Expr& member) {
      return reduction.isScatter ? access.buffer->element == member.type()
                                 : isSameTarget(program_, member, load(access.buffer, {access.element.toExpr()}));
    };
    return reduction.isScan() && !access.writes && std::ranges::any_of(reduction.kinds.front()->targets(), isRead);
  };
  if (findSharing(root, reduction, depth, isMember, isRunningValue) != Sharing::None)
    throw Obstacle(Message::RunningValueRead, target.location,
                   runningValueArguments(*reduction.kinds.front(), element, *reduction.levels.begin()));
}

/// A scatter takes in all updates that could pick its bins.
void Legality::collectStatements(Reduction& reduction) const {
  const UpdateForm& model = *reduction.kinds.front();
  const TargetFacts target = factsOf(program_, model.target);
  forEachStmt(findLoop(program_.body, program_.chain[*reduction.levels.begin()].var)->body, [&](const Stmt& stmt) {
    const auto found = updates_.find(&stmt);
    if (found == updates_.end())
      return;
    const UpdateForm& update = found->second;
    const bool isCompatible = areCompatible(program_, update, model);
    if (!covers(reduction, update) && !(reduction.isScatter && isCompatible))
      return;
    if (update.conversion != UpdateForm::Conversion::Exact)
      throw Obstacle(Message::RoundingUpdate, target.location, {target.text});
    if (!isCompatible)
      throw Obstacle(Message::UnsupportedShape, target.location, {target.text});
    reduction.statements.push_back(&stmt);
  });
}

std::vector<Reduction> Legality::reductionsAt(std::size_t depth, Scatters scatters) {
  std::vector<Reduction> result;
  std::vector<Reduction> candidates = reductions_;
  for (Reduction& reduction : candidates)
    std::erase_if(reduction.levels, [&](std::size_t level) { return level >= depth; });
  std::erase_if(candidates, [](const Reduction& reduction) { return reduction.levels.empty(); });
  for (Reduction& reduction : candidates)
    reduction.isScatter = isMoved(reduction, depth, scatters);
  // The outermost scatters go first, since they take in other updates.
  sortBy(candidates,
         [&](const Reduction& reduction) { return reduction.isScatter ? *reduction.levels.begin() : depth; });
  for (Reduction& reduction : candidates) {
    collectStatements(reduction);
    const auto hasTakenItIn = [&](const Reduction& other) {
      return contains(other.statements, reduction.statements.at(0));
    };
    if (std::ranges::any_of(result, hasTakenItIn))
      continue;
    checkFollowers(reduction, depth);
    for (const Expr& target : reduction.kinds.front()->targets())
      checkTarget(reduction, target, depth);
    result.push_back(std::move(reduction));
  }
  return result;
}

} // namespace mdh::analysis

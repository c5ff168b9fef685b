// Whether the updates that loops carry can become the accumulators of homs.
#include "frontend/analysis/legality.h"

namespace mdh::analysis {

/// Followers travel with one update, through the whole nest, and end in variables of the user's.
void Legality::checkFollowers(const Reduction& reduction, std::size_t depth) const {
  const auto hasFollowers = [&](const Stmt* stmt) { return !updates_.at(stmt).followers.empty(); };
  if (std::ranges::none_of(reduction.statements, hasFollowers))
    return;
  const Stmt* only = reduction.statements[0];
  const UpdateForm& update = updates_.at(only);
  const Block others =
      replaceStmts(findLoop(program_.body, program_.chain[*reduction.levels.begin()].var)->body,
                   [&](const Stmt& stmt) { return &stmt == only ? std::optional(Block()) : std::nullopt; });
  const auto isFree = [&](const Assign& follower) {
    return !mentions(others, follower.var) && std::ranges::find(program_.outerVariables, follower.var,
                                                                &OuterVariable::var) != program_.outerVariables.end();
  };
  // Among the updates of one point, only the first can win a tie.
  const VarSet dimensions = loopsAbove(depth);
  const bool repeats = std::ranges::any_of(pathTo(accesses_.frameOf(only)), [&](const Frame* frame) {
    return frame->kind == Frame::Kind::Repeated || (frame->var && !dimensions.contains(frame->var));
  });
  if (reduction.statements.size() != 1 || !reduction.levels.contains(0) ||
      !std::ranges::all_of(update.followers, isFree) || (update.lastTieWins && repeats)) {
    const TargetFacts target = factsOf(program_, reduction.target);
    throw Obstacle(Message::UnsupportedFollowers, target.location, {target.text});
  }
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
  const std::size_t outermost = *reduction.levels.begin();
  const auto isMember = [&](std::size_t access) {
    return contains(reduction.statements, root.accesses[access]->point.stmt) &&
           root.accesses[access]->update != nullptr;
  };
  for (std::size_t first = 0; first < root.accesses.size(); ++first)
    for (std::size_t second = 0; second < root.accesses.size() && isMember(first); ++second) {
      const Access& other = *root.accesses[second];
      if (!isInLoop(other.point.frame, program_.chain[outermost].var) ||
          areSeparated(root, *root.accesses[first], other))
        continue;
      Relation relation{loopsAbove(outermost)};
      if (!isMember(second) && findConflict(root, first, second, relation))
        throw Obstacle(Message::RunningValueRead, target.location, {target.text, program_.chain[outermost].counter});
      for (std::size_t level = outermost + 1; level < depth && isMember(second); ++level) {
        relation.earlierIn = program_.chain[level].var;
        if (!uses(element, relation.earlierIn))
          continue;
        if (findConflict(root, first, second, relation))
          throw Obstacle(Message::ScatteredUpdate, target.location, {target.text});
        relation.same.insert(relation.earlierIn);
      }
    }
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

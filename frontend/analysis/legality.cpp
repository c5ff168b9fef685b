#include "frontend/analysis/legality.h"

#include "frontend/analysis/examples.h"

namespace mdh::analysis {
namespace {

bool isOneReduction(const Program& program, const UpdateForm* one, const UpdateForm* other) {
  const auto isSame = [&](const Expr& lhs, const Expr& rhs) { return isSameTarget(program, lhs, rhs); };
  return one != nullptr && other != nullptr && areCompatible(program, *one, *other) &&
         std::ranges::equal(one->targets(), other->targets(), isSame);
}

/// The atoms that decide a loop's length on their own, such as the `n` of `i < n`.
void addLengths(const Frame* innermost, const Setup& setup, std::vector<Expr>& lengths) {
  for (const Frame* frame : pathTo(innermost)) {
    if (!frame->var)
      continue;
    const Polynomial length = runTimeOffsetOf(Polynomial(frame->end - frame->begin), setup);
    if (length.terms().size() == 1 && length.terms()[0].atoms.size() == 1)
      lengths.push_back(length.terms()[0].atoms[0]);
  }
}

/// Whether only run time can tell if the access stays within its rows.
bool hasRunTimeColumns(const Access& access, const Subscripts& subscripts) {
  VarSet fixed;
  for (const Frame* frame : pathTo(access.point.frame))
    if (frame->var && asInteger(frame->begin) && asInteger(frame->end))
      fixed.insert(frame->var);
  return std::any_of(subscripts.begin() + 1, subscripts.end(),
                     [&](const Polynomial& subscript) { return !subscript.withoutTermsUsing(fixed).asConstant(); });
}

/// Whether the variable is set anew under a comparison that reads it, as in `if (x[i] > x[best]) best = i`.
bool isSearchFor(const Block& block, const Var& variable) {
  const auto setsAnew = [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    return assign != nullptr && assign->var == variable && !uses(assign->value, variable) &&
           assign->value.as<Constant>() == nullptr;
  };
  const auto compares = [&](const Expr& node) { return (node.is(Op::Lt) || node.is(Op::Le)) && uses(node, variable); };
  return anyStmt(block, [&](const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    return branch != nullptr && anyNode(branch->condition, compares) && std::ranges::any_of(branch->then, setsAnew);
  });
}

} // namespace

const For* findLoop(const Block& block, const Var& variable) {
  const For* found = nullptr;
  anyStmt(block, [&](const Stmt& stmt) {
    found = stmt.as<For>() != nullptr && stmt.as<For>()->var == variable ? stmt.as<For>() : nullptr;
    return found != nullptr;
  });
  return found;
}

Legality::Legality(const Program& program, const frontend::Directive& directive, const Updates& updates,
                   const Setup& setup, IndexForms& forms)
    : program_(program), directive_(directive), updates_(updates), setup_(setup), forms_(forms),
      accesses_(program, updates), conflicts_(accesses_, setup, forms, directive.location) {
  groupAccesses();
}

void Legality::groupAccesses() {
  for (const Access& access : accesses_.all) {
    if (!accesses_.isWritten(access.buffer))
      continue;
    const Root* root = program_.siteOf(access.buffer).root;
    auto group = std::ranges::find(roots_, root, &RootAccesses::root);
    if (group == roots_.end())
      group = roots_.insert(group, {root, {}, {}, {}});
    group->accesses.push_back(&access);
  }
  for (RootAccesses& group : roots_) {
    std::int64_t unit = 8;
    for (const Access* access : group.accesses)
      unit = std::min<std::int64_t>(unit, sizeOf(access->buffer->element.scalar));
    std::vector<Polynomial> positions;
    for (const Access* access : group.accesses) {
      group.widths.push_back(sizeOf(access->buffer->element.scalar) / unit);
      positions.push_back(access->element * Polynomial(group.widths.back()));
    }
    group.rows = group.layout = delinearize(positions, *group.root, setup_);
    splitConstantRows(group.rows, *group.root, {unit}, setup_);
  }
}

bool Legality::isSplit(const Root* root) const {
  return std::ranges::any_of(roots_, [&](const RootAccesses& group) { return group.root == root && group.isSplit; });
}

bool Legality::isReducedInto(const Root* root) const {
  return std::ranges::any_of(reductions_, [&](const Reduction& reduction) {
    return std::ranges::any_of(reduction.kinds.front()->targets(), [&](const Expr& target) {
      return target.as<Load>() != nullptr && program_.siteOf(target.as<Load>()->buffer).root == root &&
             !asInteger(target.operand(0));
    });
  });
}

VarSet Legality::loopsAbove(std::size_t level) const {
  VarSet loops;
  for (std::size_t outer = 0; outer < level; ++outer)
    loops.insert(program_.chain[outer].var);
  return loops;
}

/// The clause speaks of the loops with slots that hold all accesses; on a bare directive, of the outermost loop.
std::size_t Legality::findPrivateLevels(RootAccesses& root) const {
  const auto holdsAll = [&](std::size_t level) {
    return std::ranges::all_of(accesses_.all, [&](const Access& access) {
      return program_.siteOf(access.buffer).root != root.root ||
             isInLoop(access.point.frame, program_.chain[level].var);
    });
  };
  while (root.privateLevels < (directive_.slots ? directive_.slots->size() : 1) && holdsAll(root.privateLevels))
    ++root.privateLevels;
  if (root.privateLevels == 0)
    refuse(Message::UnsupportedShape, program_.privateSectionOf(root.root)->location, {root.root->name});
  return root.privateLevels;
}

std::size_t Legality::check() {
  std::size_t deepest = program_.chain.size();
  for (RootAccesses& root : roots_) {
    checkTypes(root);
    if (program_.privateSectionOf(root.root) != nullptr)
      deepest = std::min(deepest, findPrivateLevels(root));
  }
  const std::size_t wanted = directive_.slots ? directive_.slots->size() : deepest;
  for (std::size_t level = 0; level < wanted; ++level) {
    try {
      checkLevel(level);
    } catch (const Refusal&) {
      if (directive_.slots || level == 0)
        throw;
      return level;
    }
  }
  return std::min(wanted, deepest);
}

/// `A[i][j]` with `j < n` touches the next row if `n` exceeds a constant row's length. A guard rules that out.
std::optional<Conflict> Legality::findConflict(RootAccesses& root, std::size_t first, std::size_t second,
                                               const Relation& relation, bool triesRows) {
  const auto findIn = [&](const Layout& layout) {
    const auto referenceTo = [&](std::size_t access) {
      return Reference{root.accesses[access]->point.frame, &layout.subscripts[access], root.widths[access]};
    };
    return conflicts_.find(referenceTo(first), referenceTo(second), relation);
  };
  std::optional<Conflict> conflict = findIn(root.layout);
  const auto isUnsettled = [&](std::size_t one) {
    return hasRunTimeColumns(*root.accesses[one], root.rows.subscripts[one]);
  };
  if (!conflict || !triesRows || root.rows.strides.size() == root.layout.strides.size() ||
      (!isUnsettled(first) && !isUnsettled(second)))
    return conflict;
  conflict = findIn(root.rows);
  root.reliesOnRows = root.reliesOnRows || !conflict;
  return conflict;
}

/// Kernels may assume that elements of different types are different memory.
void Legality::checkTypes(RootAccesses& root) {
  for (std::size_t first = 0; first < root.accesses.size() && root.root->kind != Root::Kind::Private; ++first)
    for (std::size_t second = 0; second < root.accesses.size() && root.accesses[first]->writes; ++second) {
      const Site& written = program_.siteOf(root.accesses[first]->buffer);
      const Site& other = program_.siteOf(root.accesses[second]->buffer);
      if (root.accesses[first]->buffer->element != root.accesses[second]->buffer->element && mayAlias(written, other) &&
          findConflict(root, first, second, {}))
        refuse(Message::MixedTypes, other.location, {other.text, written.text});
    }
}

void Legality::checkLevel(std::size_t level) {
  const ChainLoop& description = program_.chain[level];
  if (description.problem)
    throw Refusal({*description.problem});
  const For* loop = findLoop(program_.body, description.var);
  if (loop == nullptr)
    return;
  checkOperators(level);
  VarSet seen = declaredIn(loop->body);
  forEachStmt(loop->body, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>(); assign != nullptr && seen.insert(assign->var).second)
      checkVariable(assign->var, *loop, level);
  });
  for (RootAccesses& root : roots_)
    for (std::size_t first = 0; first < root.accesses.size(); ++first)
      for (std::size_t second = 0; second < root.accesses.size(); ++second)
        checkPair(root, first, second, level);
}

void Legality::checkOperators(std::size_t level) const {
  if (!directive_.slots)
    return;
  forEachStmt(findLoop(program_.body, program_.chain[level].var)->body, [&](const Stmt& stmt) {
    const auto update = updates_.find(&stmt);
    if (update == updates_.end() || isNamed(update->second, level))
      return;
    const TargetFacts target = factsOf(program_, update->second.target);
    const bool hasTheSlotsOperator = std::ranges::any_of(updates_, [&](const auto& other) {
      return isSameTarget(program_, other.second.target, update->second.target) && isNamed(other.second, level);
    });
    for (const SlotEntry& entry : (*directive_.slots)[level].entries)
      if (contains(target.entries, &entry) && !hasTheSlotsOperator)
        throw Refusal({{Message::WrongOperator,
                        entry.opLocation,
                        {entry.op, target.text, std::string(update->second.spelling())},
                        {},
                        blame(level, entry.targetText, update->second.spelling())},
                       {Message::UpdatedHere, target.location, {target.text}}});
  });
}

const SlotEntry* Legality::entryFor(const UpdateForm& update, std::size_t level) const {
  const TargetFacts target = factsOf(program_, update.target);
  const SlotEntry* found = nullptr;
  for (const SlotEntry& entry :
       directive_.slots ? std::span((*directive_.slots)[level].entries) : std::span<const SlotEntry>())
    if (contains(target.entries, &entry) && entry.op == update.spelling() && (found == nullptr || entry.isScan))
      found = &entry;
  return found;
}

bool Legality::isNamed(const UpdateForm& update, std::size_t level) const { return entryFor(update, level) != nullptr; }

bool Legality::isScanned(const UpdateForm& update, std::size_t level) const {
  return isNamed(update, level) && entryFor(update, level)->isScan;
}

std::vector<std::string> Legality::runningValueArguments(const UpdateForm& update, const Expr& read,
                                                         std::size_t level) const {
  const SlotEntry* entry = entryFor(update, level);
  const std::string target = entry != nullptr ? entry->targetText : factsOf(program_, update.target).text;
  return {factsOf(program_, read).text, program_.chain[level].counter,
          "scan(" + std::string(update.spelling()) + "):" + target};
}

bool Legality::covers(const Reduction& reduction, const UpdateForm& update) const {
  return std::ranges::any_of(
      reduction.kinds, [&](const UpdateForm* kind) { return isSameTarget(program_, kind->target, update.target); });
}

Reduction& Legality::carry(const UpdateForm& update, std::size_t level) {
  const TargetFacts target = factsOf(program_, update.target);
  if (update.conversion == UpdateForm::Conversion::Truncates)
    refuse(Message::TruncatingUpdate, target.location, {target.text});
  if (directive_.slots && !isNamed(update, level)) {
    const frontend::Slot& slot = (*directive_.slots)[level];
    const std::string entry = std::string(update.spelling()) + ":" + target.text;
    throw Refusal({{Message::UpdateWithoutSlot,
                    target.location,
                    {program_.chain[level].counter, target.text, entry},
                    {},
                    blame(level, target.text, update.spelling())},
                   {Message::SlotHere, slot.location, {program_.chain[level].counter}}});
  }
  auto reduction = std::ranges::find_if(reductions_, [&](const Reduction& known) { return covers(known, update); });
  if (reduction == reductions_.end())
    reduction = reductions_.insert(reduction, {{&update}});
  reduction->levels.insert(level);
  return *reduction;
}

void Legality::carryTogether(const UpdateForm& one, const UpdateForm& other, std::size_t level) {
  carry(one, level);
  const Reduction second = carry(other, level);
  if (covers(second, one))
    return;
  std::erase_if(reductions_, [&](const Reduction& known) { return covers(known, other); });
  Reduction& first = carry(one, level);
  first.kinds.insert(first.kinds.end(), second.kinds.begin(), second.kinds.end());
  first.levels.insert(second.levels.begin(), second.levels.end());
  first.scanned.insert(second.scanned.begin(), second.scanned.end());
}

/// An update of a scan's target does not conflict with a read of it. Where data picks the target, any element will do.
bool Legality::carryScan(const Access& one, const Access& other, std::size_t level) {
  const Access& update = one.update != nullptr ? one : other;
  const Access& read = one.update != nullptr ? other : one;
  if (update.update == nullptr || read.writes || read.buffer->element != update.buffer->element ||
      (read.element != update.element && forms_.isAffine(update.element)) || !isScanned(*update.update, level))
    return false;
  carry(*update.update, level).scanned.insert(level);
  return true;
}

void Legality::checkVariable(const Var& variable, const For& loop, std::size_t level) {
  if (!readsOnEntry(loop.body, variable))
    return;
  std::vector<const UpdateForm*> updates;
  const Block others = replaceStmts(loop.body, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto update = updates_.find(&stmt);
    if (update == updates_.end() || !contains(update->second.targets(), Expr(variable)))
      return std::nullopt;
    updates.push_back(&update->second);
    Block terms;
    for (const Expr& term : update->second.otherTerms)
      terms.emplace_back(Let{nullptr, term});
    terms.emplace_back(Let{nullptr, update->second.term});
    return terms;
  });
  const TargetFacts target = factsOf(program_, variable);
  const auto refusal = [&](Message message) {
    return Refusal(
        {{message, target.location, {target.text, program_.chain[level].counter}, {}, blame(level, target.text)}});
  };
  if (updates.empty() || assignedIn(others).contains(variable)) {
    frontend::Diagnostics carried = refusal(Message::CarriedVariable).diagnostics;
    if (isSearchFor(others, variable))
      carried.push_back({Message::SearchSpelling, target.location});
    throw Refusal(std::move(carried));
  }
  const bool isRead = readIn(others).contains(variable);
  for (const UpdateForm* update : updates)
    if (!isOneReduction(program_, update, updates[0]))
      throw refusal(Message::MixedOperators);
  if (isRead && !isScanned(*updates[0], level))
    throw Refusal({{Message::RunningValueRead,
                    target.location,
                    runningValueArguments(*updates[0], variable, level),
                    {},
                    blame(level, target.text)}});
  for (const UpdateForm* update : updates)
    if (Reduction& reduction = carry(*update, level); isRead)
      reduction.scanned.insert(level);
}

bool Legality::areSeparated(const RootAccesses& root, const Access& first, const Access& second) const {
  if (!mayAlias(program_.siteOf(first.buffer), program_.siteOf(second.buffer)))
    return true;
  return root.isSplit && runTimeOffsetOf(first.element, setup_) != runTimeOffsetOf(second.element, setup_);
}

/// Whether a run-time value that is free of the loops' lengths can move the accesses apart.
bool Legality::isAvoidable(const Access& first, const Access& second) const {
  std::vector<Expr> lengths;
  addLengths(first.point.frame, setup_, lengths);
  addLengths(second.point.frame, setup_, lengths);
  const Root& root = *program_.siteOf(first.buffer).root;
  const Layout layout = delinearize({first.element, second.element}, root, setup_);
  for (std::size_t axis = 0; axis < layout.strides.size() && root.kind != Root::Kind::Private; ++axis) {
    const Polynomial distance = runTimeOffsetOf(layout.subscripts[0][axis] - layout.subscripts[1][axis], setup_);
    for (const Term& term : distance.terms())
      if (term.atoms.size() > 1 || !contains(lengths, term.atoms[0]))
        return first.buffer->element == second.buffer->element;
  }
  return false;
}

void Legality::checkPair(RootAccesses& root, std::size_t first, std::size_t second, std::size_t level) {
  const Access& earlier = *root.accesses[first];
  const Access& later = *root.accesses[second];
  const Var& loop = program_.chain[level].var;
  const auto allocation = accesses_.allocations.find(earlier.buffer);
  if (level < root.privateLevels || (!earlier.writes && !later.writes) || !isInLoop(earlier.point.frame, loop) ||
      !isInLoop(later.point.frame, loop) ||
      (allocation != accesses_.allocations.end() && isInLoop(allocation->second, loop)) ||
      areSeparated(root, earlier, later))
    return;
  const bool areUpdates =
      earlier.update != nullptr && later.update != nullptr && areCompatible(program_, *earlier.update, *later.update);
  const bool isDeclaredUpdate = areUpdates && isNamed(*earlier.update, level) && isNamed(*later.update, level);
  const std::optional<Conflict> conflict =
      findConflict(root, first, second, {loopsAbove(level), loop}, !isDeclaredUpdate);
  if (!conflict || followCarriedUpdate(earlier, later, level) || carryScan(earlier, later, level))
    return;
  // A bare directive does not say for which inner loops `independent` vouches.
  const bool isDeclared = directive_.slots || level == 0;
  const bool isTrusted = directive_.independent && isDeclared && !conflict->isProven;
  // Beside `bins[key]++`, the offset of `bins[n]++` does not keep it apart.
  const bool areScattered =
      areUpdates && !directive_.slots && std::ranges::any_of(root.accesses, [&](const Access* one) {
        return one->update != nullptr && !forms_.isAffine(one->element);
      });
  if (isOneReduction(program_, earlier.update, later.update)) {
    const bool staysInPlace = forms_.isAffine(earlier.element) && !uses(earlier.element.toExpr(), loop);
    if (!isTrusted || staysInPlace || isDeclaredUpdate) {
      carry(*earlier.update, level);
      carry(*later.update, level);
    }
  } else if (!isDeclaredUpdate && !areScattered && isDeclared && !isTrusted && isAvoidable(earlier, later)) {
    root.isSplit = true;
  } else if (isDeclaredUpdate || (areUpdates && !isTrusted)) {
    carryTogether(*earlier.update, *later.update, level);
  } else if (!isTrusted) {
    const Relation shown{loopsAbove(level), loop, true};
    reportDependence(earlier, later, findConflict(root, first, second, shown, !isDeclaredUpdate).value_or(*conflict),
                     level);
  }
}

frontend::Blame Legality::blame(std::size_t level, std::string target, std::string_view op) const {
  return {level, program_.chain[level].location, std::move(target), std::string(op)};
}

void Legality::reportDependence(const Access& first, const Access& second, const Conflict& conflict,
                                std::size_t level) const {
  for (const auto& [update, read] : {std::pair(&first, &second), std::pair(&second, &first)})
    if (update->update != nullptr && !read->writes && read->element == update->element &&
        isNamed(*update->update, level) && !isScanned(*update->update, level))
      throw Refusal({{Message::RunningValueRead,
                      program_.siteOf(read->buffer).location,
                      runningValueArguments(*update->update, load(read->buffer, {read->element.toExpr()}), level),
                      {},
                      blame(level, arrayOf(program_.siteOf(read->buffer)))}});
  if (first.leader != nullptr && first.leader == second.leader && isNamed(*first.leader, level) &&
      first.leader->target.as<Load>() != nullptr && !forms_.isAffine(Polynomial(first.leader->target.operand(0))))
    refuse(
        Message::ScatteredUpdate, factsOf(program_, first.leader->target).location,
        {factsOf(program_, first.leader->target).text,
         "only plain assignments can follow it; compute their values before the 'if', and assign them without loops"});
  const frontend::Diagnostics notes = describeConflict(program_, setup_, forms_, first, second, conflict);
  const std::string array = arrayOf(program_.siteOf(first.buffer));
  throw Refusal({{conflict.isProven ? Message::Dependence : Message::PossibleDependence,
                  notes[1].location,
                  {program_.chain[level].counter, array},
                  {},
                  blame(level, array)},
                 notes[0],
                 notes[1]});
}

} // namespace mdh::analysis

#include "frontend/analysis/homs.h"

#include "frontend/analysis/followers.h"
#include "frontend/analysis/nan_starts.h"
#include "frontend/analysis/results.h"
#include "frontend/analysis/scans.h"
#include "frontend/analysis/simplify.h"
#include "frontend/analysis/variables.h"
#include "ir/slice.h"

namespace mdh::analysis {
namespace {

class Distributor {
public:
  Distributor(const Program& program, std::size_t depth, const ArgumentBuffers& buffers, Setup& setup,
              const IndexForms& forms)
      : program_(program), depth_(depth), buffers_(buffers), setup_(setup), forms_(forms) {}

  Distribution run(const Updates& updates, const std::vector<Reduction>& reductions) {
    MarkedProgram marked = markUpdates(program_, updates, reductions, buffers_);
    Block& block = marked.body;
    results_ = std::move(marked.results);
    distribution_.bins = std::move(marked.bins);
    forEachStmt(block, [&](const Stmt& stmt) {
      if (winOf(stmt, results_) != nullptr)
        displace({stmt.as<If>()->then.begin() + 1, stmt.as<If>()->then.end()});
    });
    for (const OuterVariable& variable : program_.outerVariables)
      placeOuter(variable, block);
    const std::vector<Hom> homs = homsAt(0, block, {});
    checkScans(homs, results_);
    for (const Hom& hom : homs)
      distribution_.homs.push_back(finalized(hom, loops_));
    distribution_.homs = withNanStartsReplaced(std::move(distribution_.homs));
    return std::move(distribution_);
  }

private:
  Carried* resultFor(const Var& variable) {
    const auto found =
        std::ranges::find_if(results_, [&](const auto& one) { return one.second.target == Expr(variable); });
    return found == results_.end() ? nullptr : &found->second;
  }

  bool isCarried(const Var& variable, std::size_t level, const Block& block) {
    const Carried* result = resultFor(variable);
    return (result != nullptr && result->level <= level) || followersIn(block, results_, level).contains(variable);
  }

  std::optional<Parts> split(std::size_t level, const Block& block) const {
    const auto loop = std::ranges::find_if(block, [&](const Stmt& stmt) {
      return level < depth_ && stmt.as<For>() != nullptr && stmt.as<For>()->var == program_.chain[level].var;
    });
    if (loop == block.end())
      return std::nullopt;
    return Parts{{block.begin(), loop}, *loop->as<For>(), {loop + 1, block.end()}};
  }

  static Block joined(Parts parts) {
    parts.before.emplace_back(std::move(parts.loop));
    append(parts.before, std::move(parts.after));
    return std::move(parts.before);
  }

  /// Gives each iteration its own variable, and reports its value if the iteration assigns it.
  Block withLastValue(const Block& body, std::size_t level, const Var& variable, const Var& result) {
    std::optional<Parts> parts = split(level, body);
    if (parts && !mentions(parts->before, variable) && !mentions(parts->after, variable) &&
        !isCarried(variable, level, body)) {
      parts->loop.body = withLastValue(parts->loop.body, level + 1, variable, result);
      return joined(std::move(*parts));
    }
    Block report{Update{result, zeroOf(Scalar::I64), {variable}}};
    Block own = body;
    if (Block probe = body; probe.emplace_back(Let{variable, variable}), readsOnEntry(probe, variable)) {
      const Var isAssigned = makeVar(variable->name + "_assigned", Scalar::Bool);
      own = replaceStmts(body, [&](const Stmt& stmt) -> std::optional<Block> {
        if (stmt.as<Assign>() == nullptr || stmt.as<Assign>()->var != variable)
          return std::nullopt;
        return Block{stmt, Assign{isAssigned, boolConstant(true)}};
      });
      own.insert(own.begin(), Declare{isAssigned, boolConstant(false)});
      report = {If{isAssigned, std::move(report)}};
    }
    declareIn(own, variable);
    append(own, std::move(report));
    return own;
  }

  /// Moves a variable of the user's into its home if the homs must start from it or leave a value there.
  void placeOuter(const OuterVariable& outer, Block& block) {
    const bool isReduced = isCarried(outer.var, 0, block);
    if (!isReduced && !(outer.isReadAfterwards && assignedIn(block).contains(outer.var)))
      return;
    std::erase_if(
        block, [&](const Stmt& stmt) { return stmt.as<Declare>() != nullptr && stmt.as<Declare>()->var == outer.var; });
    const Element home{outer.home, {}};
    std::optional<Parts> parts = split(0, block);
    if (isReduced || !parts || !assignedIn(parts->loop.body).contains(outer.var)) {
      block = demote(block, outer.var, home);
      retarget(outer.var, home, outer.root->kind == Root::Kind::Sealed && isReduced);
      return;
    }
    const Var result = makeVar(outer.var->name + "_position", Scalar::I64);
    results_[result] = {.target = load(outer.home, {}), .facts = factsOf(program_, outer.var), .keepsLastValue = true};
    parts->loop.body = withLastValue(parts->loop.body, 1, outer.var, result);
    parts->before = demote(parts->before, outer.var, home);
    parts->after = demote(parts->after, outer.var, home);
    block = joined(std::move(*parts));
  }

  void retarget(const Var& variable, const Element& element, bool ownsTarget) {
    if (Carried* result = resultFor(variable)) {
      result->target = load(element.buffer, element.subscripts);
      result->ownsTarget = ownsTarget;
    }
  }

  const void* storageOf(const Buffer& buffer) const { return buffers_.storageOf(buffer); }

  std::vector<const void*> writtenBy(const Block& block) const {
    std::vector<const void*> written;
    for (const Buffer& buffer : storedIn(block))
      written.push_back(storageOf(buffer));
    for (const Var& result : resultsIn(block))
      for (const Var& component : componentsOf(result, results_))
        if (const auto* element = results_.at(component).target.as<Load>())
          written.push_back(storageOf(element->buffer));
    return written;
  }

  bool readsAny(const Block& block, const std::vector<const void*>& storages) const {
    return std::ranges::any_of(loadedIn(block), [&](const Buffer& one) { return contains(storages, storageOf(one)); });
  }

  void displace(const Block& block) { distribution_.displaced.merge(loadedIn(block)); }

  [[noreturn]] void cannotCut(std::size_t level) const {
    throw Obstacle(Message::UnsupportedShape, program_.chain[level].location, {program_.chain[level].counter});
  }

  /// Moves into the loop each variable that it assigns: legality has shown that it carries none but reductions.
  void privatize(std::size_t level, Parts& parts) {
    const VarSet assigned = assignedIn(parts.loop.body), followers = followersIn(parts.loop.body, results_, level);
    for (const Stmt& stmt : Block(parts.before)) {
      const auto* declare = stmt.as<Declare>();
      if (declare == nullptr || !assigned.contains(declare->var) || followers.contains(declare->var))
        continue;
      if (readsOnEntry(parts.after, declare->var))
        cannotCut(level);
      const Var outside = makeVar(declare->var->name, declare->var->type);
      parts.before = renamed(parts.before, declare->var, outside);
      parts.after = renamed(parts.after, declare->var, outside);
      declareIn(parts.loop.body, declare->var);
    }
  }

  /// The `Let`s before the loop that give the same value anywhere in the block, as far as `user` needs them.
  Block recomputedFor(const Block& user, const Parts& parts) const {
    const std::vector<const void*> written = writtenBy(joined(parts));
    VarSet fixed = runningValuesOf(results_);
    Block lets;
    for (const Stmt& stmt : parts.before) {
      const auto* let = stmt.as<Let>();
      if (let != nullptr && !usesAny(let->value, fixed) && !readsAny({stmt}, written))
        lets.push_back(stmt);
      else
        fixed.merge(declaredIn({stmt}));
    }
    return withoutDeadCode(lets, readIn(user));
  }

  static Block withPrefix(Block prefix, const Block& block) {
    append(prefix, block);
    return prefix;
  }

  bool isPerfect(std::size_t level, const Block& block) const {
    const std::optional<Parts> parts = split(level, block);
    if (!parts)
      return true;
    const auto isLet = [](const Stmt& stmt) { return stmt.as<Let>() != nullptr; };
    return parts->after.empty() && std::ranges::all_of(parts->before, isLet) &&
           recomputedFor(parts->loop.body, *parts).size() ==
               withoutDeadCode(parts->before, readIn(parts->loop.body)).size() &&
           isPerfect(level + 1, parts->loop.body);
  }

  std::vector<Hom> homsOfLoop(std::size_t level, const For& loop, const Block& prefix, const Domain& domain) {
    const std::optional<Domain> inner = domain.with(loop, setup_, forms_);
    if (!inner)
      throw Obstacle(Message::IrregularBounds, program_.chain[level].location, {program_.chain[level].counter});
    loops_[loop.var] = inner->loops.at(loop.var);
    return homsAt(level + 1, withPrefix(prefix, loop.body), *inner);
  }

  /// Starts an accumulator from the variable's value before the loop, and hands the result to the code after it.
  static void fuseVariable(const Var& variable, const Var& result, Hom& hom) {
    const auto declaration = std::ranges::find_if(hom.init, [&](const Stmt& stmt) {
      return stmt.as<Declare>() != nullptr && stmt.as<Declare>()->var == variable;
    });
    const bool isOnlyDeclared = !mentions(hom.init, variable);
    if (isOnlyDeclared)
      *declaration = Assign{result, declaration->as<Declare>()->value};
    else
      hom.init.emplace_back(Assign{result, variable});
    if (assignedIn(hom.finish).contains(variable))
      hom.finish.insert(hom.finish.begin(),
                        isOnlyDeclared ? Stmt(Declare{variable, result}) : Assign{variable, result});
    else
      hom.finish = substitute(hom.finish, {{variable, result}});
  }

  /// `C[i][j] = 0; for (k) C[i][j] += ...` needs to store only once.
  bool fuseElement(Accumulator& result, Hom& hom) const {
    const Element target = *result.target;
    const auto isSame = [](const Expr& one, const Expr& other) { return Polynomial(one) == Polynomial(other); };
    const std::vector storage{storageOf(target.buffer)};
    const auto last = std::ranges::find_if(hom.init.rbegin(), hom.init.rend(), [&](const Stmt& stmt) {
      return readsAny({stmt}, storage) || contains(writtenBy({stmt}), storage[0]);
    });
    const Store* store = last == hom.init.rend() ? nullptr : last->as<Store>();
    if (store == nullptr || store->buffer != target.buffer || result.op == Combine::All || result.op == Combine::Any ||
        !std::ranges::equal(store->subscripts, target.subscripts, isSame))
      return false;
    *last = Assign{result.var, store->value};
    hom.finish.insert(hom.finish.begin(), Store{target.buffer, target.subscripts, result.var});
    result.target.reset();
    result.writesOnlyChanges = false;
    return true;
  }

  bool fuseStart(Accumulator& result, Hom& hom) const {
    const Carried& carried = results_.at(result.var);
    const bool joinsInFinish = (!result.followers.empty() && !result.user) || carried.half;
    for (const Var& component : componentsOf(result.var, results_)) {
      const Var* variable = results_.at(component).target.as<Var>();
      if (variable != nullptr && !declaredIn(hom.init).contains(*variable))
        return false;
      if (variable != nullptr && !joinsInFinish)
        fuseVariable(*variable, component, hom);
    }
    return joinsInFinish || carried.target.as<Var>() != nullptr ||
           (result.followers.empty() && fuseElement(result, hom));
  }

  /// The whole block as one hom, if the loop is a perfect nest of reduced dimensions.
  std::optional<Hom> fuse(std::size_t level, const Parts& parts, const Domain& domain) {
    const std::vector<Var> results = resultsIn(parts.loop.body);
    const auto startsHere = [&](const Var& one) {
      return results_.at(one).level == level && !results_.at(one).keepsLastValue && !results_.at(one).bins;
    };
    if (results.empty() || !std::ranges::all_of(results, startsHere) || !resultsIn(parts.before).empty() ||
        !resultsIn(parts.after).empty() || !isPerfect(level + 1, parts.loop.body))
      return std::nullopt;
    const Block prefix = recomputedFor(parts.loop.body, parts);
    if (isNeededBy(parts.before, {parts.loop}, declaredIn(prefix)))
      return std::nullopt;
    std::vector<Hom> homs = homsOfLoop(level, parts.loop, prefix, domain);
    if (homs.size() != 1)
      return std::nullopt;
    Hom& hom = homs[0];
    for (std::size_t position = 0; position < hom.dimensions.size(); ++position)
      if (hom.dimensions[position].reduced != (position >= level))
        return std::nullopt;
    hom.init = withPrefix(parts.before, hom.init);
    append(hom.finish, parts.after);
    VarSet started;
    for (Accumulator& result : hom.results) {
      if (!fuseStart(result, hom))
        return std::nullopt;
      std::ranges::copy(result.components(), std::inserter(started, started.end()));
    }
    std::vector<const void*> stored;
    for (const Buffer& buffer : storedIn(hom.body))
      stored.push_back(storageOf(buffer));
    if (!storedIn(hom.init).empty() || readsAny(hom.init, stored))
      return std::nullopt;
    if (hasStores(hom.body))
      displace(hom.init);
    started.merge(readIn(hom.finish));
    started.merge(assignedIn(hom.finish));
    hom.init = withoutDeadCode(hom.init, started);
    return std::move(hom);
  }

  /// Whether `user` needs a variable, other than the recomputed ones, or an array that `block` declares.
  static bool isNeededBy(const Block& block, const Block& user, const VarSet& recomputed) {
    const VarSet read = readIn(user);
    return usesArrayOf(block, user) || std::ranges::any_of(declaredIn(block), [&](const Var& variable) {
             return read.contains(variable) && !recomputed.contains(variable);
           });
  }

  static bool usesArrayOf(const Block& block, const Block& user) {
    const BufferSet used = accessedIn(user);
    return std::ranges::any_of(allocatedIn(block), [&](const Buffer& array) { return used.contains(array); });
  }

  /// Gives each value that crosses a cut an element for each point of the domain.
  void expand(std::size_t level, Parts& parts, const Domain& domain) {
    const Block later = withPrefix({parts.loop}, parts.after);
    if (usesArrayOf(parts.before, later))
      cannotCut(level);
    const VarSet recomputed = declaredIn(recomputedFor(later, parts));
    for (const Stmt& stmt : Block(parts.before)) {
      if (stmt.as<Let>() == nullptr && stmt.as<Declare>() == nullptr)
        continue;
      const Var variable = stmt.as<Let>() != nullptr ? stmt.as<Let>()->var : stmt.as<Declare>()->var;
      if (recomputed.contains(variable) || (!mentions(later, variable) && resultFor(variable) == nullptr))
        continue;
      if (!readIn({parts.loop}).contains(variable) && resultFor(variable) == nullptr &&
          !readsOnEntry(parts.after, variable)) {
        declareIn(parts.after, variable);
        continue;
      }
      const Element element = temporaryFor(variable, domain);
      parts = *split(level, demote(joined(parts), variable, element));
      retarget(variable, element, true);
    }
  }

  std::vector<Hom> leaves(const Block& block, const Domain& domain) {
    return homsFor(block, domain, results_, buffers_, distribution_.displaced);
  }

  std::vector<Hom> homsAt(std::size_t level, const Block& block, const Domain& domain) {
    std::optional<Parts> parts = split(level, block);
    if (!parts && level < depth_ && findLoop(block, program_.chain[level].var) != nullptr)
      cannotCut(level);
    if (!parts)
      return leaves(block, domain);
    privatize(level, *parts);
    gatherScans(*parts, level, results_, buffers_, distribution_.displaced);
    VarSet targets;
    for (const auto& [variable, result] : results_)
      if (const Var* target = result.target.as<Var>())
        targets.insert(*target);
    parts = split(level, tidyDeclarations(joined(*parts), targets));
    if (std::optional<Hom> whole = fuse(level, *parts, domain))
      return {std::move(*whole)};

    expand(level, *parts, domain);
    const Block forAfter = recomputedFor(parts->after, *parts);
    const Block forLoop = recomputedFor(parts->loop.body, *parts);
    if (hasStores(joined(*parts)))
      displace(withPrefix(forAfter, forLoop));
    std::vector<Hom> homs;
    if (std::optional<Hom> started = fuse(level, {parts->before, parts->loop, {}}, domain)) {
      homs.push_back(std::move(*started));
    } else {
      homs = leaves(parts->before, domain);
      std::ranges::move(homsOfLoop(level, parts->loop, forLoop, domain), std::back_inserter(homs));
    }
    std::ranges::move(leaves(withPrefix(forAfter, parts->after), domain), std::back_inserter(homs));
    return homs;
  }

  const Program& program_;
  std::size_t depth_;
  const ArgumentBuffers& buffers_;
  Setup& setup_;
  const IndexForms& forms_;
  Results results_;
  Substitution loops_;
  Distribution distribution_;
};

} // namespace

Distribution distribute(const Program& program, std::size_t depth, const Updates& updates,
                        const std::vector<Reduction>& reductions, const ArgumentBuffers& buffers, Setup& setup,
                        const IndexForms& forms) {
  return Distributor(program, depth, buffers, setup, forms).run(updates, reductions);
}

} // namespace mdh::analysis

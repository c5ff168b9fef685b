#include "frontend/analysis/scans.h"

#include "frontend/analysis/followers.h"
#include "frontend/analysis/variables.h"
#include "ir/slice.h"

#include <span>

namespace mdh::analysis {
namespace {

[[noreturn]] void cannotCut(const Carried& result) {
  throw Obstacle(Message::UnsupportedShape, result.facts.location, {result.facts.text});
}

bool updates(const Block& block, const Var& result) { return contains(resultsIn(block), result); }

bool reads(const Block& block, const std::vector<Var>& variables) {
  const VarSet read = readIn(block);
  return std::ranges::any_of(variables, [&](const Var& variable) { return read.contains(variable); });
}

bool isRunning(const Carried& result) { return result.isScan && !result.bins; }

/// Copies of the running value from here on.
Substitution snapshot(const std::vector<Var>& components, Block& block) {
  Substitution copies;
  for (const Var& component : components) {
    const Var copy = makeVar(component->name, component->type);
    block.emplace_back(Let{copy, component});
    copies[component] = copy;
  }
  return copies;
}

/// `for (j) total += x;` becomes `part = 0; for (j) part += x; total += part;`.
void reduceWithinLoop(Parts& parts, const Var& scan, std::size_t level, Results& results) {
  const Combine op = results.at(scan).op;
  if (op > Combine::Xor || replacesNan(op))
    return;
  const Var variable = makeVar(scan->name + "_part", scan->type), result = makeVar(variable->name, scan->type);
  results[result] = {.target = variable, .op = op, .facts = results.at(scan).facts, .level = level};
  parts.before.emplace_back(Declare{variable, identityOf(op, scan->type.scalar)});
  parts.loop.body = substitute(parts.loop.body, {{scan, result}});
  parts.after.insert(parts.after.begin(), Update{scan, variable});
}

/// Moves the statements before the loop that name the scan behind it, as `offset[i] = total` in an exclusive scan.
void sink(Parts& parts, const Var& scan, const Results& results, const ArgumentBuffers& buffers, BufferSet& displaced) {
  std::vector<Var> needed = componentsOf(scan, results);
  Block kept, sunk, passed;
  for (const Stmt& stmt : parts.before) {
    const bool sinks = reads({stmt}, needed) || updates({stmt}, scan);
    (sinks ? sunk : kept).push_back(stmt);
    if (sinks)
      std::ranges::copy(declaredIn({stmt}), std::back_inserter(needed));
    else if (!sunk.empty())
      passed.push_back(stmt);
  }
  passed.emplace_back(parts.loop);
  const auto touchesAny = [&](const BufferSet& some, const BufferSet& others) {
    return std::ranges::any_of(some, [&](const Buffer& one) {
      return std::ranges::any_of(
          others, [&](const Buffer& other) { return buffers.storageOf(one) == buffers.storageOf(other); });
    });
  };
  const auto disturbs = [&](const Block& writer, const Block& other) {
    BufferSet written = storedIn(writer);
    VarSet changed = assignedIn(writer);
    for (const Var& result : resultsIn(writer))
      for (const Var& component : componentsOf(result, results))
        if (const Expr& target = results.at(component).target; target.as<Load>() != nullptr)
          written.insert(target.as<Load>()->buffer);
        else
          changed.insert(*target.as<Var>());
    return touchesAny(written, accessedIn(other)) ||
           std::ranges::any_of(changed, [&](const Var& one) { return mentions(other, one); });
  };
  const auto isAssignedLater = [&](const Var& variable) { return mentions(passed, variable); };
  if (mayExit(parts.before) || std::ranges::any_of(needed, isAssignedLater) || disturbs(sunk, passed) ||
      disturbs(passed, sunk))
    return;
  displaced.merge(accessedIn(sunk));
  append(sunk, std::move(parts.after));
  parts.before = std::move(kept);
  parts.after = std::move(sunk);
}

class Cutter {
public:
  Cutter(const Domain& domain, const Results& results, const ArgumentBuffers& buffers, BufferSet& displaced)
      : domain_(domain), results_(results), buffers_(buffers), displaced_(displaced) {}

  std::vector<Block> run(Block block) {
    std::vector<Block> blocks;
    while (const std::optional<Kind> kind = kindToCutOff(block))
      blocks.push_back(cutOff(*kind, block));
    blocks.push_back(std::move(block));
    return blocks;
  }

private:
  bool isScanOf(const Kind& kind, const Var& result) const {
    return isRunning(results_.at(result)) && kindOf(results_.at(result), domain_) == kind;
  }

  std::vector<Var> scansIn(const Block& block, const std::function<bool(const Var&)>& test) const {
    std::vector<Var> components;
    for (const Var& result : resultsIn(block))
      if (isRunning(results_.at(result)) && test(result))
        std::ranges::copy(componentsOf(result, results_), std::back_inserter(components));
    return components;
  }

  /// One whose terms need no other kind's running values. None if the block can stay whole.
  std::optional<Kind> kindToCutOff(const Block& block) const {
    std::optional<Var> stuck;
    for (const Var& result : resultsIn(block)) {
      Kind kind = kindOf(results_.at(result), domain_);
      if (!isRunning(results_.at(result)))
        continue;
      const auto isOwn = [&](const Var& one) { return isScanOf(kind, one); };
      const auto isForeign = [&](const Var& one) { return kindOf(results_.at(one), domain_) != kind; };
      const auto isForeignScan = [&](const Var& one) { return isForeign(one) && results_.at(one).isScan; };
      if (std::ranges::none_of(resultsIn(block), isForeignScan) &&
          !reads(sliceOf(block, results_, isForeign, false), scansIn(block, isOwn)))
        return std::nullopt;
      if (!reads(sliceOf(block, results_, isOwn, false), scansIn(block, isForeign)))
        return kind;
      stuck = result;
    }
    if (stuck)
      cannotCut(results_.at(*stuck));
    return std::nullopt;
  }

  /// An element for each point: one that the rest overwrites and does not read, or else one of a temporary.
  Element homeFor(const Var& value, const Block& rest) {
    for (const Stmt& stmt : rest) {
      const auto* store = stmt.as<Store>();
      if (store == nullptr || store->buffer->memory != Memory::Argument || store->buffer->element != value->type ||
          borrowed_.contains(store->buffer) || mayExit(rest))
        continue;
      const Expr element = substitute(load(store->buffer, store->subscripts), domain_.loops);
      int uses = 0;
      const auto count = [&](const Buffer& other) {
        uses += buffers_.storageOf(other) == buffers_.storageOf(store->buffer) ? 1 : 0;
      };
      forEachStmt(rest,
                  [&](const Stmt& other) { other.as<Store>() != nullptr ? count(other.as<Store>()->buffer) : void(); });
      std::ranges::for_each(loadedIn(rest), count);
      if (uses == 1 && !usesAny(element, declaredIn(rest)) && !usesAny(element, runningValuesOf(results_)) &&
          std::ranges::none_of(store->subscripts, readsMemory) &&
          std::ranges::all_of(domain_.dimensions,
                              [&](const Dimension& each) { return ir::uses(element, each.index); })) {
        borrowed_.insert(store->buffer);
        displaced_.merge(loadedIn(rest));
        return {store->buffer, store->subscripts};
      }
    }
    return temporaryFor(value, domain_);
  }

  /// The same code, reading copies that are made after each update. Within a loop that updates, it reads the originals.
  static Block withSnapshots(const Block& block, const std::vector<Var>& components, Substitution current) {
    Block result;
    for (const Stmt& stmt : block) {
      const bool changes = std::ranges::any_of(components, [&](const Var& one) { return updates({stmt}, one); });
      if (changes && isLoop(stmt))
        result.push_back(stmt);
      else
        result.push_back(mapParts(
            stmt, [&](const Expr& expr) { return substitute(expr, current); },
            [&](const Block& inner) { return withSnapshots(inner, components, current); }));
      if (changes)
        current = snapshot(components, result);
    }
    return result;
  }

  /// Returns the scans of this kind, which now keep their running values in memory, and leaves the rest in `block`.
  Block cutOff(const Kind& kind, Block& block) {
    const auto isOwn = [&](const Var& one) { return isScanOf(kind, one); };
    const std::vector<Var> components = scansIn(block, isOwn);
    Block versioned;
    const Substitution first = snapshot(components, versioned);
    append(versioned, withSnapshots(block, components, first));
    const VarSet original = declaredIn(block);
    block = sliceOf(versioned, results_, std::not_fn(isOwn), true);
    const auto isSnapshot = [&](const Stmt& stmt) {
      return stmt.as<Let>() != nullptr && !original.contains(stmt.as<Let>()->var);
    };
    Block stores;
    for (Stmt& stmt : block) {
      if (!isSnapshot(stmt))
        continue;
      Let& let = std::get<Let>(stmt.kind);
      const auto [buffer, subscripts] = homeFor(let.var, block);
      stores.emplace_back(Store{buffer, subscripts, let.var});
      let.value = load(buffer, subscripts);
    }
    std::unordered_map<Var, Element> branchHomes; // A copy that is made in a branch is stored there.
    block = replaceStmts(block, [&](const Stmt& stmt) -> std::optional<Block> {
      if (!isSnapshot(stmt) || stmt.as<Let>()->value.as<Var>() == nullptr)
        return std::nullopt;
      const Var& copy = stmt.as<Let>()->var;
      const auto& [buffer, subscripts] = branchHomes[copy] = temporaryFor(copy, domain_);
      return Block{Let{copy, load(buffer, subscripts)}};
    });
    if (reads(block, components))
      cannotCut(results_.at(components.front()));
    Block own = replaceStmts(versioned, [&](const Stmt& stmt) -> std::optional<Block> {
      if (const auto* let = stmt.as<Let>(); let != nullptr && branchHomes.contains(let->var))
        return Block{stmt, Store{branchHomes.at(let->var).buffer, branchHomes.at(let->var).subscripts, let->var}};
      const bool isDropped = winOf(stmt, results_) != nullptr || isSharedStore(stmt);
      return isDropped ? std::optional(Block()) : std::nullopt;
    });
    append(own, std::move(stores));
    return sliceOf(own, results_, isOwn, true);
  }

  const Domain& domain_;
  const Results& results_;
  const ArgumentBuffers& buffers_;
  BufferSet& displaced_;
  BufferSet borrowed_;
};

} // namespace

VarSet runningValuesOf(const Results& results) {
  VarSet values;
  for (const auto& [variable, result] : results)
    if (isRunning(result))
      std::ranges::copy(componentsOf(variable, results), std::inserter(values, values.end()));
  return values;
}

void gatherScans(Parts& parts, std::size_t level, Results& results, const ArgumentBuffers& buffers,
                 BufferSet& displaced) {
  Block whole = parts.before;
  append(whole, parts.loop.body);
  append(whole, parts.after);
  for (const Var& scan : resultsIn(whole)) {
    if (!isRunning(results.at(scan)) || results.at(scan).level >= level)
      continue;
    const std::vector<Var> components = componentsOf(scan, results);
    const auto names = [&](const Block& block) { return reads(block, components) || updates(block, scan); };
    if (updates(parts.loop.body, scan) && !reads(parts.loop.body, components) &&
        (names(parts.before) || names(parts.after)))
      reduceWithinLoop(parts, scan, level, results);
    if (!updates(parts.loop.body, scan) && !updates(parts.after, scan)) {
      const Substitution copies = snapshot(components, parts.before);
      parts.loop.body = substitute(parts.loop.body, copies);
      parts.after = substitute(parts.after, copies);
    } else if (!names(parts.loop.body) && names(parts.before)) {
      sink(parts, scan, results, buffers, displaced);
    }
  }
}

std::vector<Block> cutBetweenScans(const Block& block, const Domain& domain, const Results& results,
                                   const ArgumentBuffers& buffers, BufferSet& displaced) {
  return Cutter(domain, results, buffers, displaced).run(block);
}

void checkScans(const std::vector<Hom>& homs, const Results& results) {
  for (const auto& [variable, result] : results) {
    if (!result.isScan && !result.user)
      continue;
    const std::vector<Var> components = componentsOf(variable, results);
    const auto readsBins = [&](const Block& block) {
      return result.bins && loadedIn(block).contains(result.target.as<Load>()->buffer);
    };
    const auto owns = [&](const Hom& hom) { return std::ranges::count(hom.results, variable, &Accumulator::var) > 0; };
    if (std::ranges::count_if(homs, owns) > 1)
      cannotCut(result);
    for (const Hom& hom : result.isScan ? std::span(homs) : std::span<const Hom>()) {
      const auto sharesBins = [&](const Accumulator& other) {
        return other.bins && result.bins && other.target->buffer == result.target.as<Load>()->buffer;
      };
      if (owns(hom) ? std::ranges::count_if(hom.results, sharesBins) > 1
                    : reads(hom.init, components) || reads(hom.body, components) || reads(hom.finish, components) ||
                          readsBins(hom.body) || readsBins(hom.init) || readsBins(hom.finish))
        cannotCut(result);
      VarSet updated;
      for (const Accumulator& each : hom.results)
        updated.insert(each.var);
      if (owns(hom) && (!scanLevelsOf(hom) || readsBins(updatesOf(hom.body, updated))))
        throw Obstacle(Message::ScanOfItself, result.facts.location, {result.facts.text});
    }
  }
}

} // namespace mdh::analysis

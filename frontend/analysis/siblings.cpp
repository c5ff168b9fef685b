#include "frontend/analysis/siblings.h"

#include "frontend/analysis/simplify.h"
#include "frontend/analysis/variables.h"
#include "ir/slice.h"

#include <ranges>

namespace mdh::analysis {
namespace {

/// Loops of a smaller constant length run best unrolled, within one iteration.
constexpr std::int64_t shortestDimension = 16;
constexpr std::size_t maxParts = 16;

bool holdsLoop(const Stmt& stmt) { return anyStmt({stmt}, isLoop); }

/// The loops that could have slots if the block were the body of a loop with one.
std::vector<const For*> chainIn(const Block& outermost) {
  std::vector<const For*> chain;
  for (const Block* block = &outermost; std::ranges::count_if(*block, holdsLoop) == 1;) {
    const For* loop = std::ranges::find_if(*block, holdsLoop)->as<For>();
    if (loop == nullptr)
      break;
    chain.push_back(loop);
    block = &loop->body;
  }
  return chain;
}

/// Cuts after each loop but the last.
std::vector<Block> cut(const Block& body) {
  std::vector<Block> parts(1);
  std::ptrdiff_t loops = std::ranges::count_if(body, holdsLoop);
  for (const Stmt& stmt : body) {
    parts.back().push_back(stmt);
    if (holdsLoop(stmt) && --loops > 0)
      parts.emplace_back();
  }
  return parts;
}

bool hasTwoLongLoops(const Block& part) {
  return std::ranges::count_if(chainIn(part), [](const For* loop) {
           return asInteger(loop->end).value_or(shortestDimension) >= shortestDimension;
         }) >= 2;
}

bool hasOnlyItsOwnArrays(const Block& part) {
  BufferSet used = accessedIn(part);
  for (const Buffer& own : allocatedIn(part))
    used.erase(own);
  return std::ranges::none_of(used, [](const Buffer& buffer) { return buffer->memory == Memory::Private; });
}

class Siblings {
public:
  Siblings(const Program& program, const Legality& legality, std::size_t depth, ArgumentBuffers& buffers, Setup& setup,
           IndexForms& forms)
      : whole_(program), legality_(legality), depth_(depth), buffers_(buffers), setup_(setup), forms_(forms) {
    for (const OuterVariable& outer : program.outerVariables)
      if (outer.isReadAfterwards)
        results_.insert(outer.var);
    if (findLoops() && hasPlainWrites())
      parts_ = cut(loops_.back()->body);
  }

  bool mayHideContraction() const { return parts_.size() > 1 && std::ranges::any_of(parts_, hasTwoLongLoops); }

  /// None unless some part reduces, and has at least `dimensions`.
  std::optional<Distribution> distributeAll(std::size_t dimensions, const Updates& updates,
                                            ArgumentBuffers::Execution& execution) {
    if (parts_.empty() || parts_.size() > maxParts || !std::ranges::all_of(parts_, hasOnlyItsOwnArrays))
      return std::nullopt;
    Program program = whole_;
    std::vector<Block> parts = parts_;
    if (!passValuesOn(parts, program))
      return std::nullopt;
    Distribution all;
    all.displaced = loadedIn(buffers_.withViews(repeated_));
    ArgumentBuffers::Execution planned = execution;
    planned.depth = depth_;
    for (const Block& part : parts)
      if (!distributePart(part, program, updates, planned, all))
        return std::nullopt;
    if (std::ranges::none_of(
            all.homs, [&](const Hom& hom) { return hom.dimensions.size() >= dimensions && !hom.results.empty(); }))
      return std::nullopt;
    execution = std::move(planned);
    return all;
  }

private:
  bool isRepeatable(const Expr& value) const {
    return !anyLoad(value, [&](const Buffer& site) { return legality_.accesses().isWritten(site); });
  }

  /// Each part repeats the code around the innermost loop of the chain, so that code may only name values.
  bool findLoops() {
    const Block* block = &whole_.body;
    for (std::size_t level = 0; level < depth_; ++level) {
      for (const Stmt& stmt : *block) {
        if (stmt.as<For>() != nullptr && stmt.as<For>()->var == whole_.chain[level].var)
          loops_.push_back(stmt.as<For>());
        else if ((stmt.as<Let>() != nullptr || stmt.as<Declare>() != nullptr) && isRepeatable(expressionsOf(stmt)[0]))
          repeated_.push_back(stmt);
        else
          return false;
      }
      if (loops_.size() == level || !isRepeatable(loops_.back()->end - loops_.back()->begin))
        return false;
      block = &loops_.back()->body;
    }
    return true;
  }

  /// The parts' guards on strides must not need values that other parts compute.
  bool hasPlainWrites() const {
    const auto isPlainLoop = [&](const Frame* frame) {
      const auto isData = [&](const Var& one) { return !setup_.isUniform(one) && !forms_.followsLoops(one); };
      return !frame->var || (isSpeculatable(frame->begin) && isSpeculatable(frame->end) &&
                             !anyVariable(frame->begin, isData) && !anyVariable(frame->end, isData));
    };
    const auto isPlain = [&](const Access* access) {
      return forms_.isAffine(access->element) && std::ranges::all_of(pathTo(access->point.frame), isPlainLoop);
    };
    return whole_.privates.empty() && std::ranges::all_of(legality_.writtenRoots(), [&](const RootAccesses& root) {
             return !root.isSplit &&
                    (root.root->kind == Root::Kind::Private || std::ranges::all_of(root.accesses, isPlain));
           });
  }

  /// An element for each iteration of the chain. None unless the loops form a box.
  std::optional<Element> temporaryFor(const Var& variable, Program& program) {
    Expr size = indexConstant(1);
    Expr position = indexConstant(0);
    for (const For* loop : loops_) {
      if (asInteger(loop->begin) != 0 || !setup_.isUniform(loop->end))
        return std::nullopt;
      const Expr count = setup_.name(maxOf(loop->end, indexConstant(0)), loop->var->name + "_count");
      size = size * count;
      position = position * count + loop->var;
    }
    const Buffer buffer = makeBuffer({.name = variable->name,
                                      .element = storedTypeOf(variable->type.scalar),
                                      .memory = Memory::Temporary,
                                      .shape = {setup_.name(size, "iterations")}});
    program.sites[buffer] = {&program.roots.emplace_back(Root{Root::Kind::Sealed, variable->name}), variable->name};
    return Element{buffer, {position}};
  }

  /// Hands a variable from the parts that set it to those that use it.
  bool passOn(const Var& variable, std::vector<Block>& parts, Program& program) {
    const auto sets = [&](const Block& part) {
      return declaredIn(part).contains(variable) || assignedIn(part).contains(variable);
    };
    const auto touches = [&](const Block& part) { return sets(part) || mentions(part, variable); };
    if (std::ranges::count_if(parts, touches) < 2)
      return true;
    const Block& body = loops_.back()->body;
    const bool isLocal = declaredIn(body).contains(variable);
    if (results_.contains(variable) || (!isLocal && readsOnEntry(body, variable)))
      return false;
    std::optional<Element> element;
    bool isWanted = false;
    for (Block& part : std::views::reverse(parts)) {
      const bool declares = declaredIn(part).contains(variable);
      if (isWanted && sets(part)) {
        part.emplace_back(Store{element->buffer, element->subscripts, cast(element->buffer->element.scalar, variable)});
        isWanted = false;
      }
      if (declares || !mentions(part, variable))
        continue;
      Expr value = zeroOf(variable->type.scalar);
      if (readsOnEntry(part, variable)) {
        element = element ? element : temporaryFor(variable, program);
        if (!element)
          return false;
        value = cast(variable->type.scalar, load(element->buffer, element->subscripts));
        isWanted = true;
      }
      part.insert(part.begin(), isLocal ? Stmt(Declare{variable, value}) : Assign{variable, value});
    }
    return true;
  }

  /// Later parts compute a `Let` again where they can, and get all other values through memory.
  bool passValuesOn(std::vector<Block>& parts, Program& program) {
    std::vector<Var> passed;
    forEachStmt(loops_.back()->body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>())
        addOnce(passed, assign->var);
    });
    Block lets;
    for (Block& part : parts) {
      Block whole = lets;
      for (const Stmt& stmt : part) {
        const auto* let = stmt.as<Let>();
        if (const auto* declare = stmt.as<Declare>())
          addOnce(passed, declare->var);
        else if (let != nullptr && isRepeatable(let->value) && !usesAny(let->value, {passed.begin(), passed.end()}))
          lets.push_back(stmt);
        else if (let != nullptr)
          passed.push_back(let->var);
      }
      append(whole, std::move(part));
      part = std::move(whole);
    }
    append(repeated_, std::move(lets));
    return std::ranges::all_of(passed, [&](const Var& variable) { return passOn(variable, parts, program); });
  }

  Block withChainAround(const Block& part) const {
    const Block body = replaceStmts(whole_.body, [&](const Stmt& stmt) -> std::optional<Block> {
      const For* loop = loops_.back();
      if (stmt.as<For>() != loop)
        return std::nullopt;
      return Block{For{loop->var, loop->begin, loop->end, loop->step, part}};
    });
    return tidyDeclarations(withoutDeadCode(body, results_), outerVariablesOf(whole_));
  }

  static void noteReductions(const std::vector<Reduction>& reductions, const Updates& ofPart, const Updates& ofWhole,
                             ArgumentBuffers::Execution& execution) {
    for (const Reduction& reduction : reductions)
      for (const Stmt* copy : reduction.statements)
        for (const auto& [stmt, update] : ofWhole)
          if (update.target == ofPart.at(copy).target && update.term == ofPart.at(copy).term)
            execution.reductions.emplace(stmt, update);
  }

  void noteTargets(const std::vector<Reduction>& reductions, const Block& part,
                   ArgumentBuffers::Execution& execution) const {
    const BufferSet views = accessedIn(buffers_.withViews(part));
    for (const Reduction& reduction : reductions)
      for (const Expr& target : reduction.kinds.front()->targets())
        if (target.as<Load>() != nullptr)
          execution.innerTargets.emplace_back(buffers_.withViews(target).as<Load>()->buffer, views);
  }

  /// Treats the part as a nest with a bare directive.
  bool distributePart(const Block& part, Program& program, const Updates& ofWhole,
                      ArgumentBuffers::Execution& execution, Distribution& all) {
    program.body = withChainAround(part);
    program.chain.resize(depth_);
    if (const For* innermost = findLoop(program.body, loops_.back()->var))
      for (const For* loop : chainIn(innermost->body))
        program.chain.push_back({whole_.chain[0].location, loop->var->name, loop->var});
    const Updates updates = findUpdates(program, forms_);
    if (std::ranges::any_of(updates, [](const auto& one) { return !one.second.followers.empty(); }))
      return false; // What follows an update has accesses of its own, which only the whole nest accounts for.
    const frontend::Directive bare;
    Legality legality(program, bare, updates, setup_, forms_);
    std::size_t depth = legality.check();
    if (std::ranges::any_of(legality.writtenRoots(), &RootAccesses::isSplit))
      return false;
    for (; depth >= depth_; --depth) {
      try {
        const std::vector<Reduction> reductions = legality.reductionsAt(depth, Scatters::None);
        Distribution own = distribute(program, depth, updates, reductions, buffers_, setup_, forms_);
        std::ranges::move(own.homs, std::back_inserter(all.homs));
        all.displaced.merge(own.displaced);
        noteReductions(reductions, updates, ofWhole, execution);
        noteTargets(reductions, program.body, execution);
      } catch (const Obstacle&) {
        continue;
      }
      execution.innerChains.emplace_back(program.chain.begin(),
                                         program.chain.begin() + static_cast<std::ptrdiff_t>(depth));
      buffers_.guardStrides(legality);
      return true;
    }
    return false;
  }

  const Program& whole_;
  const Legality& legality_;
  std::size_t depth_;
  ArgumentBuffers& buffers_;
  Setup& setup_;
  IndexForms& forms_;
  VarSet results_;
  std::vector<const For*> loops_;
  Block repeated_; ///< What several parts evaluate.
  std::vector<Block> parts_;
};

} // namespace

Distribution distributeSiblings(const Program& program, const Updates& updates, const Legality& legality,
                                ArgumentBuffers& buffers, Setup& setup, IndexForms& forms,
                                ArgumentBuffers::Execution& execution,
                                const std::function<Distribution(Scatters)>& asOneNest) {
  const std::size_t depth = execution.depth;
  Siblings siblings(program, legality, depth, buffers, setup, forms);
  const auto attempt = [&](std::size_t dimensions) -> std::optional<Distribution> {
    try {
      return siblings.distributeAll(dimensions, updates, execution);
    } catch (const Refusal&) {
      return std::nullopt; // The nest as the user wrote it decides what is an error.
    }
  };
  if (std::optional<Distribution> homs = siblings.mayHideContraction() ? attempt(depth + 2) : std::nullopt)
    return std::move(*homs);
  try {
    return asOneNest(Scatters::ButInnerLoops);
  } catch (const Obstacle&) {
    if (std::optional<Distribution> homs = attempt(0))
      return std::move(*homs);
  }
  execution.depth = depth;
  return asOneNest(Scatters::All);
}

} // namespace mdh::analysis

// The analysis from end to end.
#include "frontend/analysis/compactions.h"
#include "frontend/analysis/homs.h"
#include "frontend/analysis/operators.h"
#include "frontend/analysis/private_copies.h"
#include "frontend/analysis/rows.h"
#include "frontend/analysis/running_values.h"
#include "frontend/analysis/searches.h"
#include "frontend/analysis/siblings.h"
#include "frontend/analysis/simplify.h"
#include "frontend/analysis/tables.h"
#include "frontend/analysis/variables.h"
#include "ir/slice.h"

namespace mdh::analysis {
namespace {

/// The variables whose assignments matter though nothing in the program reads them.
VarSet observedVariables(const Program& program) {
  VarSet observed;
  for (const OuterVariable& outer : program.outerVariables)
    if (outer.isReadAfterwards)
      observed.insert(outer.var);
  for (const auto& [variable, facts] : program.assigned)
    if (!facts.entries.empty())
      observed.insert(variable);
  return observed;
}

void removeDeadCode(Program& program) { program.body = withoutDeadCode(program.body, observedVariables(program)); }

Block extractEpilogue(Program& program) {
  Block epilogue;
  const VarSet read = readIn(program.body);
  for (OuterVariable& outer : program.outerVariables) {
    if (!outer.isReadAfterwards || read.contains(outer.var))
      continue;
    if (std::optional<Block> code = finalValueOnHost(program.body, outer.var, outer.home)) {
      append(epilogue, std::move(*code));
      outer.isReadAfterwards = false;
    }
  }
  return epilogue;
}

/// A pointer that the host has read must not change through the memory that holds it.
void checkHeldPointers(const Program& program) {
  const BufferSet stored = storedIn(program.body);
  for (const Root& root : program.roots)
    for (const Buffer& buffer : stored)
      if (const Site& site = program.siteOf(buffer); site.root == root.holder && site.member == nullptr)
        refuse(Message::MixedTypes, site.storeLocation, {root.name, site.text});
}

/// An array that the nest only reads needs no copies.
void checkPrivateSections(Program& program, const Setup& setup) {
  const BufferSet stored = storedIn(program.body);
  std::erase_if(program.privates, [&](const Bounds& section) {
    return std::ranges::none_of(stored, [&](const Buffer& site) { return program.siteOf(site).root == section.root; });
  });
  for (const Bounds& section : program.privates)
    if (!setup.isUniform(section.first) || !setup.isUniform(section.size))
      refuse(Message::PrivateSectionVaries, section.location, {section.root->name});
}

/// The most dimensions that the nest can be expressed with. The loops below them run in order, in the scalar function.
Distribution distributeDeepest(const Program& program, const Updates& updates, Legality& legality,
                               ArgumentBuffers& buffers, Setup& setup, const IndexForms& forms, Scatters scatters,
                               ArgumentBuffers::Execution& execution) {
  for (;; --execution.depth) {
    try {
      const std::vector<Reduction> reductions = legality.reductionsAt(execution.depth, scatters);
      Distribution distribution = distribute(program, execution.depth, updates, reductions, buffers, setup, forms);
      execution.sections = makePrivateCopies(program, buffers, setup, distribution.homs);
      for (const Reduction& reduction : reductions)
        for (const Stmt* stmt : reduction.statements) {
          execution.reductions.emplace(stmt, updates.at(stmt));
          if (reduction.isScatter && reduction.levels.contains(0))
            execution.scatteredEverywhere.push_back(stmt);
        }
      return distribution;
    } catch (const Obstacle&) {
      if (execution.depth == 1)
        throw;
    }
  }
}

/// A scan may read all that its target's footprint holds, and the number of bins decides how floats are summed.
bool bearsRoughFootprints(const Hom& hom) {
  return std::ranges::none_of(hom.results, [](const Accumulator& result) {
    const auto isReal = [](const Var& component) { return isFloat(component->type.scalar); };
    return result.isScan || (result.bins && (result.user || std::ranges::any_of(result.components(), isReal)));
  });
}

/// All that the nest evaluates outside `setup`, as one block.
Block codeOf(const Nest& nest) {
  Block code = nest.epilogue;
  const auto add = [&](const Expr& expr) {
    if (expr)
      code.emplace_back(Let{nullptr, expr});
  };
  for (const Footprint& footprint : nest.footprints) {
    add(footprint.when);
    add(footprint.first);
    for (const Footprint::Step& step : footprint.steps) {
      add(step.count);
      add(step.stride);
    }
  }
  for (const Hom& hom : nest.homs) {
    add(hom.when);
    std::ranges::for_each(hom.constraints, add);
    std::ranges::for_each(hom.dimensions, add, &Dimension::extent);
    for (const Accumulator& result : hom.results) {
      for (const Element& target : result.targets())
        add(load(target.buffer, target.subscripts));
      if (result.bins)
        add(result.bins->extent);
      if (result.user)
        append(code, result.user->code());
    }
    for (const Block* part : {&hom.init, &hom.body, &hom.finish})
      append(code, *part);
  }
  return code;
}

void addBuffers(const Block& code, Nest& nest) {
  const auto add = [&](const Buffer& buffer) {
    if (buffer->memory != Memory::Private)
      addOnce(nest.buffers, buffer);
  };
  forEachStmt(code, [&](const Stmt& stmt) {
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (const auto* access = node.as<Load>())
          add(access->buffer);
      });
    if (const auto* store = stmt.as<Store>())
      add(store->buffer);
  });
}

/// Lists the buffers and parameters that are in use, and trims `setup` to what they need.
frontend::HostInterface bindArguments(const Program& program, const Setup& setup, ArgumentBuffers& buffers,
                                      Nest& nest) {
  Block code = codeOf(nest);
  nest.survey = buffers.forHost(nest.survey);
  append(code, nest.survey);
  addBuffers(code, nest);
  for (const Footprint& footprint : nest.footprints)
    addOnce(nest.buffers, footprint.buffer);
  VarSet used = readIn(code);
  for (const Buffer& buffer : nest.buffers) {
    std::vector<Expr> parts = buffer->memory == Memory::Argument ? buffer->strides : buffer->shape;
    if (buffer->offset)
      parts.push_back(buffer->offset);
    for (const Expr& part : parts)
      used.merge(variablesIn(part));
  }
  nest.setup = buffers.forHost(withoutDeadCode(setup.block(), used));
  addBuffers(nest.setup, nest);
  used.merge(readIn(nest.setup));
  for (const Buffer& buffer : nest.buffers)
    if (const Root* root = buffers.rootOf(buffer); root != nullptr && root->pitch) {
      nest.rowBuffers.push_back({buffer, root->pitch, root->pitchUnit});
      used.insert(root->pitch);
    }

  frontend::HostInterface host;
  host.reads = program.hostReads;
  for (const Parameter& parameter : program.parameters) {
    if (!used.contains(parameter.var))
      continue;
    nest.parameters.push_back(parameter.var);
    host.arguments.push_back({parameter.expression});
  }
  for (const Buffer& buffer : nest.buffers)
    if (buffer->memory == Memory::Argument)
      host.arguments.push_back(buffers.rootOf(buffer)->address);
  for (const Buffer& buffer : nest.buffers)
    if (const Root* root = buffers.rootOf(buffer); root != nullptr && !root->shape.name.empty())
      host.shapes.emplace(buffer, root->shape);
  return host;
}

} // namespace

frontend::Translation analyze(Program program, const frontend::Directive& directive) {
  const Var allowsRoughness = program.parameters.emplace_back(Parameter{makeVar("is_rough", Scalar::I32), "0"}).var;
  Setup setup(program);
  setup.allowsRoughness = allowsRoughness;
  IndexForms forms(setup, program.signedOverflowWraps);
  ArgumentBuffers::Execution execution;
  Nest nest;

  checkHeldPointers(program);
  normalize(program, setup, forms);
  program.body = withScanUpdatesExposed(program);
  removeDeadCode(program);
  if (directive.independent)
    checkCompactions(program, forms);
  Block guarded = withoutMarks(program, program.body); // The guards may read rows that nothing else does.
  hoistGuards(program, setup, forms, execution.inspected);
  nest.epilogue = extractEpilogue(program);
  removeDeadCode(program);
  checkPrivateSections(program, setup);
  program.body = tidyDeclarations(program.body, outerVariablesOf(program));
  program.body = withComparisonsLast(program, forms);
  program.body = withSearchesJoined(program);
  program.body = withRecordsSeparated(program);
  program.body = withTablesReadAhead(program); // From here on, statements are known by their addresses.

  const Updates updates = findUpdates(program, forms);
  Legality legality(program, directive, updates, setup, forms);
  execution.depth = legality.check();
  ArgumentBuffers buffers(program, legality, setup, forms);
  Distribution distribution =
      distributeSiblings(program, updates, legality, buffers, setup, forms, execution, [&](Scatters scatters) {
        return distributeDeepest(program, updates, legality, buffers, setup, forms, scatters, execution);
      });
  nest.homs = std::move(distribution.homs);
  execution.displaced = std::move(distribution.displaced);
  execution.homes = accessedIn(codeOf(nest));
  std::swap(program.body, guarded); // Statements keep their addresses.
  nest.survey = surveyRows(program, setup, forms, buffers, execution);
  std::swap(program.body, guarded);
  buffers.protect(execution, nest);
  for (const Bins& bins : distribution.bins)
    defineBins(bins, nest, setup);
  guardStartsOfScans(nest);

  frontend::HostInterface host = bindArguments(program, setup, buffers, nest);
  if (contains(nest.parameters, allowsRoughness) && std::ranges::all_of(nest.homs, bearsRoughFootprints))
    nest.allowsRoughness = allowsRoughness;
  return {std::move(nest), std::move(host)};
}

} // namespace mdh::analysis

#include "frontend/analysis/compactions.h"

#include "frontend/analysis/queries.h"
#include "frontend/analysis/updates.h"

#include <utility>

namespace mdh::analysis {
namespace {

/// The variables of scans, and those that are computed from them.
VarSet runningVariables(const Program& program) {
  VarSet running = assignedIn(program.body);
  std::erase_if(running, [&](const Var& variable) { return !isScanTarget(program, variable); });
  forEachStmt(program.body, [&](const Stmt& stmt) {
    if (const auto* let = stmt.as<Let>(); let != nullptr && usesAny(let->value, running))
      running.insert(let->var);
  });
  return running;
}

void giveOwnRoot(Program& program, const Buffer& stored) {
  Root& shared = *std::ranges::find(program.roots, program.siteOf(stored).root, [](const Root& one) { return &one; });
  if (shared.kind == Root::Kind::Private || shared.pitch || program.privateSectionOf(&shared) != nullptr)
    return;
  shared.kind = shared.kind == Root::Kind::Sealed ? Root::Kind::Object : shared.kind;
  Root& own = program.roots.emplace_back(shared);
  own.kind = Root::Kind::Pointee;
  program.sites.at(stored).root = &own;
  for (Bounds bounds : std::vector(program.bounds))
    if (std::exchange(bounds.root, &own) == &shared)
      program.bounds.push_back(bounds);
}

bool addsTruthValue(const Assign& assign) {
  const Expr& sum = assign.value.is(Op::Cast) ? assign.value.operand(0) : assign.value;
  return sum.is(Op::Add) && withoutWidening(sum.operand(0)) == Expr(assign.var) &&
         withoutWidening(sum.operand(1)).type() == Scalar::Bool;
}

void refuseBranchless(const Program& program, const Block& block) {
  for (const Stmt& stmt : block) {
    for (const Block* inner : blocksOf(stmt))
      refuseBranchless(program, *inner);
    const auto* step = stmt.as<Assign>();
    if (step == nullptr || !isScanTarget(program, step->var) || !addsTruthValue(*step) || mayExit(block))
      continue;
    const auto stepsToo = [&](const Stmt& other) {
      return &other != &stmt && other.as<Assign>() != nullptr && other.as<Assign>()->var == step->var;
    };
    for (const Stmt& other : block)
      if (const auto* store = other.as<Store>(); store != nullptr && store->buffer->memory == Memory::Argument &&
                                                 variablesIn(store->subscripts[0]) == VarSet{step->var} &&
                                                 !anyStmt(program.body, stepsToo))
        refuse(Message::BranchlessCompaction, program.siteOf(store->buffer).storeLocation,
               {program.siteOf(store->buffer).text, step->var->name});
  }
}

} // namespace

void checkCompactions(Program& program, const IndexForms& forms) {
  refuseBranchless(program, program.body);
  const VarSet running = runningVariables(program);
  BufferSet readInOrder;
  forEachNode(program.body, [&](const Expr& node) {
    if (node.as<Load>() != nullptr && forms.isAffine(Polynomial(node.operand(0))))
      readInOrder.insert(node.as<Load>()->buffer);
  });
  forEachStmt(program.body, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>(); store != nullptr && usesAny(store->subscripts[0], running) &&
                                              !readInOrder.contains(store->buffer) &&
                                              mayAliasAny(program, store->buffer, readInOrder))
      giveOwnRoot(program, store->buffer);
  });
}

} // namespace mdh::analysis

#include "frontend/translate.h"

#include "frontend/analysis/queries.h"
#include "frontend/translate/translator.h"

#include <clang/Basic/SourceManager.h>

#include <span>
#include <utility>

namespace mdh::frontend {
namespace {

using analysis::refuse;

/// The loops in a statement that no other loop in it holds.
void findLoops(const clang::Stmt* stmt, std::vector<const clang::Stmt*>& loops) {
  if (stmt == nullptr || llvm::isa<clang::Expr>(stmt))
    return;
  if (llvm::isa<clang::ForStmt, clang::WhileStmt>(stmt)) {
    loops.push_back(stmt);
    return;
  }
  for (const clang::Stmt* child : stmt->children())
    findLoops(child, loops);
}

/// An inner loop whose guards cannot be checked beforehand may do without them, if its trips are not counted.
Translation analyzeNest(clang::ASTContext& context, FactsByFunction& facts, const clang::FunctionDecl& function,
                        const clang::ForStmt& loop, const Directive& directive) {
  try {
    return analysis::analyze(Translator(context, facts, function, loop, directive).run(true), directive);
  } catch (const analysis::Refusal& refusal) {
    if (refusal.diagnostics[0].message != Message::UncheckableGuard)
      throw;
  }
  return analysis::analyze(Translator(context, facts, function, loop, directive).run(false), directive);
}

} // namespace

Translator::Descent::Descent(Translator& translator) : translator_(translator) {
  if (++translator.nesting_ > analysis::limits::nesting)
    analysis::refuseAsTooLarge(translator.loop_.getBeginLoc(), analysis::limits::nesting,
                               "levels of nested statements and expressions");
  if (++translator.nodes_ > analysis::limits::inlinedNodes)
    analysis::refuseAsTooLarge(translator.loop_.getBeginLoc(), analysis::limits::inlinedNodes,
                               "operations, with its calls inlined");
}

ir::Block Translator::collect(const std::function<void()>& translate) {
  ir::Block block;
  ir::Block* const outer = std::exchange(out_, &block);
  translate();
  out_ = outer;
  return block;
}

ir::Expr Translator::snapshot(const ir::Expr& value, const std::string& name) {
  if (value.as<ir::Constant>() != nullptr)
    return value;
  const ir::Var variable = ir::makeVar(name, value.type());
  emit(ir::Let{variable, value});
  return variable;
}

void Translator::unsupported(const clang::Stmt& stmt) {
  std::string what = llvm::isa<clang::Expr>(stmt) ? "this expression" : "this statement";
  if (llvm::isa<clang::AsmStmt>(stmt))
    what = "inline assembly";
  else if (llvm::isa<clang::AtomicExpr>(stmt))
    what = "an atomic operation";
  else if (llvm::isa<clang::StringLiteral, clang::PredefinedExpr>(stmt))
    what = "a string";
  refuse(Message::UnsupportedConstruct, stmt.getBeginLoc(), {what});
}

void Translator::readSlots() {
  for (const Slot& slot : directive_.slots ? std::span(*directive_.slots) : std::span<const Slot>())
    for (const SlotEntry& entry : slot.entries) {
      readOperator(entry);
      for (const clang::Expr* target : entry.targets)
        target->IgnoreParens()->Profile(targets_.emplace_back(llvm::FoldingSetNodeID(), &entry).first, context_, true);
    }
}

analysis::Bounds Translator::readSection(const Section& section) {
  const clang::QualType type = section.pointer->getType();
  const clang::QualType element =
      type->isArrayType() ? context_.getAsArrayType(type)->getElementType() : type->getPointeeType();
  analysis::Bounds bounds{.location = section.location};
  const ir::Block effects = collect([&] {
    const Place start = type->isArrayType() ? lvalue(section.pointer) : evaluate(section.pointer).place;
    const ir::Expr size = bytesOf(element, section.location);
    bounds.root = start.object != nullptr && !start.row ? start.object->root : nullptr;
    bounds.first = advanced(start, number(section.first), element).offset;
    bounds.size = ir::cast(ir::Scalar::Index, number(section.count)) * size;
  });
  if (!effects.empty() || bounds.root == nullptr)
    refuse(Message::UnsupportedConstruct, section.location, {"this section"});
  return bounds;
}

void Translator::readClauses() {
  for (const Section& section : directive_.bounds)
    program_.bounds.push_back(readSection(section));
  for (const Section& section : directive_.privates) {
    analysis::Bounds scratch = readSection(section);
    if (program_.privateSectionOf(scratch.root) != nullptr)
      refuse(Message::PrivateTwice, section.location, {scratch.root->name});
    program_.privates.push_back(std::move(scratch));
  }
}

void Translator::findChain() {
  std::vector<const clang::Stmt*> loops{&loop_};
  while (loops.size() == 1 && llvm::isa<clang::ForStmt>(loops[0]) && loops_.contains(loops[0])) {
    const auto* next = llvm::cast<clang::ForStmt>(loops[0]);
    program_.chain.push_back(loops_.at(next));
    loops.clear();
    findLoops(next->getBody(), loops);
  }
  const std::size_t slots = directive_.slots ? directive_.slots->size() : 1;
  if (slots > program_.chain.size())
    refuse(Message::TooManySlots, (*directive_.slots)[program_.chain.size()].location,
           {std::to_string(slots), std::to_string(program_.chain.size())});
  for (std::size_t level = 0; level < slots; ++level)
    if (const std::optional<Diagnostic>& problem = program_.chain[level].problem)
      throw analysis::Refusal({*problem});
}

analysis::Program Translator::run(bool guardsInnerLoops) {
  guardsInnerLoops_ = guardsInnerLoops;
  findAssignedVariables();
  program_.signedOverflowWraps = context_.getLangOpts().isSignedOverflowDefined();
  activations_.push_back({&function_});
  readSlots();
  readClauses();
  ir::Block body = collect([&] { statement(&loop_); });
  findChain();
  for (const auto& [profile, entry] : targets_)
    if (!assignedEntries_.contains(entry))
      refuse(Message::TargetNotUpdated, entry->targetLocation, {entry->targetText});
  checkOperatorsAreUsed();
  const ir::VarSet assigned = ir::assignedIn(body);
  for (std::size_t position = 0; position < outerScalars_.size(); ++position) {
    analysis::OuterVariable& outer = program_.outerVariables[position];
    outer.isAssigned = assigned.contains(outer.var);
    outer.isReadAfterwards = outer.isAssigned && factsOf(function_).mayBeReadAfter(loop_, *outerScalars_[position]);
    program_.body.emplace_back(ir::Declare{outer.var, outer.initial});
  }
  declareMovingPointers(body);
  ir::append(program_.body, std::move(body));
  return std::move(program_);
}

std::optional<Translation> translate(clang::ASTContext& context, FactsByFunction& facts,
                                     const clang::FunctionDecl& function, const clang::ForStmt& loop,
                                     const Directive& directive, Diagnostics& diagnostics) {
  try {
    return analyzeNest(context, facts, function, loop, directive);
  } catch (const analysis::Refusal& refusal) {
    const clang::SourceManager& sources = context.getSourceManager();
    const auto isWithin = [&](clang::SourceLocation location) {
      return sources.isPointWithin(sources.getExpansionLoc(location), sources.getExpansionLoc(directive.location),
                                   sources.getExpansionRange(loop.getEndLoc()).getEnd());
    };
    bool pointsAtNest = false;
    for (Diagnostic diagnostic : refusal.diagnostics) {
      diagnostic.location = diagnostic.location.isValid() ? diagnostic.location : loop.getBeginLoc();
      pointsAtNest = pointsAtNest || isWithin(diagnostic.location);
      diagnostics.push_back(std::move(diagnostic));
    }
    if (!pointsAtNest)
      diagnostics.push_back({Message::InThisNest, loop.getBeginLoc()});
  } catch (const std::exception& error) {
    diagnostics.push_back({Message::DirectiveInternalError, directive.location, {error.what()}});
  }
  return std::nullopt;
}

} // namespace mdh::frontend

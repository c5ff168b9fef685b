// C's statements.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/queries.h"
#include "frontend/translate/ast_walk.h"
#include "frontend/translate/translator.h"

#include <clang/AST/Attr.h>

#include <utility>

namespace mdh::frontend {
namespace {

using analysis::refuse;
using llvm::dyn_cast;

bool holdsLabel(const clang::Stmt* stmt) {
  return stmt != nullptr && !llvm::isa<clang::Expr>(stmt) &&
         (llvm::isa<clang::LabelStmt, clang::SwitchCase>(stmt) || llvm::any_of(stmt->children(), holdsLabel));
}

/// Statements of a `switch` that are entered only at their start.
struct Segment {
  std::vector<const clang::SwitchCase*> labels;
  std::vector<const clang::Stmt*> statements;
};

std::vector<Segment> segmentsOf(const clang::Stmt* body) {
  std::vector<const clang::Stmt*> statements{body};
  if (const auto* compound = dyn_cast<clang::CompoundStmt>(body))
    statements.assign(compound->body_begin(), compound->body_end());
  std::vector<Segment> segments(1);
  for (const clang::Stmt* stmt : statements) {
    if (llvm::isa<clang::SwitchCase>(stmt))
      segments.emplace_back();
    for (; const auto* label = dyn_cast<clang::SwitchCase>(stmt); stmt = label->getSubStmt())
      segments.back().labels.push_back(label);
    segments.back().statements.push_back(stmt);
  }
  return segments;
}

/// Whether the label may be reached from outside the block.
bool isEnteredFromOutside(const clang::LabelDecl& label, const clang::Stmt& block, const clang::Stmt& function) {
  const auto jumpsIn = [&](const clang::Stmt& where) {
    int jumps = 0;
    walk(where, [&](const clang::Stmt& stmt) {
      const auto* leap = dyn_cast<clang::GotoStmt>(&stmt);
      const auto* address = dyn_cast<clang::AddrLabelExpr>(&stmt);
      if ((leap != nullptr && leap->getLabel() == &label) || (address != nullptr && address->getLabel() == &label))
        ++jumps;
      return true;
    });
    return jumps;
  };
  return jumpsIn(block) != jumpsIn(function);
}

/// Moves the block's own declarations to `front`, so that code after the block sees them.
ir::Block withoutDeclarations(ir::Block block, ir::Block& front) {
  ir::Block rest;
  for (ir::Stmt& stmt : block) {
    if (const auto* declare = stmt.as<ir::Declare>()) {
      front.emplace_back(ir::Declare{declare->var, ir::zeroOf(declare->var->type.scalar)});
      rest.emplace_back(ir::Assign{declare->var, declare->value});
    } else if (const auto* let = stmt.as<ir::Let>()) {
      front.emplace_back(ir::Declare{let->var, ir::zeroOf(let->var->type.scalar)});
      rest.emplace_back(ir::Assign{let->var, let->value});
    } else {
      (stmt.as<ir::Allocate>() != nullptr ? front : rest).push_back(std::move(stmt));
    }
  }
  return rest;
}

/// Whether `user` needs something that `block` declares.
bool usesDeclarationsOf(const ir::Block& block, const ir::Block& user) {
  ir::VarSet variables = ir::readIn(user);
  variables.merge(ir::assignedIn(user));
  const analysis::BufferSet buffers = analysis::accessedIn(user);
  return std::ranges::any_of(block, [&](const ir::Stmt& stmt) {
    return (stmt.as<ir::Declare>() != nullptr && variables.contains(stmt.as<ir::Declare>()->var)) ||
           (stmt.as<ir::Let>() != nullptr && variables.contains(stmt.as<ir::Let>()->var)) ||
           (stmt.as<ir::Allocate>() != nullptr && buffers.contains(stmt.as<ir::Allocate>()->buffer));
  });
}

} // namespace

/// A `goto` to a label further on leaves a scope that ends there.
void Translator::compoundStatement(const clang::CompoundStmt& stmt) {
  std::map<const clang::LabelDecl*, ir::Label>& labels = activations_.back().labels;
  for (const clang::Stmt* inner : stmt.body())
    for (; const auto* label = dyn_cast<clang::LabelStmt>(inner); inner = label->getSubStmt()) {
      if (std::ssize(labels) == analysis::limits::nesting)
        analysis::refuseAsTooLarge(label->getBeginLoc(), analysis::limits::nesting, "labels");
      if (isEnteredFromOutside(*label->getDecl(), stmt, *activations_.back().function->getBody()))
        refuse(Message::JumpTargetInNest, label->getBeginLoc());
      labels[label->getDecl()] = ir::makeLabel(label->getName());
    }
  struct Stretch {
    std::size_t end = 0;
    ir::Label label;
  };
  const auto at = [&](std::size_t position) { return out_->begin() + static_cast<std::ptrdiff_t>(position); };
  const std::size_t start = out_->size();
  std::vector<Stretch> stretches;
  for (const clang::Stmt* inner : stmt.body()) {
    for (; const auto* label = dyn_cast<clang::LabelStmt>(inner); inner = label->getSubStmt())
      stretches.push_back({out_->size(), labels.extract(label->getDecl()).mapped()});
    statement(inner);
  }
  std::size_t later = out_->size();
  for (Stretch& stretch : stretches)
    stretch.end = later - stretch.end; // From here on counted from the back, which stays as it is.
  for (const Stretch& stretch : stretches) {
    later = out_->size() - stretch.end;
    const auto first = std::find_if(at(start), at(later), [](const ir::Stmt& one) { return ir::mayExit(one); });
    ir::Block skipped(first, at(later));
    const ir::Block rest(at(later), out_->end());
    out_->erase(first, out_->end());
    if (usesDeclarationsOf(skipped, rest))
      skipped = withoutDeclarations(std::move(skipped), *out_);
    ir::append(*out_, analysis::scoped(stretch.label, std::move(skipped)));
    ir::append(*out_, rest);
  }
}

void Translator::checkLoopDepth(std::size_t depth, const clang::Stmt& stmt) {
  if (depth > analysis::limits::loopDepth)
    analysis::refuseAsTooLarge(stmt.getBeginLoc(), analysis::limits::loopDepth, "nested loops");
}

void Translator::declaration(const clang::Decl& declared) {
  if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&declared))
    bindRows(alias->getUnderlyingType());
  const auto* variable = dyn_cast<clang::VarDecl>(&declared);
  if (variable == nullptr || !variable->hasLocalStorage())
    return;
  if (variable->hasAttr<clang::CleanupAttr>())
    refuse(Message::UnsupportedConstruct, variable->getLocation(), {"a variable with a cleanup function"});
  bindRows(variable->getType());
  const bool isFixed = variable->hasInit() && factsOf(*activations_.back().function).keepsFirstValue(*variable);
  const Place place = createLocal(variable->getNameAsString(), withFoldedLengths(variable->getType()),
                                  variable->getInit(), variable->getLocation(), isFixed);
  activations_.back().locals[variable] = place.object;
  if (variable->hasInit())
    initialize(place, variable->getType(), variable->getInit());
}

void Translator::ifStatement(const clang::IfStmt& stmt) {
  const ir::Expr test = condition(stmt.getCond());
  if (ir::asInteger(test) && !holdsLabel(&stmt)) {
    statement(analysis::isTrue(test) ? stmt.getThen() : stmt.getElse());
    return;
  }
  ir::Block then = collect([&] { statement(stmt.getThen()); });
  emit(ir::If{test, std::move(then), collect([&] { statement(stmt.getElse()); })});
}

ir::Expr Translator::matches(const clang::CaseStmt& label, const ir::Expr& value) const {
  const ir::Expr low = ir::cast(value.type().scalar, constant(label.getLHS()));
  if (label.getRHS() == nullptr)
    return ir::equal(value, low);
  return ir::both(ir::lessEqual(low, value),
                  ir::lessEqual(value, ir::cast(value.type().scalar, constant(label.getRHS()))));
}

void Translator::switchStatement(const clang::SwitchStmt& stmt) {
  const ir::Expr value = snapshot(number(stmt.getCond()), "choice");
  ir::Expr matchesAny = ir::boolConstant(false);
  int labels = 0;
  for (const clang::SwitchCase* label = stmt.getSwitchCaseList(); label != nullptr;
       label = label->getNextSwitchCase()) {
    if (++labels > analysis::limits::nesting)
      analysis::refuseAsTooLarge(stmt.getBeginLoc(), analysis::limits::nesting, "labels in one switch");
    if (const auto* one = dyn_cast<clang::CaseStmt>(label))
      matchesAny = ir::either(matches(*one, value), matchesAny);
  }
  JumpTarget end{ir::makeLabel("switch")};
  JumpTarget* const outer = std::exchange(activations_.back().breakTarget, &end);
  ir::Block body;
  ir::Expr enters = ir::boolConstant(false);
  for (const Segment& segment : segmentsOf(stmt.getBody())) {
    for (const clang::SwitchCase* label : segment.labels) {
      const auto* one = dyn_cast<clang::CaseStmt>(label);
      enters = ir::either(enters, one != nullptr ? matches(*one, value) : ir::negation(matchesAny));
    }
    ir::Block block =
        collect([&] { std::ranges::for_each(segment.statements, [&](const clang::Stmt* one) { statement(one); }); });
    if (llvm::any_of(segment.statements, llvm::IsaPred<clang::DeclStmt>)) // Later labels see the variables.
      block = withoutDeclarations(std::move(block), *out_);
    const bool fallsThrough = analysis::mayFallThrough(block);
    if (!block.empty())
      body.emplace_back(ir::If{enters, std::move(block)});
    enters = fallsThrough ? enters : ir::boolConstant(false);
  }
  activations_.back().breakTarget = outer;
  ir::append(*out_, analysis::scoped(end.label, std::move(body)));
}

void Translator::loop(const clang::Stmt& stmt, const clang::Expr* test, const clang::Stmt* body,
                      const clang::Expr* step) {
  checkLoopDepth(++loopDepth_, stmt);
  JumpTarget end{ir::makeLabel("loop")};
  JumpTarget next{ir::makeLabel("iteration")};
  analysis::SourceLoop source{stmt.getBeginLoc(), {}, ir::boolConstant(true), {}, {}, end.label};
  // The header goes first, so that a message about a changed counter finds the body's assignment last.
  if (test != nullptr)
    source.test = collect([&] { source.condition = condition(test); });
  if (step != nullptr)
    source.step = collect([&] { evaluate(step, false); });
  if (ir::mayExit(source.test) || ir::mayExit(source.step))
    refuse(Message::UnsupportedConstruct, stmt.getBeginLoc(), {"a jump in a loop's header"});
  Activation& activation = activations_.back();
  const auto outer =
      std::pair(std::exchange(activation.breakTarget, &end), std::exchange(activation.continueTarget, &next));
  source.body = analysis::scoped(next.label, collect([&] { statement(body); }));
  std::tie(activation.breakTarget, activation.continueTarget) = outer;
  --loopDepth_;

  if (llvm::isa<clang::DoStmt>(stmt)) {
    ir::append(source.body, std::move(source.test));
    if (!analysis::isFalse(source.condition)) {
      source.body.emplace_back(ir::If{ir::negation(source.condition), {ir::Exit{end.label}}});
      source.body = {ir::Loop{std::move(source.body)}};
    }
    ir::append(*out_, analysis::scoped(end.label, std::move(source.body)));
    return;
  }
  source.isWhile = llvm::isa<clang::WhileStmt>(stmt);
  source.isDeclared = activations_.size() == 1 && loopDepth_ < (directive_.slots ? directive_.slots->size() : 1);
  source.mayAddGuards = !source.isWhile && (source.isDeclared || guardsInnerLoops_);
  const bool isLeft = ir::mayExit(source.body);
  ir::Block addresses = isLeft ? ir::Block() : takeAddresses(source.step);
  analysis::BuiltLoop built = analysis::buildLoop(program_, std::move(source));
  if (isLeft)
    built.description.problem = Diagnostic{Message::JumpOutOfNest, stmt.getBeginLoc(), {"goto"}};
  if (end.firstJump.isValid())
    built.description.problem = Diagnostic{Message::BreakOutOfSlot, end.firstJump};
  ir::append(*out_, std::move(built.statements));
  ir::append(*out_, std::move(addresses));
  loops_[&stmt] = std::move(built.description);
}

void Translator::jump(const clang::Stmt& stmt) {
  const Activation& activation = activations_.back();
  if (const auto* result = dyn_cast<clang::ReturnStmt>(&stmt)) {
    if (!activation.end)
      refuse(Message::JumpOutOfNest, stmt.getBeginLoc(), {"return"});
    const clang::QualType type = activation.function->getReturnType();
    const Value value =
        result->getRetValue() != nullptr ? evaluate(result->getRetValue(), !type->isVoidType()) : Value();
    if (result->getRetValue() != nullptr && !type->isVoidType())
      write(activation.result, type, value);
    emit(ir::Exit{activation.end});
    return;
  }
  const bool isBreak = llvm::isa<clang::BreakStmt>(stmt);
  JumpTarget* target = isBreak ? activation.breakTarget : activation.continueTarget;
  if (target == nullptr)
    refuse(Message::JumpOutOfNest, stmt.getBeginLoc(), {isBreak ? "break" : "continue"});
  if (target->firstJump.isInvalid())
    target->firstJump = stmt.getBeginLoc();
  emit(ir::Exit{target->label});
}

void Translator::statement(const clang::Stmt* stmt) {
  if (stmt == nullptr || llvm::isa<clang::NullStmt>(stmt))
    return;
  const Descent descent(*this);
  if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
    evaluate(expr, false);
  } else if (const auto* compound = dyn_cast<clang::CompoundStmt>(stmt)) {
    compoundStatement(*compound);
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* declared : declarations->decls())
      declaration(*declared);
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(stmt)) {
    ifStatement(*branch);
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(stmt)) {
    switchStatement(*choice);
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(stmt)) {
    statement(counted->getInit());
    loop(*stmt, counted->getCond(), counted->getBody(), counted->getInc());
  } else if (const auto* testsFirst = dyn_cast<clang::WhileStmt>(stmt)) {
    loop(*stmt, testsFirst->getCond(), testsFirst->getBody(), nullptr);
  } else if (const auto* testsLast = dyn_cast<clang::DoStmt>(stmt)) {
    loop(*stmt, testsLast->getCond(), testsLast->getBody(), nullptr);
  } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(stmt)) {
    statement(attributed->getSubStmt());
  } else if (llvm::isa<clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt>(stmt)) {
    jump(*stmt);
  } else if (const auto* leap = dyn_cast<clang::GotoStmt>(stmt)) {
    const auto label = activations_.back().labels.find(leap->getLabel());
    if (label == activations_.back().labels.end())
      refuse(Message::GotoInNest, stmt->getBeginLoc(), {leap->getLabel()->getNameAsString()});
    emit(ir::Exit{label->second});
  } else if (llvm::isa<clang::LabelStmt, clang::SwitchCase>(stmt)) {
    refuse(Message::JumpTargetInNest, stmt->getBeginLoc());
  } else {
    unsupported(*stmt);
  }
}

} // namespace mdh::frontend

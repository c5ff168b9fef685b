#include "frontend/plugin/region/loop_hooks.h"

#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

/// With a longer one the range would hold mostly what the loop leaves alone.
constexpr std::int64_t longestStride = 64;

const clang::VarDecl* variableNamedBy(const clang::Expr& expr) {
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr.IgnoreParenImpCasts());
  return reference != nullptr ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

} // namespace

LoopHooks::LoopHooks(const clang::ForStmt& loop, const Tokens& tokens, const SharedVariables& shared)
    : loop_(loop), tokens_(tokens), shared_(shared) {
  if (!readBody() || !readHeader())
    counter_ = nullptr;
}

/// Returns false if an iteration may end early, or begin in the middle.
bool LoopHooks::readBody() {
  bool isStraight = true;
  walkAll(*loop_.getBody(), [&](const clang::Stmt& stmt) {
    if (const clang::Expr* target = assignedBy(stmt))
      changing_.insert(variableOf(target));
    if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
      for (const clang::Decl* declaration : group->decls()) {
        isStraight = isStraight && llvm::isa<clang::VarDecl>(declaration);
        changing_.insert(dyn_cast<clang::VarDecl>(declaration));
      }
    isStraight = isStraight && !llvm::isa<clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt, clang::GotoStmt,
                                          clang::LabelStmt, clang::SwitchCase>(stmt);
    return true;
  });
  walk(*loop_.getBody(), [&](const clang::Stmt& stmt) {
    unconditional_.insert(&stmt);
    const auto* operation = dyn_cast<clang::BinaryOperator>(&stmt);
    return llvm::isa<clang::Expr, clang::CompoundStmt, clang::DeclStmt>(stmt) &&
           !llvm::isa<clang::AbstractConditionalOperator>(stmt) && (operation == nullptr || !operation->isLogicalOp());
  });
  return isStraight;
}

bool LoopHooks::readHeader() {
  const auto* step = dyn_cast_or_null<clang::UnaryOperator>(loop_.getInc());
  condition_ = dyn_cast_or_null<clang::BinaryOperator>(loop_.getCond());
  if (step == nullptr || !step->isIncrementOp() || condition_ == nullptr ||
      !condition_->getRHS()->getType()->isIntegerType() ||
      (condition_->getOpcode() != clang::BO_LT && condition_->getOpcode() != clang::BO_LE))
    return false;
  counter_ = variableNamedBy(*step->getSubExpr());
  if (counter_ == nullptr || shared_.has(*counter_) || changing_.contains(counter_) ||
      !counter_->getType()->isIntegerType() || counter_->getASTContext().getIntWidth(counter_->getType()) < 32 ||
      variableNamedBy(*condition_->getLHS()) != counter_ || motionOfValue(*condition_->getRHS()) != Motion::Still)
    return false;
  if (const auto* group = dyn_cast_or_null<clang::DeclStmt>(loop_.getInit()))
    return group->isSingleDecl() && group->getSingleDecl() == counter_ && counter_->hasInit() &&
           motionOfValue(*counter_->getInit()) == Motion::Still;
  const auto* start = dyn_cast_or_null<clang::BinaryOperator>(loop_.getInit());
  return start != nullptr && start->getOpcode() == clang::BO_Assign && variableNamedBy(*start->getLHS()) == counter_ &&
         motionOfValue(*start->getRHS()) == Motion::Still;
}

/// What is not `Unknown` reads no memory that needs a hook, and cannot trap.
LoopHooks::Motion LoopHooks::motionOfValue(const clang::Expr& value) const {
  const clang::ASTContext& context = counter_->getASTContext();
  const clang::Expr* expr = value.IgnoreParens();
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr)) {
    const auto* variable = dyn_cast<clang::VarDecl>(reference->getDecl());
    if (variable == counter_)
      return Motion::Linear;
    const bool changes = variable != nullptr && (changing_.contains(variable) || shared_.mayReach(*reference) ||
                                                 variable->getType().isVolatileQualified());
    return changes ? Motion::Unknown : Motion::Still;
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    const clang::Expr& operand = *cast->getSubExpr();
    if (cast->getCastKind() == clang::CK_ArrayToPointerDecay)
      return motionOfAddress(operand);
    const Motion motion = cast->getType()->isVariablyModifiedType() && llvm::isa<clang::ExplicitCastExpr>(cast)
                              ? Motion::Unknown
                              : motionOfValue(operand);
    const bool keepsOrder =
        cast->getCastKind() == clang::CK_LValueToRValue || cast->getCastKind() == clang::CK_NoOp ||
        (cast->getCastKind() == clang::CK_IntegralCast && context.getIntWidth(cast->getType()) == 64);
    return motion == Motion::Linear && !keepsOrder ? Motion::Unknown : motion;
  }
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expr))
    return motionOfOperation(*operation);
  return llvm::isa<clang::IntegerLiteral, clang::CharacterLiteral>(expr) ? Motion::Still : Motion::Unknown;
}

LoopHooks::Motion LoopHooks::motionOfOperation(const clang::BinaryOperator& operation) const {
  const clang::ASTContext& context = counter_->getASTContext();
  const clang::QualType type = operation.getType();
  const Motion motion = std::max(motionOfValue(*operation.getLHS()), motionOfValue(*operation.getRHS()));
  if (motion != Motion::Linear)
    return operation.isAdditiveOp() || operation.getOpcode() == clang::BO_Mul ? motion : Motion::Unknown;
  const bool mayWrap = type->isUnsignedIntegerType() && context.getIntWidth(type) < 64;
  return operation.isAdditiveOp() && !mayWrap ? Motion::Linear : Motion::Unknown;
}

LoopHooks::Motion LoopHooks::motionOfAddress(const clang::Expr& lvalue) const {
  const clang::Expr* expr = lvalue.IgnoreParens();
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr))
    return changing_.contains(dyn_cast<clang::VarDecl>(reference->getDecl())) ? Motion::Unknown : Motion::Still;
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr))
    return member->isArrow() ? motionOfValue(*member->getBase()) : motionOfAddress(*member->getBase());
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr);
  if (element == nullptr || !element->getBase()->getType()->isPointerType())
    return Motion::Unknown;
  const Motion motion = motionOfValue(*element->getIdx());
  const clang::QualType type = element->getType();
  if (motion == Motion::Linear &&
      (!type->isConstantSizeType() || counter_->getASTContext().getTypeSizeInChars(type).getQuantity() > longestStride))
    return Motion::Unknown;
  return std::max(motion, motionOfValue(*element->getBase()));
}

bool LoopHooks::take(const clang::Expr& lvalue, hook::Use use) {
  if (counter_ == nullptr || !unconditional_.contains(&lvalue) || motionOfAddress(lvalue) == Motion::Unknown)
    return false;
  hooks_ += " __mdh_touch_range(" + counter_->getNameAsString() + ", " + hook::nameOf(use) + ", " +
            tokens_.spellingOf(tokens_.of(lvalue)) + ')';
  return true;
}

std::string LoopHooks::text() const {
  if (hooks_.empty())
    return "";
  const std::string counter = counter_->getNameAsString();
  // A counter from outside gets a twin. The loop's start names neither it nor anything else that changes.
  const bool isDeclaredHere = llvm::isa<clang::DeclStmt>(loop_.getInit());
  const std::string start =
      (isDeclaredHere ? "" : "__typeof__(" + counter + ") ") + tokens_.spellingOf(tokens_.of(*loop_.getInit(), true));
  const std::string last = '(' + tokens_.spellingOf(tokens_.of(*condition_->getRHS())) +
                           (condition_->getOpcode() == clang::BO_LT ? ") - 1" : ")");
  return "__mdh_before(if (__mdh_is_busy) { " + start + " if (" + tokens_.spellingOf(tokens_.of(*condition_)) +
         ") { const __typeof__(" + counter + ") __mdh_first = " + counter + ", __mdh_last = " + last + ';' + hooks_ +
         " } })";
}

} // namespace mdh::frontend

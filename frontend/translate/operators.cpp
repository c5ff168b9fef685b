// Updates by a user's operator, and products of complex numbers. Each stays ordinary sequential code, in a scope that
// marks its operands, so that the analysis can take the operator out where a loop carries the update.
#include "frontend/analysis/queries.h"
#include "frontend/translate/translator.h"

namespace mdh::frontend {
namespace {

using analysis::refuse;

bool isSpelledAlike(const clang::ASTContext& context, const clang::Expr& target, const clang::Expr* other) {
  llvm::FoldingSetNodeID first, second;
  target.IgnoreParens()->Profile(first, context, true);
  other->IgnoreParenImpCasts()->Profile(second, context, true);
  return first == second;
}

/// The calls in `f(f(x, a), b)` that lead to `x` through this argument, innermost first.
std::vector<const clang::CallExpr*> callsAlong(const clang::Expr* expr, const clang::FunctionDecl& function,
                                               unsigned argument) {
  std::vector<const clang::CallExpr*> calls;
  while (const auto* call = llvm::dyn_cast<clang::CallExpr>(expr->IgnoreParenImpCasts())) {
    if (call->getDirectCallee() != &function || call->getNumArgs() != 2)
      break;
    calls.insert(calls.begin(), call);
    expr = call->getArg(argument);
  }
  return calls;
}

void addFactors(const clang::Expr* expr, std::vector<const clang::Expr*>& factors) {
  const auto* product = llvm::dyn_cast<clang::BinaryOperator>(expr->IgnoreParenImpCasts());
  if (product == nullptr || product->getOpcode() != clang::BO_Mul || !product->getType()->isAnyComplexType()) {
    factors.push_back(expr);
    return;
  }
  addFactors(product->getLHS(), factors);
  addFactors(product->getRHS(), factors);
}

} // namespace

void Translator::readOperator(const SlotEntry& entry) {
  if (entry.targets.front()->getType()->isPointerType())
    refuse(Message::PointerAsTarget, entry.targetLocation, {entry.targetText});
  if (isBuiltInOperator(entry.op))
    return;
  const auto found = context_.getTranslationUnitDecl()->lookup(&context_.Idents.get(entry.op));
  const clang::FunctionDecl* function = found.find_first<clang::FunctionDecl>();
  if (function == nullptr)
    refuse(Message::UnknownOperator, entry.opLocation, {entry.op});
  const clang::FunctionDecl* definition = function->getDefinition();
  if (definition == nullptr)
    refuse(Message::OperatorWithoutBody, entry.opLocation, {entry.op});
  const clang::QualType type = entry.targets.front()->getType().getUnqualifiedType();
  const auto isOfType = [&](clang::QualType other) { return context_.hasSameUnqualifiedType(other, type); };
  const std::string typeName = type.getAsString(context_.getPrintingPolicy());
  if (definition->getNumParams() != 2 || definition->isVariadic() || !isOfType(definition->getReturnType()) ||
      !isOfType(definition->getParamDecl(0)->getType()) || !isOfType(definition->getParamDecl(1)->getType()))
    refuse(Message::OperatorSignature, entry.opLocation, {entry.op, entry.targetText, typeName});
  const std::vector<Leaf> leaves = leavesOf(type, entry.targetLocation);
  if (leaves.empty() || std::ranges::any_of(leaves, [](const Leaf& leaf) { return leaf.type->isPointerType(); }))
    refuse(Message::OperatorOnPointers, entry.opLocation, {entry.op, typeName});
  if (leaves.size() > analysis::limits::operatorMembers)
    analysis::refuseAsTooLarge(entry.opLocation, analysis::limits::operatorMembers,
                               "numbers in the type of an operator");
  operators_.insert(definition->getCanonicalDecl());
}

void Translator::checkOperatorsAreUsed() const {
  for (const auto& [profile, entry] : targets_)
    if (!isBuiltInOperator(entry->op) && !combinedEntries_.contains(entry))
      refuse(Message::OperatorNotUsed, entry->opLocation, {entry->op, entry->targetText});
}

/// A copy of the value in variables of its own, one for each leaf, whatever arrays its type holds.
Value Translator::operand(const std::string& name, const Value& value, const clang::Expr& target,
                          std::vector<ir::Var>& variables) {
  const clang::QualType type = target.getType().getUnqualifiedType();
  Object& object = objects_.emplace_back(Object{name});
  for (const Leaf& leaf : leavesOf(type, target.getExprLoc())) {
    const ir::Var variable = ir::makeVar(name + leaf.suffix, scalarOf(leaf.type, target.getExprLoc()));
    emit(ir::Declare{object.scalars[leaf.offset] = variable, ir::zeroOf(variable->type.scalar)});
    variables.push_back(variable);
    program_.operands.insert(variable);
  }
  const Place place{.object = &object, .offset = ir::indexConstant(0), .source = &target};
  if (value.imaginary) { // With nothing between the value and its variable.
    emit(ir::Assign{variables[0], value.scalar});
    emit(ir::Assign{variables[1], value.imaginary});
  } else {
    write(place, type, value);
  }
  return read(place, type);
}

/// Whether evaluating the target once does for both.
bool Translator::isSameLvalue(const clang::Expr& target, const clang::Expr* other) {
  if (!isSpelledAlike(context_, target, other))
    return false;
  if (!target.HasSideEffects(context_))
    return true;
  const ir::Block code = collect([&] { lvalue(&target); }); // Only the body of a call tells what it changes.
  const ir::VarSet own = ir::declaredIn(code);
  const analysis::BufferSet ownArrays = analysis::allocatedIn(code);
  return std::ranges::all_of(ir::assignedIn(code), [&](const ir::Var& one) { return own.contains(one); }) &&
         std::ranges::all_of(analysis::storedIn(code), [&](const ir::Buffer& one) { return ownArrays.contains(one); });
}

Value Translator::markedUpdate(const Place& place, const Value& term, analysis::MarkedUpdate mark,
                               const Combiner& combiner) {
  const clang::Expr& target = *place.source;
  const clang::QualType type = target.getType();
  for (const SlotEntry* entry : place.entries)
    if (entry->op == mark.op)
      combinedEntries_.insert(entry);
  const ir::Label label = ir::makeLabel(mark.op);
  emit(ir::Scope{label, collect([&] {
                   const Value sofar = operand("sofar", read(place, type), target, mark.left);
                   const Value next = operand("term", term, target, mark.right);
                   write(place, type, snapshot(mark.isFlipped ? combiner(next, sofar) : combiner(sofar, next), "next"));
                 })});
  program_.markedUpdates.emplace(label, std::move(mark));
  return read(place, type);
}

std::optional<Value> Translator::complexProductUpdate(const clang::BinaryOperator& expr) {
  const clang::Expr& target = *expr.getLHS();
  std::vector<const clang::Expr*> factors;
  if (expr.getOpcode() == clang::BO_MulAssign) {
    factors = {expr.getRHS()};
  } else if (expr.getOpcode() == clang::BO_Assign) {
    addFactors(expr.getRHS(), factors);
    if (std::erase_if(factors, [&](const clang::Expr* factor) { return isSameLvalue(target, factor); }) != 1)
      return std::nullopt;
  }
  // Only a slot allows what would change a rounding.
  const bool isNamed = std::ranges::any_of(targets_, [&](const auto& named) {
    return named.second->op == "*" && isSpelledAlike(context_, target, named.second->targets.front());
  });
  const bool isPlain = factors.size() == 1 &&
                       context_.hasSameUnqualifiedType(factors[0]->getType(), target.getType()) &&
                       !target.HasSideEffects(context_, false);
  if (factors.empty() || (!isNamed && !isPlain))
    return std::nullopt;
  const Combiner product = [&](const Value& lhs, const Value& rhs) {
    return complexArithmetic(clang::BO_Mul, lhs, rhs);
  };
  Value term;
  for (const clang::Expr* factor : factors) {
    const Value next = snapshot(converted(evaluate(factor), target.getType(), factor->getExprLoc()), "factor");
    term = term.scalar ? product(term, next) : next;
  }
  return markedUpdate(frozen(lvalue(&target)), term, {"*"}, product);
}

std::optional<Value> Translator::operatorUpdate(const clang::BinaryOperator& expr) {
  const clang::Expr& target = *expr.getLHS();
  const auto* call = llvm::dyn_cast<clang::CallExpr>(expr.getRHS()->IgnoreParenImpCasts());
  const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  if (expr.getOpcode() != clang::BO_Assign || callee == nullptr || !operators_.contains(callee->getCanonicalDecl()))
    return target.getType()->isAnyComplexType() ? complexProductUpdate(expr) : std::nullopt;
  const std::string name = callee->getNameAsString();
  // A function that is one target's operator may spell a built-in update of another.
  bool hasBuiltInSlot = false, hasOwnSlot = false;
  for (const auto& [profile, entry] : targets_)
    if (isSpelledAlike(context_, target, entry->targets.front()))
      (isBuiltInOperator(entry->op) ? hasBuiltInSlot : hasOwnSlot) = true;
  if (call->getNumArgs() != 2 || !context_.hasSameUnqualifiedType(target.getType(), callee->getReturnType()) ||
      (hasBuiltInSlot && !hasOwnSlot))
    return std::nullopt;
  const auto reachesTarget = [&](unsigned side) {
    return isSameLvalue(target, callsAlong(call, *callee, side).front()->getArg(side));
  };
  const bool isFlipped = !reachesTarget(0);
  if (isFlipped && !reachesTarget(1))
    return std::nullopt;
  const std::vector<const clang::CallExpr*> steps = callsAlong(call, *callee, isFlipped ? 1 : 0);
  std::vector<Value> terms;
  for (const clang::CallExpr* step : steps) {
    const clang::Expr* argument = step->getArg(isFlipped ? 0 : 1);
    Value term = evaluate(argument);
    if (!term.scalar && steps.size() > 1) { // An earlier step may overwrite the struct.
      const Place copy = createLocal("term", target.getType(), argument, argument->getExprLoc());
      write(copy, target.getType(), term);
      term.place = copy;
    }
    terms.push_back(snapshot(term.scalar ? converted(term, target.getType(), argument->getExprLoc()) : term, "term"));
  }
  const Combiner inlined = [&](const Value& first, const Value& second) {
    return inlinedCall(*call, *callee->getDefinition(),
                       [&](unsigned position) { return position == 0 ? first : second; });
  };
  const Place place = frozen(lvalue(&target));
  Value result;
  for (const Value& term : terms)
    result = markedUpdate(place, term, {name, isFlipped}, inlined);
  return result;
}

} // namespace mdh::frontend

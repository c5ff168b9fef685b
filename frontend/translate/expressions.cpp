// C's operators and conversions.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/queries.h"
#include "frontend/clang_versions.h"
#include "frontend/translate/translator.h"
#include "ir/half.h"

#include <clang/AST/ExprCXX.h>

namespace mdh::frontend {
namespace {

using analysis::refuse;
using ir::Op;
using ir::Scalar;
using llvm::dyn_cast;

/// The operands have the types that C's conversions give them. A comparison gives `Bool`.
ir::Expr apply(clang::BinaryOperatorKind kind, const ir::Expr& lhs, const ir::Expr& rhs) {
  if (kind == clang::BO_GT || kind == clang::BO_GE)
    return ir::binary(kind == clang::BO_GT ? Op::Lt : Op::Le, rhs, lhs);
  constexpr std::pair<clang::BinaryOperatorKind, Op> operations[] = {
      {clang::BO_Add, Op::Add}, {clang::BO_Sub, Op::Sub}, {clang::BO_Mul, Op::Mul}, {clang::BO_Div, Op::Div},
      {clang::BO_Rem, Op::Rem}, {clang::BO_And, Op::And}, {clang::BO_Or, Op::Or},   {clang::BO_Xor, Op::Xor},
      {clang::BO_Shl, Op::Shl}, {clang::BO_Shr, Op::Shr}, {clang::BO_EQ, Op::Eq},   {clang::BO_NE, Op::Ne},
      {clang::BO_LT, Op::Lt},   {clang::BO_LE, Op::Le}};
  const auto* operation = std::ranges::find_if(operations, [&](const auto& one) { return one.first == kind; });
  return ir::binary(operation->second, lhs, ir::cast(lhs.type().scalar, rhs));
}

ir::Expr isNonNull(const Place& pointer) {
  if (pointer.object == nullptr)
    return ir::boolConstant(false);
  if (pointer.row)
    return ir::cast(Scalar::Bool, ir::load(pointer.object->table, {pointer.row}));
  const analysis::Root* root = pointer.object->root;
  return root != nullptr && root->isNonNull ? root->isNonNull : ir::boolConstant(true);
}

bool isComplex(const clang::Expr* expr) { return expr->getType()->isAnyComplexType(); }

/// Clang 19 treats either format as the wider one, and emits an invalid conversion.
bool areMixedHalves(clang::QualType one, clang::QualType other) {
  return halfFormatOf(one) && halfFormatOf(other) && halfFormatOf(one) != halfFormatOf(other);
}

} // namespace

ir::Expr isNonZero(const Value& number) {
  const ir::Expr real = ir::cast(Scalar::Bool, number.scalar);
  return number.imaginary ? ir::either(real, ir::cast(Scalar::Bool, number.imaginary)) : real;
}

Value Translator::snapshot(const Value& value, const std::string& name) {
  if (!value.scalar)
    return {.place = frozen(value.place)};
  const ir::Expr real = snapshot(value.scalar, name);
  return {.scalar = real, .imaginary = value.imaginary ? snapshot(value.imaginary, name + "_im") : ir::Expr()};
}

ir::Expr Translator::constant(const clang::Expr* expr) const {
  clang::Expr::EvalResult result;
  if (!expr->getType()->isArithmeticType() || isComplex(expr) || !expr->EvaluateAsRValue(result, context_) ||
      result.HasSideEffects)
    return {};
  const Scalar scalar = scalarOf(expr->getType(), expr->getExprLoc());
  if (result.Val.isInt())
    return ir::intConstant(scalar, result.Val.getInt().extOrTrunc(64).getSExtValue());
  return result.Val.isFloat() ? ir::realConstant(scalar, result.Val.getFloat().convertToDouble()) : ir::Expr();
}

ir::Expr Translator::convert(const ir::Expr& value, clang::QualType type, clang::SourceLocation location) const {
  if (const std::optional<ir::HalfFormat> format = halfFormatOf(type))
    return ir::roundedToHalf(value, *format);
  return ir::cast(scalarOf(partTypeOf(type), location), type->isBooleanType() ? ir::cast(Scalar::Bool, value) : value);
}

ir::Expr Translator::number(const clang::Expr* expr) {
  scalarOf(expr->getType(), expr->getExprLoc());
  return evaluate(expr).scalar;
}

/// Like Clang, computes `+ - * /` on halves in float, and rounds only when anything else uses the result.
ir::Expr Translator::unrounded(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  if (!expr->getType().UseExcessPrecision(context_))
    return number(expr);
  const Descent descent(*this);
  const auto* operation = dyn_cast<clang::BinaryOperator>(expr);
  if (operation != nullptr && (operation->isAdditiveOp() || operation->isMultiplicativeOp())) {
    const ir::Expr lhs = unrounded(operation->getLHS());
    return apply(operation->getOpcode(), lhs, unrounded(operation->getRHS()));
  }
  const auto* sign = dyn_cast<clang::UnaryOperator>(expr);
  if (sign == nullptr || (sign->getOpcode() != clang::UO_Minus && sign->getOpcode() != clang::UO_Plus))
    return number(expr);
  const ir::Expr operand = unrounded(sign->getSubExpr());
  return sign->getOpcode() == clang::UO_Minus ? ir::unary(Op::Neg, operand) : operand;
}

ir::Expr Translator::condition(const clang::Expr* expr) {
  if (isComplex(expr))
    return isNonZero(evaluate(expr));
  if (!expr->getType()->isPointerType())
    return ir::cast(Scalar::Bool, number(expr));
  const Place pointer = evaluate(expr).place;
  if (pointer.mayBeCleared)
    refuse(Message::UnresolvedPointer, expr->getExprLoc(), {textOf(expr)});
  return isNonNull(pointer);
}

Value Translator::folded(const std::function<Value()>& translate) {
  Value value;
  ir::Block block = collect([&] { value = translate(); });
  const auto inOnePiece = [&](const ir::Expr& part) { return part ? analysis::asExpression(block, part) : part; };
  Value whole{.scalar = inOnePiece(value.scalar), .imaginary = inOnePiece(value.imaginary)};
  if (whole.scalar && (whole.imaginary || !value.imaginary))
    return whole;
  ir::append(*out_, std::move(block));
  return value;
}

Value Translator::conversion(const clang::CastExpr& expr) {
  const clang::Expr* operand = expr.getSubExpr();
  if (llvm::isa<clang::ExplicitCastExpr>(expr))
    bindRows(expr.getType());
  switch (expr.getCastKind()) {
  case clang::CK_LValueToRValue:
  case clang::CK_NoOp:
  case clang::CK_AtomicToNonAtomic:
  case clang::CK_NonAtomicToAtomic:
    return evaluate(operand);
  case clang::CK_ArrayToPointerDecay: {
    Place first = operand->isGLValue() ? lvalue(operand) : evaluate(operand).place;
    first.entries.clear();
    return {.place = first};
  }
  case clang::CK_ToVoid:
    evaluate(operand, false);
    return {};
  case clang::CK_NullToPointer:
    return {};
  case clang::CK_BitCast: {
    if (!expr.getType()->isPointerType())
      unsupported(expr);
    Value pointer = evaluate(operand);
    pointer.place.isPunned = pointer.place.isPunned ||
                             !context_.typesAreCompatible(expr.getType()->getPointeeType().getUnqualifiedType(),
                                                          operand->getType()->getPointeeType().getUnqualifiedType());
    return pointer;
  }
  case clang::CK_PointerToBoolean:
    return {convert(condition(operand), expr.getType(), expr.getExprLoc())};
  default:
    if (!expr.getType()->isArithmeticType() || !operand->getType()->isArithmeticType())
      unsupported(expr);
    if (isComplex(&expr) || isComplex(operand))
      return complexConversion(expr);
    if (areMixedHalves(expr.getType(), operand->getType()))
      refuse(Message::MixedHalves, operand->getExprLoc(), {textOf(operand)});
    // Clang rounds a constant integer to a bfloat once, and any other by way of a float.
    if (operand->getType()->isSpecificBuiltinType(clang::BuiltinType::LongDouble) ||
        (operand->getType()->isIntegerType() && expr.getType()->isBFloat16Type()))
      if (const ir::Expr value = constant(&expr))
        return {value};
    return {convert(number(operand), expr.getType(), expr.getExprLoc())};
  }
}

Value Translator::increment(const clang::UnaryOperator& expr, bool isUsed) {
  const clang::QualType type = expr.getSubExpr()->getType();
  const Place place = isUsed ? frozen(lvalue(expr.getSubExpr())) : lvalue(expr.getSubExpr());
  Value before = read(place, type);
  if (isUsed)
    before = snapshot(before, place.object->name);
  Value after{.imaginary = before.imaginary};
  if (before.scalar) {
    const bool isPromoted = context_.isPromotableIntegerType(type) && ir::sizeOf(before.scalar.type().scalar) < 4;
    const Scalar wide = isPromoted ? Scalar::I32 : before.scalar.type().scalar;
    const ir::Expr one = ir::cast(wide, ir::intConstant(Scalar::I32, 1));
    after.scalar = convert(ir::binary(expr.isIncrementOp() ? Op::Add : Op::Sub, ir::cast(wide, before.scalar), one),
                           type, expr.getExprLoc());
  } else {
    after.place = advanced(before.place, ir::indexConstant(expr.isIncrementOp() ? 1 : -1), type->getPointeeType());
  }
  write(place, type, after);
  if (isUsed && expr.getSubExpr()->refersToBitField())
    after.scalar = snapshot(read(place, type).scalar, place.object->name);
  return expr.isPrefix() ? after : before;
}

Value Translator::unary(const clang::UnaryOperator& expr, bool isUsed) {
  const clang::Expr* operand = expr.getSubExpr();
  if (expr.isIncrementDecrementOp())
    return increment(expr, isUsed);
  if (isComplex(&expr) || expr.getOpcode() == clang::UO_Real || expr.getOpcode() == clang::UO_Imag)
    return complexUnary(expr);
  switch (expr.getOpcode()) {
  case clang::UO_AddrOf: {
    Place place = lvalue(operand);
    // `(&v.x)[k]` walks on into other members.
    place.isPunned =
        place.isPunned || (llvm::isa<clang::MemberExpr>(operand->IgnoreParens()) && operand->getType()->isScalarType());
    return {.place = place};
  }
  case clang::UO_Plus:
    return {number(operand)};
  case clang::UO_Minus: // Rounding a half commutes with it.
    return {ir::unary(Op::Neg, number(operand))};
  case clang::UO_Not:
    return {ir::unary(Op::Not, number(operand))};
  case clang::UO_LNot:
    return {convert(ir::negation(condition(operand)), expr.getType(), expr.getExprLoc())};
  default:
    unsupported(expr);
  }
}

Value Translator::compoundResult(const clang::CompoundAssignOperator& expr, const Value& before, const Value& operand) {
  const clang::BinaryOperatorKind kind = clang::BinaryOperator::getOpForCompoundAssignment(expr.getOpcode());
  const clang::QualType type = expr.getLHS()->getType();
  const clang::SourceLocation location = expr.getExprLoc();
  if (type->isPointerType()) {
    const ir::Expr count = ir::cast(Scalar::Index, operand.scalar);
    return {.place = advanced(before.place, kind == clang::BO_Sub ? ir::indexConstant(0) - count : count,
                              type->getPointeeType())};
  }
  clang::QualType common = expr.getComputationLHSType();
  if (common->isAnyComplexType())
    return converted(complexOperation(kind, before, operand, common, location), type, location);
  if (areMixedHalves(type, common))
    refuse(Message::MixedHalves, expr.getRHS()->getExprLoc(), {textOf(expr.getRHS())});
  if (common.UseExcessPrecision(context_))
    common = context_.FloatTy;
  const ir::Expr result = apply(kind, convert(before.scalar, common, location), operand.scalar);
  return {convert(halfFormatOf(common) ? convert(result, common, location) : result, type, location)};
}

Value Translator::assignment(const clang::BinaryOperator& expr, bool isUsed) {
  if (const std::optional<Value> updated = operatorUpdate(expr))
    return isUsed ? snapshot(*updated, "updated") : *updated;
  const clang::QualType type = expr.getLHS()->getType();
  const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&expr);
  const bool keepsExcess = compound != nullptr && halfFormatOf(expr.getRHS()->getType());
  Value value = keepsExcess ? Value{unrounded(expr.getRHS())} : evaluate(expr.getRHS());
  const Place place = isUsed ? frozen(lvalue(expr.getLHS())) : lvalue(expr.getLHS());
  if (compound != nullptr)
    value = compoundResult(*compound, read(place, type), value);
  if (isUsed)
    value = snapshot(value, place.object->name);
  write(place, type, value);
  if (isUsed && expr.getLHS()->refersToBitField())
    value.scalar = snapshot(read(place, type).scalar, place.object->name);
  return value;
}

Value Translator::pointerArithmetic(const clang::BinaryOperator& expr) {
  const Value lhs = evaluate(expr.getLHS());
  Value rhs = evaluate(expr.getRHS());
  if (expr.getType()->isPointerType()) {
    const ir::Expr count = ir::cast(Scalar::Index, lhs.scalar ? lhs.scalar : rhs.scalar);
    return {.place = advanced(lhs.scalar ? rhs.place : lhs.place,
                              expr.getOpcode() == clang::BO_Sub ? ir::indexConstant(0) - count : count,
                              expr.getType()->getPointeeType())};
  }
  if (lhs.scalar || rhs.scalar)
    unsupported(expr);
  return relatePointers(expr, lhs, std::move(rhs));
}

Value Translator::relatePointers(const clang::BinaryOperator& expr, const Value& lhs, Value rhs) {
  if (expr.isEqualityOp() && (lhs.place.mayBeCleared || rhs.place.mayBeCleared))
    refuse(Message::UnresolvedPointer, expr.getExprLoc(),
           {textOf(lhs.place.mayBeCleared ? expr.getLHS() : expr.getRHS())});
  if (lhs.place.object != rhs.place.object)
    if (const Place moved = rebased(rhs.place, lhs.place, unitOf(expr.getLHS()->getType())); moved.object != nullptr)
      rhs.place = moved;
  ir::Expr result;
  if (expr.isEqualityOp() && (lhs.place.object == nullptr || rhs.place.object == nullptr)) {
    const ir::Expr differs = ir::either(isNonNull(lhs.place), isNonNull(rhs.place));
    result = expr.getOpcode() == clang::BO_NE ? differs : ir::negation(differs);
  } else if (lhs.place.object != rhs.place.object || lhs.place.object == nullptr) {
    refuse(Message::UnsupportedConstruct, expr.getExprLoc(),
           {"a comparison or difference of pointers into different arrays"});
  } else {
    if (lhs.place.row && lhs.place.row != rhs.place.row)
      emit(ir::Require{ir::equal(lhs.place.row, rhs.place.row), "pointers into different rows are compared"});
    // In the largest unit that fits, a pointer that a loop steps is a plain counter.
    std::int64_t unit = expr.getOpcode() == clang::BO_Sub ? 1 : 8;
    while (!inUnits(lhs.place.offset, unit) || !inUnits(rhs.place.offset, unit))
      unit /= 2;
    result = apply(expr.getOpcode(), inUnits(lhs.place.offset, unit), inUnits(rhs.place.offset, unit));
    if (expr.getOpcode() == clang::BO_Sub)
      result = result / bytesOf(expr.getLHS()->getType()->getPointeeType(), expr.getExprLoc());
  }
  return {convert(result, expr.getType(), expr.getExprLoc())};
}

ir::Expr Translator::logical(const clang::BinaryOperator& expr) {
  const bool isAnd = expr.getOpcode() == clang::BO_LAnd;
  ir::Expr lhs = condition(expr.getLHS());
  if (ir::asInteger(lhs) == (isAnd ? 0 : 1))
    return lhs;
  ir::Expr rhs;
  ir::Block effects = collect([&] { rhs = condition(expr.getRHS()); });
  if (const ir::Expr whole = analysis::asExpression(effects, rhs))
    return isAnd ? analysis::logicalAnd(lhs, whole) : analysis::logicalOr(lhs, whole);
  const ir::Var result = ir::makeVar(isAnd ? "all" : "any", Scalar::Bool);
  effects.emplace_back(ir::Assign{result, rhs});
  emit(ir::Declare{result, ir::boolConstant(!isAnd)});
  emit(ir::If{isAnd ? lhs : ir::negation(lhs), std::move(effects)});
  return result;
}

Value Translator::binary(const clang::BinaryOperator& expr, bool isUsed) {
  if (expr.isAssignmentOp())
    return assignment(expr, isUsed);
  if (expr.isCommaOp()) {
    evaluate(expr.getLHS(), false);
    return evaluate(expr.getRHS(), isUsed);
  }
  if (expr.isLogicalOp())
    return {convert(logical(expr), expr.getType(), expr.getExprLoc())};
  if (expr.getLHS()->getType()->isPointerType() || expr.getRHS()->getType()->isPointerType())
    return pointerArithmetic(expr);
  if (isComplex(expr.getLHS()) || isComplex(expr.getRHS())) {
    const Value lhs = evaluate(expr.getLHS());
    const clang::QualType common = (isComplex(expr.getLHS()) ? expr.getLHS() : expr.getRHS())->getType();
    return converted(complexOperation(expr.getOpcode(), lhs, evaluate(expr.getRHS()), common, expr.getExprLoc()),
                     expr.getType(), expr.getExprLoc());
  }
  const auto operand = halfFormatOf(expr.getType()) ? &Translator::unrounded : &Translator::number;
  const ir::Expr lhs = (this->*operand)(expr.getLHS());
  return {convert(apply(expr.getOpcode(), lhs, (this->*operand)(expr.getRHS())), expr.getType(), expr.getExprLoc())};
}

Value Translator::conditional(const clang::ConditionalOperator& expr, bool isUsed) {
  const ir::Expr test = condition(expr.getCond());
  if (ir::asInteger(test))
    return evaluate(analysis::isTrue(test) ? expr.getTrueExpr() : expr.getFalseExpr(), isUsed);
  const clang::QualType type = expr.getType();
  const bool hasValue = isUsed && !type->isVoidType();
  Value ifTrue;
  Value ifFalse;
  ir::Block then = collect([&] { ifTrue = evaluate(expr.getTrueExpr(), hasValue); });
  ir::Block otherwise = collect([&] { ifFalse = evaluate(expr.getFalseExpr(), hasValue); });
  if (hasValue && ifTrue.scalar && !ifTrue.imaginary) {
    const ir::Expr first = analysis::asExpression(then, ifTrue.scalar);
    const ir::Expr second = analysis::asExpression(otherwise, ifFalse.scalar);
    if (first && second)
      return {ir::select(test, first, second)};
  }
  Place result;
  if (hasValue) {
    result = createLocal("chosen", type, &expr, expr.getExprLoc());
    ir::append(then, collect([&] { write(result, type, ifTrue); }));
    ir::append(otherwise, collect([&] { write(result, type, ifFalse); }));
  }
  emit(ir::If{test, std::move(then), std::move(otherwise)});
  return hasValue ? read(result, type) : Value();
}

/// GNU's `a ?: b`.
Value Translator::firstNonZero(const clang::BinaryConditionalOperator& expr) {
  const ir::Expr first = snapshot(number(expr.getCommon()), "first");
  const ir::Var result = ir::makeVar("chosen", scalarOf(expr.getType(), expr.getExprLoc()));
  emit(ir::Declare{result, convert(first, expr.getType(), expr.getExprLoc())});
  emit(ir::If{ir::negation(ir::cast(Scalar::Bool, first)),
              collect([&] { emit(ir::Assign{result, number(expr.getFalseExpr())}); })});
  return {result};
}

Value Translator::statementExpression(const clang::StmtExpr& expr, bool isUsed) {
  return folded([&] {
    const clang::CompoundStmt& body = *expr.getSubStmt();
    for (const clang::Stmt* stmt : body.body()) {
      if (stmt == resultOf(body) && llvm::isa<clang::Expr>(stmt))
        return evaluate(llvm::cast<clang::Expr>(stmt), isUsed);
      statement(stmt);
    }
    if (!expr.getType()->isVoidType())
      unsupported(expr);
    return Value();
  });
}

Value Translator::evaluate(const clang::Expr* expr, bool isUsed) {
  expr = expr->IgnoreParens();
  const Descent descent(*this);
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr);
  const bool isFixed =
      reference != nullptr && expr->getType().isConstQualified() && !expr->getType().isVolatileQualified();
  if (isFixed || (reference != nullptr && !expr->isGLValue()) ||
      llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral, clang::OffsetOfExpr,
                clang::UnaryExprOrTypeTraitExpr, clang::CXXBoolLiteralExpr, clang::TypeTraitExpr>(expr))
    if (const ir::Expr value = constant(expr))
      return {value};
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(expr);
      size != nullptr && size->getKind() == clang::UETT_SizeOf && !size->isArgumentType() &&
      !size->getArgumentExpr()->HasSideEffects(context_))
    return {convert(bytesOf(size->getTypeOfArgument(), expr->getExprLoc()), expr->getType(), expr->getExprLoc())};
  if (expr->isGLValue() || llvm::isa<clang::MemberExpr>(expr)) // A struct that is no lvalue has members too.
    return expr->getType()->isArrayType() ? Value{.place = lvalue(expr)} : read(lvalue(expr), expr->getType());
  if (const auto* literal = dyn_cast<clang::ImaginaryLiteral>(expr)) {
    const ir::Expr part = number(literal->getSubExpr());
    return converted({.scalar = ir::zeroOf(part.type().scalar), .imaginary = part}, expr->getType(),
                     expr->getExprLoc());
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr))
    return conversion(*cast);
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expr))
    return binary(*operation, isUsed);
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(expr))
    return unary(*operation, isUsed);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return conditional(*choice, isUsed);
  if (const auto* choice = dyn_cast<clang::BinaryConditionalOperator>(expr))
    return folded([&] { return firstNonZero(*choice); });
  if (const auto* invocation = dyn_cast<clang::CallExpr>(expr))
    return folded([&] { return call(*invocation); });
  if (const auto* block = dyn_cast<clang::StmtExpr>(expr))
    return statementExpression(*block, isUsed);
  if (const auto* full = dyn_cast<clang::FullExpr>(expr))
    return evaluate(full->getSubExpr(), isUsed);
  if (llvm::isa<clang::CXXNullPtrLiteralExpr>(expr))
    return {};
  unsupported(*expr);
}

} // namespace mdh::frontend

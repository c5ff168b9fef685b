// `_Complex` numbers, which become pairs of reals.
#include "frontend/translate/complex_math.h"
#include "frontend/translate/translator.h"

namespace mdh::frontend {
namespace {

using analysis::refuse;
using ir::Op;

Complex pairOf(const Value& value) { return {value.scalar, value.imaginary}; }
Value valueOf(const Complex& pair) { return {.scalar = pair.real, .imaginary = pair.imaginary}; }

bool hasUsualParts(clang::QualType type) {
  const clang::QualType part = partTypeOf(type);
  return part->isSpecificBuiltinType(clang::BuiltinType::Float) ||
         part->isSpecificBuiltinType(clang::BuiltinType::Double);
}

} // namespace

clang::QualType partTypeOf(clang::QualType type) {
  return type->isAnyComplexType() ? type->castAs<clang::ComplexType>()->getElementType() : type;
}

std::array<Leaf, 2> Translator::complexParts(const Leaf& whole, clang::SourceLocation location) const {
  if (!hasUsualParts(whole.type))
    refuse(Message::UnsupportedType, location, {whole.type.getAsString(context_.getPrintingPolicy())});
  const clang::QualType part = partTypeOf(whole.type);
  const std::int64_t size = context_.getTypeSizeInChars(part).getQuantity();
  // The real part keeps the name, since a message about a slot comes to it first.
  return {Leaf{whole.offset, part, whole.member, whole.suffix},
          Leaf{whole.offset + size, part, whole.member, whole.suffix + "_im"}};
}

Place Translator::complexPart(const clang::UnaryOperator& expr) {
  const clang::Expr* whole = expr.getSubExpr();
  if (expr.getOpcode() == clang::UO_Real)
    return lvalue(whole);
  if (!whole->getType()->isAnyComplexType())
    unsupported(expr);
  return partOf(lvalue(whole), complexParts({0, whole->getType(), nullptr, ""}, expr.getExprLoc())[1].offset, nullptr);
}

Value Translator::readComplex(const Place& place, clang::QualType type) {
  const auto [real, imaginary] = complexParts({0, type, nullptr, ""}, place.source->getExprLoc());
  return {.scalar = read(place, real.type).scalar,
          .imaginary = read(partOf(place, imaginary.offset, nullptr), imaginary.type).scalar};
}

/// The same value after later stores. Its sums with `kept` keep their form, so that an update is still seen as one.
ir::Expr Translator::snapshotAround(const ir::Expr& value, const ir::Expr& kept, const std::string& name) {
  const auto isKept = [&](const ir::Expr& node) { return node == kept; };
  if (isKept(value))
    return value;
  if ((!value.is(Op::Add) && !value.is(Op::Sub) && !value.is(Op::Cast)) || !ir::anyNode(value, isKept))
    return snapshot(value, name);
  std::vector<ir::Expr> operands;
  for (const ir::Expr& operand : value.operands())
    operands.push_back(snapshotAround(operand, kept, name));
  return ir::withOperands(value, std::move(operands));
}

void Translator::writeComplex(const Place& whole, clang::QualType type, const Value& value) {
  const auto readsReals = [](const ir::Expr& position) {
    return position && ir::anyNode(position, [](const ir::Expr& node) { return ir::isFloat(node.type().scalar); });
  };
  const Place place = readsReals(whole.offset) || readsReals(whole.row) ? frozen(whole) : whole;
  const auto [real, imaginary] = complexParts({0, type, nullptr, ""}, place.source->getExprLoc());
  const Value before = readComplex(place, type);
  // In `z += x` the other part is no update, and would look like a dependence.
  const bool keepsImaginary = value.imaginary == before.imaginary;
  const ir::Expr second = snapshotAround(value.imaginary, before.imaginary, place.object->name + "_im");
  if (value.scalar != before.scalar || keepsImaginary)
    writeScalar(place, real.type, value.scalar);
  if (!keepsImaginary)
    writeScalar(partOf(place, imaginary.offset, nullptr), imaginary.type, second);
}

/// C's conversion between any two arithmetic types.
Value Translator::converted(const Value& value, clang::QualType type, clang::SourceLocation location) const {
  if (value.imaginary && type->isBooleanType())
    return {convert(isNonZero(value), type, location)};
  const ir::Expr real = convert(value.scalar, type, location);
  if (!type->isAnyComplexType())
    return {real};
  complexParts({0, type, nullptr, ""}, location);
  return {.scalar = real,
          .imaginary = value.imaginary ? convert(value.imaginary, type, location) : ir::zeroOf(real.type().scalar)};
}

Value Translator::complexConversion(const clang::CastExpr& expr) {
  // Literals such as `2i` have parts of other types.
  const clang::Expr* operand = expr.getSubExpr();
  if (clang::Expr::EvalResult result; operand->getType()->isAnyComplexType() && !hasUsualParts(operand->getType()) &&
                                      expr.EvaluateAsRValue(result, context_) && !result.HasSideEffects) {
    if (!result.Val.isComplexFloat() || !hasUsualParts(expr.getType()))
      return {number(operand)}; // Refuses the type.
    const ir::Scalar part = scalarOf(partTypeOf(expr.getType()), expr.getExprLoc());
    return {.scalar = ir::realConstant(part, result.Val.getComplexFloatReal().convertToDouble()),
            .imaginary = ir::realConstant(part, result.Val.getComplexFloatImag().convertToDouble())};
  }
  return converted(evaluate(operand), expr.getType(), expr.getExprLoc());
}

Value Translator::complexArithmetic(clang::BinaryOperatorKind kind, const Value& lhs, const Value& rhs) {
  switch (kind) {
  case clang::BO_Add:
    return valueOf(ComplexMath::sum(pairOf(lhs), pairOf(rhs)));
  case clang::BO_Sub:
    return valueOf(ComplexMath::difference(pairOf(lhs), pairOf(rhs)));
  case clang::BO_Mul:
    return valueOf(ComplexMath(*out_).product(pairOf(lhs), pairOf(rhs)));
  case clang::BO_Div:
    return valueOf(ComplexMath(*out_).quotient(pairOf(lhs), pairOf(rhs)));
  default: {
    const ir::Expr areEqual = ComplexMath::areEqual(pairOf(lhs), pairOf(rhs));
    return {kind == clang::BO_EQ ? areEqual : ir::negation(areEqual)};
  }
  }
}

/// `lhs op rhs` in the precision of the complex `type`. A real operand stays real.
Value Translator::complexOperation(clang::BinaryOperatorKind kind, const Value& lhs, const Value& rhs,
                                   clang::QualType type, clang::SourceLocation location) {
  complexParts({0, type, nullptr, ""}, location);
  const auto widened = [&](const Value& value) {
    return converted(value, value.imaginary ? type : partTypeOf(type), location);
  };
  return complexArithmetic(kind, widened(lhs), widened(rhs));
}

Value Translator::complexUnary(const clang::UnaryOperator& expr) {
  Value operand = evaluate(expr.getSubExpr());
  switch (expr.getOpcode()) {
  case clang::UO_Real:
    return {operand.scalar};
  case clang::UO_Imag:
    return {operand.imaginary ? operand.imaginary : ir::zeroOf(operand.scalar.type().scalar)};
  case clang::UO_Minus:
    return valueOf({ir::unary(Op::Neg, operand.scalar), ir::unary(Op::Neg, operand.imaginary)});
  case clang::UO_Not:
    return valueOf({operand.scalar, ir::unary(Op::Neg, operand.imaginary)});
  default:
    return operand;
  }
}

std::optional<Value> Translator::complexCall(const clang::CallExpr& expr, std::string_view name) {
  if (name == "complex" && expr.getNumArgs() == 2 && expr.getType()->isAnyComplexType()) {
    const ir::Expr real = number(expr.getArg(0));
    return converted(valueOf({real, number(expr.getArg(1))}), expr.getType(), expr.getExprLoc());
  }
  if (expr.getNumArgs() == 0 || !expr.getArg(0)->getType()->isAnyComplexType())
    return std::nullopt;
  const clang::QualType type = expr.getArg(0)->getType();
  if (complexParts({0, type, nullptr, ""}, expr.getExprLoc())[0].type->isSpecificBuiltinType(clang::BuiltinType::Float))
    name = name.ends_with('f') ? name.substr(0, name.size() - 1) : "";
  const bool isPower = name == "cpow" && expr.getNumArgs() == 2 && expr.getArg(1)->getType()->isArithmeticType();
  if (!expr.getType()->isArithmeticType() || (!isPower && (expr.getNumArgs() != 1 || !ComplexMath::isFunction(name))))
    return std::nullopt;
  const Complex z = pairOf(evaluate(expr.getArg(0)));
  const Complex result =
      isPower ? ComplexMath(*out_).power(z, pairOf(converted(evaluate(expr.getArg(1)), type, expr.getExprLoc())))
              : ComplexMath(*out_).call(name, z);
  return converted(valueOf(result), expr.getType(), expr.getExprLoc());
}

} // namespace mdh::frontend

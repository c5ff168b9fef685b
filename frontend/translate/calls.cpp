// Calls: the library functions that a kernel has, and the user's, inlined.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/queries.h"
#include "frontend/translate/translator.h"

#include <clang/Basic/SourceManager.h>

#include <limits>

namespace mdh::frontend {
namespace {

using analysis::refuse;
using ir::Op;
using ir::Scalar;

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return analysis::contains(names, name);
}

ir::Expr callMath(std::string_view name, std::vector<ir::Expr> operands) {
  return ir::call(*ir::findMathFunction(name), std::move(operands));
}

/// What the pointer pointed at before it was converted to `void *`.
clang::QualType objectTypeOf(const clang::Expr* pointer) {
  const clang::QualType type = pointer->IgnoreParenImpCasts()->getType();
  return type->isPointerType() ? type->getPointeeType() : type;
}

} // namespace

ir::Expr Translator::mathCall(const clang::CallExpr& expr, std::string_view name) {
  if (expr.getNumArgs() == 0 || !expr.getArg(0)->getType()->isRealFloatingType())
    return {};
  const Scalar type = scalarOf(expr.getArg(0)->getType(), expr.getExprLoc());
  if (type == Scalar::F32 && !name.ends_with('f'))
    return {};
  name.remove_suffix(type == Scalar::F32 ? 1 : 0);
  const bool givesInteger = isOneOf(name, {"lrint", "llrint", "lround", "llround"});
  if (givesInteger || isOneOf(name, {"nearbyint"}))
    name = name.ends_with("round") ? "round" : "rint";
  const ir::MathFunction* function = ir::findMathFunction(name == "scalbn" ? "ldexp" : name);
  if (function == nullptr || static_cast<unsigned>(function->arity) != expr.getNumArgs())
    return {};
  std::vector<ir::Expr> operands;
  for (const clang::Expr* argument : expr.arguments())
    operands.push_back(ir::cast(function->name == "ldexp" && !operands.empty() ? Scalar::I32 : type, number(argument)));
  return ir::call(*function, std::move(operands));
}

ir::Expr Translator::classification(const clang::CallExpr& expr, std::string_view name) {
  if (expr.getNumArgs() == 2 && isOneOf(name, {"isless", "islessequal", "isgreater", "isgreaterequal"})) {
    const ir::Expr lhs = number(expr.getArg(0));
    const ir::Expr rhs = number(expr.getArg(1));
    const Op op = name.ends_with("equal") ? Op::Le : Op::Lt;
    return name.starts_with("isless") ? ir::binary(op, lhs, rhs) : ir::binary(op, rhs, lhs);
  }
  if (expr.getNumArgs() != 1 || !expr.getArg(0)->getType()->isRealFloatingType() ||
      !isOneOf(name, {"isnan", "isinf", "isinf_sign", "isfinite", "isnormal", "signbit", "signbitf"}))
    return {};
  const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
  const Scalar type = x.type().scalar;
  const ir::Expr size = callMath("fabs", {x});
  const ir::Expr infinity = ir::realConstant(type, std::numeric_limits<double>::infinity());
  if (name == "isnan")
    return ir::notEqual(x, x);
  if (name == "isinf")
    return ir::equal(size, infinity);
  if (name == "isinf_sign")
    return ir::cast(Scalar::I32, ir::equal(x, infinity)) -
           ir::cast(Scalar::I32, ir::equal(x, ir::unary(Op::Neg, infinity)));
  if (name == "isfinite")
    return ir::less(size, infinity);
  if (name == "isnormal") {
    const double least = type == Scalar::F32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
    return ir::both(ir::lessEqual(ir::realConstant(type, least), size), ir::less(size, infinity));
  }
  const Scalar bits = ir::integerOfSize(ir::sizeOf(type), true);
  return ir::less(ir::bitcast(bits, x), ir::zeroOf(bits));
}

ir::Expr Translator::integerCall(const clang::CallExpr& expr, std::string_view name) {
  if (expr.getNumArgs() != 1 || !expr.getArg(0)->getType()->isIntegerType())
    return {};
  if (isOneOf(name, {"abs", "labs", "llabs", "imaxabs"})) {
    const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
    return ir::select(ir::less(x, ir::zeroOf(x.type().scalar)), ir::unary(Op::Neg, x), x);
  }
  while (name.ends_with('l'))
    name.remove_suffix(1);
  if (!isOneOf(name, {"popcount", "clz", "ctz"}) || !expr.getDirectCallee()->getName().starts_with("__builtin_"))
    return {};
  const Op count = name == "clz" ? Op::Clz : Op::Ctz;
  return ir::unary(name == "popcount" ? Op::Popcount : count, number(expr.getArg(0)));
}

/// `memcpy` and `memset` of a whole number of the destination's elements.
Value Translator::memoryCall(const clang::CallExpr& expr, std::string_view name) {
  const auto reject = [&](const std::string& reason) {
    refuse(Message::UnsupportedCall, expr.getExprLoc(), {std::string(name), reason});
  };
  const auto pointer = [&](unsigned position) {
    Place place = frozen(evaluate(expr.getArg(position)).place);
    place.source = expr.getArg(position)->IgnoreParenImpCasts();
    if (place.object == nullptr)
      reject("a pointer is null");
    return place;
  };
  const auto elementOf = [&](unsigned position) {
    return context_.getBaseElementType(objectTypeOf(expr.getArg(position)));
  };
  const clang::QualType type = elementOf(0);
  const std::optional<std::int64_t> size = ir::asInteger(bytesOf(type, expr.getExprLoc()));
  const std::optional<std::int64_t> bytes = ir::asInteger(number(expr.getArg(2)));
  if (!bytes || size <= 0 || *bytes % *size != 0 || *bytes / *size > analysis::limits::localScalars)
    reject("its size is not a small constant number of elements; write a loop");
  const Place to = pointer(0);
  if (type->isRecordType() && to.object->isOuter)
    reject("it would write a struct's padding; assign the struct");
  if (name == "memset" && (ir::asInteger(number(expr.getArg(1))) != 0 || type->isPointerType()))
    reject("it does not set numbers to zero; write a loop");
  const Place from = name == "memset" ? Place() : pointer(1);
  const clang::QualType fromType = name == "memset" ? type : elementOf(1);
  const bool areNumbers = type->isArithmeticType() && fromType->isArithmeticType() &&
                          context_.getTypeSize(type) == context_.getTypeSize(fromType);
  if (!areNumbers && !context_.hasSameUnqualifiedType(type, fromType))
    reject("the elements of its two sides differ in size; write a loop");
  for (std::int64_t offset = 0; offset < *bytes; offset += *size) {
    if (name == "memset") {
      clear(partOf(to, offset, nullptr), type);
      continue;
    }
    Value value = read(partOf(from, offset, nullptr), fromType);
    if (areNumbers)
      value.scalar = ir::bitcast(scalarOf(type, expr.getExprLoc()), value.scalar);
    write(partOf(to, offset, nullptr), type, value);
  }
  return {.place = to};
}

Value Translator::inlineCall(const clang::CallExpr& expr, const clang::FunctionDecl& definition) {
  const std::string name = definition.getNameAsString();
  if (std::ranges::find(activations_, &definition, &Activation::function) != activations_.end())
    refuse(Message::RecursiveCall, expr.getExprLoc(), {name});
  if (definition.isVariadic() || definition.getNumParams() != expr.getNumArgs())
    refuse(Message::UnsupportedCall, expr.getExprLoc(),
           {name, "its arguments vary in number; give it fixed parameters"});
  if (definition.isWeak())
    refuse(Message::UnsupportedCall, expr.getExprLoc(), {name, "it is weak and may be replaced; make it static"});

  Activation callee{.function = &definition, .end = ir::makeLabel(name)};
  for (unsigned position = 0; position < expr.getNumArgs(); ++position) {
    const clang::ParmVarDecl& parameter = *definition.getParamDecl(position);
    const clang::Expr* argument = expr.getArg(position);
    Value value = evaluate(argument);
    if (value.scalar)
      value.scalar = convert(value.scalar, parameter.getType(), argument->getExprLoc());
    const Place place = createLocal(parameter.getNameAsString(), parameter.getType(), argument, argument->getExprLoc(),
                                    factsOf(definition).keepsFirstValue(parameter));
    write(place, parameter.getType(), value);
    callee.locals[&parameter] = place.object;
  }
  const clang::QualType type = definition.getReturnType();
  if (!type->isVoidType())
    callee.result = createLocal(name, type, &expr, expr.getExprLoc());
  activations_.push_back(callee);
  for (const clang::ParmVarDecl* parameter : definition.parameters())
    bindRows(parameter->getType());
  ir::append(*out_, analysis::scoped(callee.end, collect([&] { statement(definition.getBody()); })));
  activations_.pop_back();
  return type->isVoidType() ? Value() : read(callee.result, type);
}

Value Translator::call(const clang::CallExpr& expr) {
  const clang::FunctionDecl* callee = expr.getDirectCallee();
  if (callee == nullptr)
    refuse(Message::UnsupportedCall, expr.getExprLoc(),
           {textOf(expr.getCallee()), "it goes through a pointer; call the function by name"});
  const clang::FunctionDecl* definition = nullptr;
  const bool hasBody = callee->hasBody(definition);
  if (!hasBody || context_.getSourceManager().isInSystemHeader(definition->getLocation())) {
    llvm::StringRef spelling = callee->getName();
    const bool isBuiltIn = spelling.consume_front("__builtin_");
    const std::string_view name = spelling;
    if (isBuiltIn && name == "expect")
      return {number(expr.getArg(0))};
    if (isOneOf(name, {"inf", "inff", "nan", "nanf", "huge_val", "huge_valf"}))
      if (const ir::Expr value = constant(&expr))
        return {value};
    if (isOneOf(name, {"memcpy", "memset"}) && expr.getNumArgs() == 3)
      return memoryCall(expr, name);
    for (const auto translate : {&Translator::classification, &Translator::integerCall, &Translator::mathCall})
      if (const ir::Expr value = (this->*translate)(expr, name))
        return {convert(value, expr.getType(), expr.getExprLoc())};
  }
  if (!hasBody)
    refuse(Message::CallWithoutBody, expr.getExprLoc(), {callee->getNameAsString()});
  const bool isOutermost = activations_.size() == 1;
  try {
    return inlineCall(expr, *definition);
  } catch (analysis::Refusal& refusal) {
    if (isOutermost && activations_.size() > 1) {
      refusal.diagnostics.push_back({Message::CalledFromNest, expr.getExprLoc(), {callee->getNameAsString()}});
      activations_.resize(1);
    }
    throw;
  }
}

} // namespace mdh::frontend

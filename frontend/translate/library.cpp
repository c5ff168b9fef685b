// The library functions that a kernel has, and those that it can spell with them.
#include "frontend/analysis/queries.h"
#include "frontend/translate/translator.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Basic/TargetInfo.h>

#include <limits>

namespace mdh::frontend {
namespace {

using ir::Op;
using ir::Scalar;

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return analysis::contains(names, name);
}

ir::Expr callMath(std::string_view name, std::vector<ir::Expr> operands) {
  return ir::call(*ir::findMathFunction(name), std::move(operands));
}

ir::Expr integer(std::int64_t value) { return ir::intConstant(Scalar::I32, value); }
ir::Expr likeIn(const ir::Expr& x, double value) { return ir::realConstant(x.type().scalar, value); }
ir::Expr infinityFor(const ir::Expr& x) { return likeIn(x, std::numeric_limits<double>::infinity()); }
ir::Expr isNan(const ir::Expr& x) { return ir::notEqual(x, x); }
ir::Expr isZero(const ir::Expr& x) { return ir::equal(x, ir::zeroOf(x.type().scalar)); }
ir::Expr isInfinite(const ir::Expr& x) { return ir::equal(callMath("fabs", {x}), infinityFor(x)); }
ir::Expr isFinite(const ir::Expr& x) { return ir::less(callMath("fabs", {x}), infinityFor(x)); }

ir::Expr isNormal(const ir::Expr& x, clang::QualType type) {
  double least = x.type() == Scalar::F32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  if (const std::optional<ir::HalfFormat> format = halfFormatOf(type))
    least = ir::leastNormalOf(*format);
  return ir::both(ir::lessEqual(likeIn(x, least), callMath("fabs", {x})), isFinite(x));
}

ir::Expr hasSignBit(const ir::Expr& x) {
  const Scalar bits = ir::integerOfSize(ir::sizeOf(x.type().scalar), true);
  return ir::less(ir::bitcast(bits, x), ir::zeroOf(bits));
}

/// `ilogb`, or `otherwise` for zero, infinity and NaN.
ir::Expr exponentOf(const ir::Expr& x, const ir::Expr& otherwise) {
  return ir::select(ir::both(isFinite(x), ir::negation(isZero(x))), ir::cast(Scalar::I32, callMath("logb", {x})),
                    otherwise);
}

/// The sign and the low three bits of the quotient that `remainder` uses.
ir::Expr lowQuotient(const ir::Expr& x, const ir::Expr& y) {
  const ir::Expr divisor = callMath("fabs", {y});
  const ir::Expr rest = callMath("fmod", {callMath("fabs", {x}), likeIn(x, 8) * divisor});
  const ir::Expr count = callMath("rint", {rest / divisor - callMath("remainder", {rest, divisor}) / divisor});
  const ir::Expr size = ir::cast(Scalar::I32, ir::select(isNan(count), likeIn(x, 0), count));
  return ir::select(ir::equal(hasSignBit(x), hasSignBit(y)), size, ir::unary(Op::Neg, size));
}

ir::Expr withBytesReversed(const ir::Expr& x) {
  const Scalar type = x.type().scalar;
  const auto bits = [&](int bytes) { return ir::intConstant(type, std::int64_t{8} * bytes); };
  ir::Expr result = ir::zeroOf(type);
  for (int low = 0, high = ir::sizeOf(type) - 1; high >= 0; ++low, --high) {
    const ir::Expr byte = ir::binary(Op::And, ir::binary(Op::Shr, x, bits(low)), ir::intConstant(type, 0xff));
    result = ir::binary(Op::Or, result, ir::binary(Op::Shl, byte, bits(high)));
  }
  return result;
}

/// The name of the `double` version. Empty unless the first argument has the type that the name implies.
std::string_view stemOf(const clang::CallExpr& expr, std::string_view name) {
  const clang::QualType type = expr.getNumArgs() > 0 ? expr.getArg(0)->getType() : clang::QualType();
  if (type.isNull() || !type->isRealFloatingType() || halfFormatOf(type))
    return {};
  if (!type->isSpecificBuiltinType(clang::BuiltinType::Float))
    return name;
  return name.ends_with('f') ? name.substr(0, name.size() - 1) : std::string_view();
}

} // namespace

ir::Expr Translator::mathCall(const clang::CallExpr& expr, std::string_view name) {
  name = stemOf(expr, name);
  if (name.empty())
    return {};
  const Scalar type = scalarOf(expr.getArg(0)->getType(), expr.getExprLoc());
  if (name == "exp10" && expr.getNumArgs() == 1)
    return callMath("pow", {ir::realConstant(type, 10), number(expr.getArg(0))});
  if (name == "ilogb" && expr.getNumArgs() == 1) {
    // FP_ILOGB0 and FP_ILOGBNAN of the C library.
    const bool isX86 = context_.getTargetInfo().getTriple().isX86();
    constexpr std::int64_t most = std::numeric_limits<int>::max();
    const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
    const ir::Expr isLowest = isX86 ? ir::negation(isInfinite(x)) : isZero(x);
    return exponentOf(x, ir::select(isLowest, integer(isX86 ? -most - 1 : -most), integer(most)));
  }
  if (isOneOf(name, {"lrint", "llrint", "lround", "llround", "nearbyint"}))
    name = name.ends_with("round") ? "round" : "rint";
  const ir::MathFunction* function = ir::findMathFunction(isOneOf(name, {"scalbn", "scalbln"}) ? "ldexp" : name);
  if (function == nullptr || static_cast<unsigned>(function->arity) != expr.getNumArgs())
    return {};
  std::vector<ir::Expr> operands;
  for (const clang::Expr* argument : expr.arguments())
    operands.push_back(number(argument));
  if (name == "scalbln") {
    constexpr std::int64_t beyondAnyExponent = 1 << 16;
    const auto limit = [](std::int64_t value) { return ir::intConstant(Scalar::I64, value); };
    operands[1] =
        ir::minOf(ir::maxOf(ir::cast(Scalar::I64, operands[1]), limit(-beyondAnyExponent)), limit(beyondAnyExponent));
  }
  for (std::size_t position = 1; position < operands.size(); ++position)
    operands[position] = ir::cast(function->name == "ldexp" ? Scalar::I32 : type, operands[position]);
  return ir::call(*function, std::move(operands));
}

std::optional<Value> Translator::callWithOutputs(const clang::CallExpr& expr, std::string_view name) {
  name = stemOf(expr, name);
  const unsigned inputs = name == "remquo" ? 2 : 1;
  if (!isOneOf(name, {"modf", "frexp", "sincos", "remquo"}) ||
      expr.getNumArgs() != inputs + (name == "sincos" ? 2 : 1) ||
      !std::all_of(expr.getArgs() + inputs, expr.getArgs() + expr.getNumArgs(),
                   [](const clang::Expr* output) { return output->getType()->isPointerType(); }))
    return std::nullopt;
  const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
  const auto give = [&](unsigned position, const ir::Expr& value) {
    const clang::QualType type = expr.getArg(position)->getType()->getPointeeType();
    write(pointeeOf(expr.getArg(position)), type, {convert(value, type, expr.getExprLoc())});
  };
  if (name == "sincos") {
    give(1, callMath("sin", {x}));
    give(2, callMath("cos", {x}));
    return Value();
  }
  if (name == "modf") {
    const ir::Expr whole = callMath("trunc", {x});
    give(1, whole);
    return Value{callMath("copysign", {ir::select(isInfinite(x), likeIn(x, 0), x - whole), x})};
  }
  if (name == "frexp") {
    const ir::Expr exponent = snapshot(exponentOf(x, integer(-1)) + integer(1), "exponent");
    give(1, exponent);
    return Value{callMath("ldexp", {x, ir::unary(Op::Neg, exponent)})};
  }
  const ir::Expr y = snapshot(ir::cast(x.type().scalar, number(expr.getArg(1))), "y");
  give(2, lowQuotient(x, y));
  return Value{callMath("remainder", {x, y})};
}

ir::Expr Translator::comparisonCall(const clang::CallExpr& expr, std::string_view name) {
  if (expr.getNumArgs() != 2 ||
      !isOneOf(name, {"isless", "islessequal", "isgreater", "isgreaterequal", "islessgreater", "isunordered"}))
    return {};
  const ir::Expr lhs = snapshot(number(expr.getArg(0)), "x");
  const ir::Expr rhs = snapshot(number(expr.getArg(1)), "y");
  if (name == "isunordered")
    return ir::either(isNan(lhs), isNan(rhs));
  if (name == "islessgreater")
    return ir::either(ir::less(lhs, rhs), ir::less(rhs, lhs));
  const Op op = name.ends_with("equal") ? Op::Le : Op::Lt;
  return name.starts_with("isless") ? ir::binary(op, lhs, rhs) : ir::binary(op, rhs, lhs);
}

ir::Expr Translator::classification(const clang::CallExpr& expr, std::string_view name) {
  if (name == "fpclassify" && expr.getNumArgs() == 6) { // The built-in takes the five answers first.
    const ir::Expr x = snapshot(number(expr.getArg(5)), "x");
    ir::Expr kind = number(expr.getArg(3));
    for (const auto& [test, answer] :
         {std::pair(isNan(x), 0U), {isInfinite(x), 1U}, {isNormal(x, expr.getArg(5)->getType()), 2U}, {isZero(x), 4U}})
      kind = ir::select(test, number(expr.getArg(answer)), kind);
    return kind;
  }
  if (expr.getNumArgs() != 1 || !expr.getArg(0)->getType()->isRealFloatingType() ||
      !isOneOf(name, {"isnan", "isinf", "isinf_sign", "isfinite", "isnormal", "signbit", "signbitf"}))
    return {};
  const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
  if (name == "isnan")
    return isNan(x);
  if (name == "isinf")
    return isInfinite(x);
  if (name == "isinf_sign")
    return ir::cast(Scalar::I32, ir::equal(x, infinityFor(x))) -
           ir::cast(Scalar::I32, ir::equal(x, ir::unary(Op::Neg, infinityFor(x))));
  if (name == "isfinite")
    return isFinite(x);
  return name == "isnormal" ? isNormal(x, expr.getArg(0)->getType()) : hasSignBit(x);
}

ir::Expr Translator::integerCall(const clang::CallExpr& expr, std::string_view name) {
  if (expr.getNumArgs() != 1 || !expr.getArg(0)->getType()->isIntegerType())
    return {};
  if (isOneOf(name, {"abs", "labs", "llabs", "imaxabs"})) {
    const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
    return ir::select(ir::less(x, ir::zeroOf(x.type().scalar)), ir::unary(Op::Neg, x), x);
  }
  if (!expr.getDirectCallee()->getName().starts_with("__builtin_"))
    return {};
  if (isOneOf(name, {"bswap16", "bswap32", "bswap64"}))
    return withBytesReversed(snapshot(number(expr.getArg(0)), "x"));
  while (name.ends_with('l'))
    name.remove_suffix(1);
  if (name == "ffs") {
    const ir::Expr x = snapshot(number(expr.getArg(0)), "x");
    return ir::select(isZero(x), integer(0), ir::cast(Scalar::I32, ir::unary(Op::Ctz, x)) + integer(1));
  }
  if (name == "parity")
    return ir::binary(Op::And, ir::cast(Scalar::I32, ir::unary(Op::Popcount, number(expr.getArg(0)))), integer(1));
  if (!isOneOf(name, {"popcount", "clz", "ctz"}))
    return {};
  const Op count = name == "clz" ? Op::Clz : Op::Ctz;
  return ir::unary(name == "popcount" ? Op::Popcount : count, number(expr.getArg(0)));
}

Value Translator::divisionCall(const clang::CallExpr& expr) {
  const ir::Expr dividend = snapshot(number(expr.getArg(0)), "dividend");
  const ir::Expr divisor = snapshot(number(expr.getArg(1)), "divisor");
  const Place result = createLocal("division", expr.getType(), &expr, expr.getExprLoc());
  for (const Leaf& leaf : leavesOf(expr.getType(), expr.getExprLoc())) {
    const ir::Expr value = leaf.suffix == "_quot" ? dividend / divisor : dividend % divisor;
    writeScalar(partOf(result, leaf.offset, leaf.member), leaf.type, convert(value, leaf.type, expr.getExprLoc()));
  }
  return {.place = result};
}

std::optional<Value> Translator::libraryCall(const clang::CallExpr& expr) {
  llvm::StringRef spelling = expr.getDirectCallee()->getName();
  const bool isBuiltIn = spelling.consume_front("__builtin_");
  const std::string_view name = spelling;
  if (isBuiltIn && isOneOf(name, {"expect", "unpredictable", "assume_aligned"}))
    return evaluate(expr.getArg(0));
  if (isBuiltIn && isOneOf(name, {"prefetch", "assume"}) && !expr.getArg(0)->HasSideEffects(context_))
    return Value();
  if (isOneOf(name, {"inf", "inff", "nan", "nanf", "huge_val", "huge_valf"}))
    if (const ir::Expr value = constant(&expr))
      return Value{value};
  if (isOneOf(name, {"nan", "nanf"}) && expr.getNumArgs() == 1)
    if (const auto* tag = llvm::dyn_cast<clang::StringLiteral>(expr.getArg(0)->IgnoreParenImpCasts());
        tag != nullptr && tag->getLength() == 0 && expr.getType()->isRealFloatingType())
      return Value{
          ir::realConstant(scalarOf(expr.getType(), expr.getExprLoc()), std::numeric_limits<double>::quiet_NaN())};
  if (isOneOf(name, {"memcpy", "memmove", "memset"}) && expr.getNumArgs() == 3)
    return memoryCall(expr, name);
  if (isOneOf(name, {"div", "ldiv", "lldiv", "imaxdiv"}) && expr.getNumArgs() == 2 && expr.getType()->isRecordType() &&
      context_.getSourceManager().isInSystemHeader(expr.getType()->getAsRecordDecl()->getLocation()))
    return divisionCall(expr);
  if (std::optional<Value> value = complexCall(expr, name))
    return value;
  for (const auto translate :
       {&Translator::comparisonCall, &Translator::classification, &Translator::integerCall, &Translator::mathCall})
    if (const ir::Expr value = (this->*translate)(expr, name))
      return Value{convert(value, expr.getType(), expr.getExprLoc())};
  return callWithOutputs(expr, name);
}

} // namespace mdh::frontend

#include "ir/typing.h"

#include "ir/half.h"

#include <algorithm>
#include <array>

namespace mdh::ir {
namespace {

bool anyType(Scalar /*scalar*/) { return true; }
bool isNumber(Scalar scalar) { return scalar != Scalar::Bool; }
bool isBits(Scalar scalar) { return !isFloat(scalar); }
bool isWord(Scalar scalar) { return isInteger(scalar) && sizeOf(scalar) >= 4; }

struct Signature {
  std::string_view spelling;
  std::size_t arity;
  bool (*accepts)(Scalar);
  bool compares = false;
};

/// In the order of `Op`.
constexpr std::array<Signature, 24> signatures{{
    {"+", 2, isNumber},       {"-", 2, isNumber},       {"*", 2, isNumber},      {"/", 2, isNumber},
    {"%", 2, isInteger},      {"min", 2, isNumber},     {"max", 2, isNumber},    {"&", 2, isBits},
    {"|", 2, isBits},         {"^", 2, isBits},         {"<<", 2, isInteger},    {">>", 2, isInteger},
    {"==", 2, anyType, true}, {"!=", 2, anyType, true}, {"<", 2, anyType, true}, {"<=", 2, anyType, true},
    {"-", 1, isNumber},       {"~", 1, isBits},         {"popcount", 1, isWord}, {"clz", 1, isWord},
    {"ctz", 1, isWord},       {"?:", 3, anyType},       {"cast", 1, anyType},    {"bitcast", 1, isNumber},
}};

const Signature& signatureOf(Op op) { return signatures[static_cast<std::size_t>(op)]; }

Error mismatch(std::string_view operation, std::span<const Expr> operands) {
  std::string message = "'" + std::string(operation) + "' does not apply to (";
  for (const Expr& operand : operands) {
    message += &operand == operands.data() ? "" : ", ";
    message += operand ? nameOf(operand.type().scalar) : "nothing";
    message += operand && operand.type().isVector ? "xN" : "";
  }
  return {message + ")"};
}

bool arePresent(std::span<const Expr> operands, std::size_t count) {
  return operands.size() == count && std::ranges::all_of(operands, [](const Expr& expr) { return bool(expr); });
}

bool allHave(std::span<const Expr> operands, Type type) {
  return std::ranges::all_of(operands, [&](const Expr& expr) { return expr.type() == type; });
}

} // namespace

std::size_t arityOf(Op op) { return signatureOf(op).arity; }
std::string_view spellingOf(Op op) { return signatureOf(op).spelling; }

Result<Type> typeOf(Op op, std::span<const Expr> operands, Scalar to) {
  const Signature& signature = signatureOf(op);
  if (!arePresent(operands, signature.arity))
    return mismatch(signature.spelling, operands);
  const Type type = operands.back().type();
  if (!signature.accepts(type.scalar) || !allHave(operands.subspan(op == Op::Select ? 1 : 0), type))
    return mismatch(signature.spelling, operands);
  if (op == Op::Select && operands[0].type() != Scalar::Bool && operands[0].type() != Type(Scalar::Bool, type.isVector))
    return mismatch(signature.spelling, operands);
  if (op == Op::Bitcast && (to == Scalar::Bool || sizeOf(to) != sizeOf(type.scalar)))
    return mismatch("bitcast<" + std::string(nameOf(to)) + ">", operands);
  if (op == Op::Cast || op == Op::Bitcast)
    return Type(to, type.isVector);
  return signature.compares ? Type(Scalar::Bool, type.isVector) : type;
}

Result<Type> typeOf(const MathFunction& function, std::span<const Expr> operands) {
  if (!arePresent(operands, function.arity))
    return mismatch(function.name, operands);
  const Type type = operands[0].type();
  if (function.name == halfValueName || function.name == bfloatValueName)
    return type.scalar == Scalar::U16 ? Result<Type>(Type(Scalar::F32, type.isVector))
                                      : mismatch(function.name, operands);
  const Type others = function.name == "ldexp" ? Type(Scalar::I32, type.isVector) : type;
  if (!isFloat(type.scalar) || !allHave(operands.subspan(1), others))
    return mismatch(function.name, operands);
  return function.name == halfBitsName || function.name == bfloatBitsName ? Type(Scalar::U16, type.isVector) : type;
}

Result<Type> typeOf(const Buffer& buffer, std::span<const Expr> subscripts) {
  if (!arePresent(subscripts, buffer->rank()))
    return Error{"'" + buffer->name + "' takes " + std::to_string(buffer->rank()) + " subscripts, not " +
                 std::to_string(subscripts.size())};
  const bool gathers = !subscripts.empty() && subscripts[0].type().isVector;
  if (!allHave(subscripts, Type(Scalar::Index, gathers)))
    return mismatch(buffer->name + "[]", subscripts);
  return Type(buffer->element.scalar, buffer->element.isVector || gathers);
}

} // namespace mdh::ir

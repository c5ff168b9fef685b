#include "codegen/mlir/builder.h"

#include "codegen/print/text.h"
#include "ir/half.h"

namespace mdh::codegen::mlir {

using namespace ir;

Builder::Value Builder::evaluate(const Expr& expr, std::string_view wish) {
  if (expr.as<Constant>() != nullptr)
    return {constant(expr)};
  if (const Var* variable = expr.as<Var>(); variable != nullptr && !halfVariables_.contains(*variable)) {
    used_.insert(variable->get());
    return {values_.at(*variable), !changing_.contains(*variable)};
  }
  for (const Known& known : known_)
    for (const auto* values : {&known.lasting, &known.passing})
      if (const auto found = values->find(expr); found != values->end())
        return found->second;
  Value result = compute(expr, wish);
  (result.isLasting ? known_.back().lasting : known_.back().passing).emplace(expr, result);
  return result;
}

std::string Builder::constant(const Expr& expr) {
  const std::string literal = literalOf(expr);
  std::string& name = constantNames_[literal];
  if (name.empty()) {
    const Scalar scalar = expr.type().scalar;
    const std::int64_t integer = expr.as<Constant>()->integer;
    const std::string digits = std::to_string(integer);
    name = freshName(isFloat(scalar)          ? "cst"
                     : scalar == Scalar::Bool ? "is_" + literal
                                              : (integer < 0 ? "cm" + digits.substr(1) : 'c' + digits) +
                                                    (scalar == Scalar::Index ? "" : '_' + typeName(scalar)));
    constants_ += "  " + name + " = arith.constant " + literal + '\n';
  }
  return name;
}

Builder::Value Builder::apply(const std::string& op, const std::vector<Expr>& operands, const std::string& type,
                              std::string_view wish) {
  std::vector<std::string> names;
  bool isLasting = true;
  for (const Expr& operand : operands) {
    const Value value = evaluate(operand);
    names.push_back(value.name);
    isLasting = isLasting && value.isLasting;
  }
  const bool isCall = op.starts_with("func.call");
  return {define(op + (isCall ? '(' + join(names) + ')' : ' ' + join(names)) + " : " + type, wish), isLasting};
}

Builder::Value Builder::compute(const Expr& expr, std::string_view wish) {
  if (const std::optional<HalfFormat> format = formatOfBits(expr)) {
    const Value half = asHalf(expr, *format);
    return {define("arith.bitcast " + half.name + " : " + nameOf(*format) + " to i16", wish), half.isLasting};
  }
  if (const auto* access = expr.as<Load>())
    return {define("memref.load " + element(access->buffer, expr.operands()), wish), false};
  if (expr.as<Call>() != nullptr)
    return call(expr, wish);

  const Op op = *expr.as<Op>();
  const Expr& first = expr.operand(0);
  const Scalar scalar = first.type().scalar;
  const std::string type = typeName(scalar);
  if (op == Op::Cast || op == Op::Bitcast)
    return convert(expr, wish);
  if (op == Op::Select)
    return choose(expr, wish);
  if (op == Op::Not)
    return apply("arith.xori", {first, scalar == Scalar::Bool ? boolConstant(true) : intConstant(scalar, -1)}, type,
                 wish);
  // Where the left side decides, the right may be a shift or a conversion out of range. That gives poison, which `andi`
  // and `ori` would pass on.
  if (op == Op::And && scalar == Scalar::Bool)
    return apply("arith.select", {first, expr.operand(1), boolConstant(false)}, type, wish);
  if (op == Op::Or && scalar == Scalar::Bool)
    return apply("arith.select", {first, boolConstant(true), expr.operand(1)}, type, wish);
  if (op == Op::Neg && !isFloat(scalar))
    return apply("arith.subi", {zeroOf(scalar), first}, type, wish);
  if ((op == Op::Min || op == Op::Max) && isFloat(scalar)) {
    const Expr& second = expr.operand(1);
    return apply("arith.select", {op == Op::Min ? less(second, first) : less(first, second), second, first}, type,
                 wish);
  }
  return apply(operationFor(op, scalar), expr.operands(), type, wish);
}

Builder::Value Builder::convert(const Expr& expr, std::string_view wish) {
  const Expr& operand = expr.operand(0);
  const Scalar from = operand.type().scalar, to = expr.type().scalar;
  if (to == Scalar::Bool)
    return apply(operationFor(Op::Ne, from), {operand, zeroOf(from)}, typeName(from), wish);
  if ((from == Scalar::Index && isFloat(to)) || (isFloat(from) && to == Scalar::Index))
    return evaluate(Expr(expr.kind(), to, {Expr(expr.kind(), Scalar::I64, {operand})}), wish);
  const std::string op =
      expr.is(Op::Bitcast) && isFloat(from) != isFloat(to) ? "arith.bitcast" : conversionFor(from, to);
  return op.empty() ? evaluate(operand) : apply(op, {operand}, typeName(from) + " to " + typeName(to), wish);
}

Builder::Value Builder::choose(const Expr& expr, std::string_view wish) {
  const std::string type = typeName(expr.type());
  if (isSpeculatable(expr.operand(1)) && isSpeculatable(expr.operand(2)))
    return apply("arith.select", expr.operands(), type, wish);
  const std::string condition = value(expr.operand(0)), name = freshName(wish);
  const auto side = [&](const std::string& head, const Expr& chosen) {
    line(head);
    ++depth_;
    known_.emplace_back();
    line("scf.yield " + value(chosen) + " : " + type);
    known_.pop_back();
    --depth_;
  };
  side(name + " = scf.if " + condition + " -> " + type + " {", expr.operand(1));
  side("} else {", expr.operand(2));
  line("}");
  return {name, false};
}

Builder::Value Builder::call(const Expr& expr, std::string_view wish) {
  if (const std::optional<HalfFormat> format = formatReadBy(expr)) {
    const Value half = asHalf(expr.operand(0), *format);
    return {define("arith.extf " + half.name + " : " + nameOf(*format) + " to f32", wish), half.isLasting};
  }
  const MathFunction& function = *expr.as<Call>()->function;
  const std::string type = typeName(expr.type());
  if (const std::string op = operationFor(function); !op.empty())
    return apply(op, expr.operands(), type, wish);
  std::vector<std::string> types;
  for (const Expr& operand : expr.operands())
    types.push_back(typeName(operand.type()));
  const std::string symbol = '@' + std::string(function.name) + (expr.type() == Scalar::F32 ? "f" : "");
  const std::string signature = '(' + join(types) + ") -> " + type;
  declarations_.insert("func.func private " + symbol + signature);
  return apply("func.call " + symbol, expr.operands(), signature, wish);
}

std::optional<HalfFormat> Builder::formatOfBits(const Expr& bits) const {
  if (const Var* variable = bits.as<Var>(); variable != nullptr && halfVariables_.contains(*variable))
    return halfVariables_.at(*variable);
  const auto* access = bits.as<Load>();
  return access != nullptr ? formatOf(access->buffer) : formatMadeBy(bits);
}

/// The `f16` or `bf16` with these bits.
Builder::Value Builder::asHalf(const Expr& bits, HalfFormat format) {
  if (formatOfBits(bits) != format)
    return apply("arith.bitcast", {bits}, "i16 to " + nameOf(format), {});
  if (const Var* variable = bits.as<Var>())
    return {values_.at(*variable), !changing_.contains(*variable)};
  if (const auto* access = bits.as<Load>())
    return {define("memref.load " + element(access->buffer, bits.operands())), false};
  return apply("arith.truncf", bits.operands(), typeName(bits.operand(0).type()) + " to " + nameOf(format), {});
}

std::string Builder::valueAs(const Expr& expr, std::optional<HalfFormat> format) {
  return format ? asHalf(expr, *format).name : value(expr);
}

} // namespace mdh::codegen::mlir

#include "codegen/print/expressions.h"

#include "codegen/print/text.h"
#include "ir/half.h"
#include "ir/support.h"
#include "ir/typing.h"
#include "ir/walk.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace mdh::codegen {
namespace {

using namespace ir;

bool isNarrow(Scalar scalar) { return isInteger(scalar) && sizeOf(scalar) < 4; }

template <class Real> std::string shortestDigits(Real value) {
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string magnitudeOf(Scalar scalar, double value) {
  if (std::isfinite(value))
    return scalar == Scalar::F32 ? shortestDigits(static_cast<float>(std::abs(value))) + 'f'
                                 : shortestDigits(std::abs(value));
  return std::string(scalar == Scalar::F32 ? "" : "(double)") + (std::isnan(value) ? "MDH_NAN" : "MDH_INFINITY");
}

} // namespace

/// Vectors have no `Bool` and no `Index` of their own.
Scalar ExpressionPrinter::stored(Scalar scalar) const {
  return scalar == Scalar::Bool ? mask_ : scalar == Scalar::Index ? Scalar::I64 : scalar;
}

Scalar ExpressionPrinter::maskFor(Scalar scalar) const { return integerOfSize(sizeOf(stored(scalar)), true); }

std::string ExpressionPrinter::laneName(Scalar scalar) const {
  constexpr std::array names{"", "", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "", "float", "double"};
  return stored(scalar) == Scalar::I8 ? std::string(dialect_.signedChar)
                                      : names[static_cast<std::size_t>(stored(scalar))];
}

std::string ExpressionPrinter::typeName(Type type) {
  if (!type.isVector)
    return type.scalar == Scalar::Bool ? "bool" : type.scalar == Scalar::Index ? "index_t" : laneName(type.scalar);
  vectors_.insert(type.scalar == Scalar::Bool ? type.scalar : stored(type.scalar));
  return type.scalar == Scalar::Bool ? "maskv" : laneName(type.scalar) + 'v';
}

std::vector<std::string> ExpressionPrinter::vectorTypedefs() const {
  std::vector<std::string> lines;
  for (Scalar scalar : vectors_)
    lines.push_back("MDH_VECTOR(" + laneName(scalar) + ", " + (scalar == Scalar::Bool ? "mask" : laneName(scalar)) +
                    "v);");
  return lines;
}

std::string ExpressionPrinter::lane(const Expr& vector, const Expr& position) {
  return call("mdh_lane", {laneName(vector.type().scalar)}, {vector, position});
}

std::string ExpressionPrinter::forLane(const Expr& value) {
  const auto isData = [](const Expr& node) { return node.as<Load>() || node.as<Primitive>(); };
  const auto* access = value.as<Load>();
  if (access && !arrays_.contains(access->buffer.get()))
    if (const Expr index = flatIndex(access->buffer, value.operands()); anyNode(index, isData))
      return names_.use(access->buffer.get(), access->buffer->name) + '[' + call("mdh_single", {}, {index}) + ']';
  return value.type().scalar == Scalar::Bool ? "-(int)(" + print(value) + ')' : print(value);
}

std::string ExpressionPrinter::atLeast(Level level, const Expr& expr) {
  Spelling spelling = spell(expr);
  return spelling.level < level ? '(' + spelling.text + ')' : std::move(spelling.text);
}

std::string ExpressionPrinter::call(std::string_view function, std::vector<std::string> leading,
                                    const std::vector<Expr>& operands) {
  for (const Expr& operand : operands)
    leading.push_back(print(operand));
  return std::string(function) + '(' + join(leading) + ')';
}

ExpressionPrinter::Spelling ExpressionPrinter::spell(const Expr& expr) {
  return std::visit(Overloaded{
                        [&](const Constant&) { return constant(expr); },
                        [&](const Var& variable) { return Spelling{names_.use(variable.get(), variable->name)}; },
                        [&](const Load&) { return element(expr); },
                        [&](const Call&) { return mathCall(expr); },
                        [&](Primitive) { return primitive(expr); },
                        [&](Op) { return expr.type().isVector ? vectorOperation(expr) : scalarOperation(expr); },
                    },
                    expr.kind());
}

ExpressionPrinter::Spelling ExpressionPrinter::constant(const Expr& expr) {
  const Scalar scalar = expr.type().scalar;
  const auto [integer, real] = *expr.as<Constant>();
  if (isFloat(scalar))
    return {(std::signbit(real) ? "-" : "") + magnitudeOf(scalar, real), Level::Unary};
  if (scalar == Scalar::U32 || scalar == Scalar::U64)
    return {std::to_string(static_cast<std::uint64_t>(integer)) + (scalar == Scalar::U32 ? "u" : "ul")};
  const std::string suffix = scalar == Scalar::I64 ? "l" : "";
  if (integer == std::numeric_limits<std::int64_t>::min() || integer == std::numeric_limits<std::int32_t>::min())
    return {std::to_string(integer + 1) + suffix + " - 1", Level::Sum};
  return {std::to_string(integer) + suffix, integer < 0 ? Level::Unary : Level::Primary};
}

ExpressionPrinter::Spelling ExpressionPrinter::element(const Expr& expr) {
  const Buffer& buffer = expr.as<Load>()->buffer;
  std::string text = names_.use(buffer.get(), buffer->name);
  if (!arrays_.contains(buffer.get()))
    return {text + '[' + print(flatIndex(buffer, expr.operands())) + ']'};
  for (const Expr& subscript : expr.operands())
    text += '[' + print(subscript) + ']';
  return {text};
}

ExpressionPrinter::Spelling ExpressionPrinter::halfConversion(const Expr& expr) {
  const Type from = expr.operand(0).type();
  const auto applied = [&](const std::string& name, std::initializer_list<Scalar> used, std::string operand) {
    for (const Scalar scalar : used) // The macros on vectors name their types.
      typeName({scalar, from.isVector});
    return call(from.isVector ? name + "_lanes" : name, {std::move(operand)}, {});
  };
  std::string operand = print(expr.operand(0));
  if (from.scalar == Scalar::F64)
    operand = applied("mdh_round_to_odd", {Scalar::F64, Scalar::U64}, operand);
  const bool isBfloat = isBfloatValue(expr) || formatMadeBy(expr) == HalfFormat::Bfloat;
  return {applied(std::string(isBfloat ? "mdh_bfloat" : "mdh_half") + (formatReadBy(expr) ? "_value" : "_bits"),
                  {Scalar::U16, isBfloat ? Scalar::U32 : Scalar::I32, Scalar::F32}, operand)};
}

ExpressionPrinter::Spelling ExpressionPrinter::ownMathCall(const Expr& expr) {
  const std::string type = typeName(expr.type()), name(expr.as<Call>()->function->name);
  if (const std::optional<int> exponent = smallExponentOf(expr))
    return {call("mdh_small_power", {type, print(expr.operand(0)), std::to_string(*exponent)}, {})};
  if (!expr.type().isVector)
    return {call(call("mdh_scalar_math", {type, name}, {}), {}, expr.operands())};
  return {call("mdh_math" + std::to_string(expr.operands().size()), {type, laneName(expr.type().scalar), name},
               expr.operands())};
}

ExpressionPrinter::Spelling ExpressionPrinter::mathCall(const Expr& expr) {
  if (formatReadBy(expr) || formatMadeBy(expr))
    return halfConversion(expr);
  if (math_.serves(expr))
    return ownMathCall(expr);
  const bool needsSuffix = !dialect_.overloadsMath && expr.type().scalar == Scalar::F32;
  const std::string name =
      std::string(dialect_.mathPrefix).append(expr.as<Call>()->function->name) + (needsSuffix ? "f" : "");
  if (!expr.type().isVector || dialect_.overloadsMath)
    return {call(name, {}, expr.operands())};
  return {call("mdh_map" + std::to_string(expr.operands().size()), {typeName(expr.type()), name}, expr.operands())};
}

ExpressionPrinter::Spelling ExpressionPrinter::primitive(const Expr& expr) {
  const Scalar scalar = expr.type().scalar;
  switch (*expr.as<Primitive>()) {
  case Primitive::LaneNumbers:
    return {call("mdh_lane_numbers", {typeName(expr.type())}, {})};
  case Primitive::Permute:
    return {call("mdh_permute", {laneName(integerOfSize(sizeOf(stored(scalar)), false))}, expr.operands())};
  case Primitive::Splat: {
    std::string value = print(expr.operand(0));
    if (!isFloat(scalar)) // C would promote it, and then refuse to narrow it.
      value = '(' + laneName(scalar) + (scalar == Scalar::Bool ? ")-(int)(" : ")(") + value + ')';
    return {call("mdh_splat", {typeName(expr.type()), value}, {})};
  }
  case Primitive::Opaque:
    return {call("mdh_opaque", {}, expr.operands())};
  case Primitive::Lane:
    if (scalar == Scalar::Bool)
      return {lane(expr.operand(0), expr.operand(1)) + " != 0", Level::Comparison};
    return {lane(expr.operand(0), expr.operand(1))};
  case Primitive::VectorLoad: {
    if (expr.operands().size() == 3) // The third says that the other lanes may be zero.
      return {call("mdh_load_first", {typeName(expr.type())}, {expr.operand(0), expr.operand(1)})};
    const char* part = expr.operands().size() == 1 ? "" : expr.operand(1).type().isVector ? "_where" : "_some";
    return {call(std::string("mdh_load") + part, {typeName(expr.type())}, expr.operands())};
  }
  case Primitive::AnyLane:
    return {call("mdh_any", {}, expr.operands())};
  case Primitive::AllLanes:
    return {call("mdh_all", {}, expr.operands())};
  case Primitive::ShuffleXor:
    if (expr.type().isVector)
      return {call("mdh_swap_lanes", {}, expr.operands())};
    return {call("mdh_shuffle_xor", {typeName(scalar)}, expr.operands())};
  case Primitive::PickBytes:
    return {call("mdh_pick_bytes", {}, expr.operands())};
  case Primitive::Tf32Bits:
    return {call("mdh_tf32_bits", {}, expr.operands())};
  case Primitive::IsAligned:
    return {call("mdh_is_aligned", {}, expr.operands())};
  }
  MDH_FAIL("unknown primitive");
}

/// Where people misread C's precedence, or compilers warn about it, operands get brackets that C does not need.
ExpressionPrinter::Spelling ExpressionPrinter::infix(const Expr& expr) {
  const Op op = *expr.as<Op>();
  const bool isLogical = expr.type() == Type(Scalar::Bool) && (op == Op::And || op == Op::Or);
  std::string symbol(spellingOf(op));
  Level level = Level::Comparison, left = Level::Sum, right = Level::Sum;
  if (isLogical) {
    symbol = op == Op::And ? "&&" : "||";
    level = op == Op::And ? Level::LogicalAnd : Level::LogicalOr;
    left = expr.operand(0).is(op) ? level : Level::Comparison;
    right = expr.operand(1).is(op) ? level : Level::Comparison;
  } else if (op == Op::Add || op == Op::Sub) {
    level = left = Level::Sum;
    right = Level::Product;
  } else if (op == Op::Mul || op == Op::Div || op == Op::Rem) {
    level = left = Level::Product;
    right = Level::Unary;
  } else if (op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Shl || op == Op::Shr) {
    level = Level::Bitwise;
    left = right = Level::Unary;
  }
  const std::string lhs = atLeast(left, expr.operand(0));
  return {lhs + ' ' + symbol + ' ' + atLeast(right, expr.operand(1)), level};
}

ExpressionPrinter::Spelling ExpressionPrinter::scalarOperation(const Expr& expr) {
  const Op op = *expr.as<Op>();
  const Scalar scalar = expr.type().scalar;
  const std::string type = typeName(scalar);
  const Expr& first = expr.operand(0);
  auto narrowed = [&](const Spelling& promoted) {
    return isNarrow(scalar) ? Spelling{'(' + type + ")(" + promoted.text + ')', Level::Unary} : promoted;
  };
  switch (op) {
  case Op::Min:
  case Op::Max: {
    const std::string suffix = scalar == Scalar::Index ? "" : '_' + (sizeOf(scalar) < 4 ? "int" : type);
    return narrowed({call("mdh_" + std::string(spellingOf(op)) + suffix, {}, expr.operands())});
  }
  case Op::Neg:
    return narrowed({'-' + atLeast(Level::Primary, first), Level::Unary});
  case Op::Not:
    return narrowed({(scalar == Scalar::Bool ? '!' : '~') + atLeast(Level::Primary, first), Level::Unary});
  case Op::Popcount:
  case Op::Clz:
  case Op::Ctz: {
    const Scalar bits = integerOfSize(sizeOf(scalar), false);
    return {'(' + type + ')' + call("mdh_" + std::string(spellingOf(op)), {typeName(bits)}, {cast(bits, first)}),
            Level::Unary};
  }
  case Op::Select: {
    const std::string condition = atLeast(Level::LogicalOr, first), ifTrue = atLeast(Level::LogicalOr, expr.operand(1));
    return {condition + " ? " + ifTrue + " : " + print(expr.operand(2)), Level::Conditional};
  }
  case Op::Cast:
    if (scalar == Scalar::Bool)
      return {atLeast(Level::Sum, first) + " != 0", Level::Comparison};
    return {'(' + type + ')' + atLeast(Level::Unary, first), Level::Unary};
  case Op::Bitcast:
    return {call("mdh_bitcast", {laneName(scalar), laneName(first.type().scalar)}, {first})};
  case Op::Mul: // Promoted to `int`, the product of two 16-bit numbers could overflow.
    if (isNarrow(scalar))
      return narrowed({"(uint)" + atLeast(Level::Unary, first) + " * " + atLeast(Level::Unary, expr.operand(1))});
    return infix(expr);
  case Op::Shl: // A literal has no suffix for `Index`, and would be shifted as an `int`.
    if (scalar == Scalar::Index && first.as<Constant>())
      return {"(index_t)" + infix(expr).text, Level::Bitwise};
    return narrowed(infix(expr));
  default:
    return narrowed(infix(expr));
  }
}

std::string ExpressionPrinter::converted(const std::string& vector, Scalar from, Scalar to) {
  return stored(from) == stored(to) ? vector : call("mdh_convert", {laneName(to), typeName({to, true}), vector}, {});
}

ExpressionPrinter::Spelling ExpressionPrinter::vectorCast(Scalar to, const Expr& operand) {
  const Scalar from = operand.type().scalar;
  if (from == Scalar::Bool)
    return {converted("(-" + atLeast(Level::Primary, operand) + ')', from, to)};
  if (to == Scalar::Bool)
    return spell(notEqual(operand, Expr(Primitive::Splat, operand.type(), {zeroOf(from)})));
  return {converted(atLeast(Level::Primary, operand), from, to)};
}

ExpressionPrinter::Spelling ExpressionPrinter::vectorSelect(const std::string& mask, const Expr& ifTrue,
                                                            const Expr& ifFalse) {
  const Type type = ifTrue.type();
  return {call("mdh_select", {typeName(type), typeName({maskFor(type.scalar), true}), mask}, {ifTrue, ifFalse})};
}

ExpressionPrinter::Spelling ExpressionPrinter::vectorOperation(const Expr& expr) {
  const Op op = *expr.as<Op>();
  const Scalar scalar = expr.type().scalar;
  const Expr& first = expr.operand(0);
  switch (op) {
  case Op::Min:
  case Op::Max:
    return {call(op == Op::Min ? "mdh_min_lanes" : "mdh_max_lanes",
                 {typeName(expr.type()), typeName({maskFor(scalar), true})}, expr.operands())};
  case Op::Eq:
  case Op::Ne:
  case Op::Lt:
  case Op::Le:
    typeName(expr.type());
    return {converted('(' + infix(expr).text + ')', maskFor(first.type().scalar), Scalar::Bool)};
  case Op::Neg:
  case Op::Not:
    return {(op == Op::Neg ? '-' : '~') + atLeast(Level::Primary, first), Level::Unary};
  case Op::Select:
    if (!first.type().isVector)
      return scalarOperation(expr);
    return vectorSelect(converted(print(first), Scalar::Bool, maskFor(scalar)), expr.operand(1), expr.operand(2));
  case Op::Div:
    if (isInteger(scalar) && sizeOf(scalar) == 4 &&
        anyNode(expr.operand(1), [](const Expr& node) { return node.as<Var>() || node.as<Load>(); }))
      return {call("mdh_divide_lanes", {laneName(scalar), typeName(expr.type())}, expr.operands())};
    return infix(expr);
  case Op::Cast:
    return vectorCast(scalar, first);
  case Op::Bitcast:
    return {call("mdh_reinterpret", {laneName(scalar), typeName(expr.type())}, {first})};
  default:
    return infix(expr);
  }
}

} // namespace mdh::codegen

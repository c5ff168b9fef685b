#include "ir/parse_expr.h"

#include "ir/arithmetic.h"
#include "ir/syntax.h"
#include "ir/text.h"
#include "ir/typing.h"

#include <charconv>
#include <cmath>
#include <limits>

namespace mdh::ir {
namespace {

std::optional<Scalar> scalarNamed(std::string_view name) {
  for (int code = 0; code <= static_cast<int>(Scalar::F64); ++code)
    if (nameOf(static_cast<Scalar>(code)) == name)
      return static_cast<Scalar>(code);
  return std::nullopt;
}

/// The first of the operations up to `last` with this spelling.
std::optional<Op> operationSpelled(std::string_view spelling, Op last) {
  for (int code = 0; code <= static_cast<int>(last); ++code)
    if (spellingOf(static_cast<Op>(code)) == spelling)
      return static_cast<Op>(code);
  return std::nullopt;
}

template <class Number, class... Base> std::optional<Number> parseWhole(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Expr parseConstant(const std::string& digits, Scalar scalar) {
  if (isFloat(scalar)) {
    const std::optional<double> value =
        scalar == Scalar::F32 ? std::optional<double>(parseWhole<float>(digits)) : parseWhole<double>(digits);
    return value ? realConstant(scalar, *value) : Expr();
  }
  const std::optional<std::int64_t> value = isSigned(scalar)
                                                ? parseWhole<std::int64_t>(digits)
                                                : std::optional<std::int64_t>(parseWhole<std::uint64_t>(digits));
  return value && wrapTo(scalar, *value) == *value ? intConstant(scalar, *value) : Expr();
}

} // namespace

ExprParser::Nesting::Nesting(ExprParser& parser) : parser_(parser), scope_(parser.declared_.size()) {
  if (++parser_.nesting_ > maxTextNesting)
    failAt(parser_.lexer_.peek(), "blocks and brackets nest more than " + std::to_string(maxTextNesting) + " deep");
}

ExprParser::Nesting::~Nesting() {
  --parser_.nesting_;
  for (; parser_.declared_.size() > scope_; parser_.declared_.pop_back())
    parser_.symbols_.erase(parser_.declared_.back());
}

Token ExprParser::newName() {
  if (syntax::isReserved(lexer_.peek().spelling))
    failAt(lexer_.peek(), "'" + lexer_.peek().value + "' is reserved; put it in backquotes");
  return lexer_.take(Token::Kind::Name, "a name");
}

void ExprParser::declare(const Token& name, Symbol symbol) {
  if (!symbols_.emplace(name.spelling, std::move(symbol)).second)
    failAt(name, "'" + std::string(name.spelling) + "' is already declared; a suffix such as '2 tells them apart");
  declared_.push_back(name.spelling);
}

const ExprParser::Symbol& ExprParser::symbolOf(const Token& name) const {
  const auto found = symbols_.find(name.spelling);
  if (found == symbols_.end())
    failAt(name, "'" + std::string(name.spelling) + "' is not declared");
  return found->second;
}

Scalar ExprParser::type() {
  const std::optional<Scalar> scalar = scalarNamed(lexer_.peek().spelling);
  if (!scalar)
    lexer_.failExpecting("a type");
  lexer_.take();
  return *scalar;
}

Scalar ExprParser::typeArgument(bool mustBeFloat) {
  lexer_.expect("<");
  if (mustBeFloat && !lexer_.at("f32") && !lexer_.at("f64"))
    lexer_.failExpecting("'f32' or 'f64'");
  const Scalar scalar = type();
  lexer_.expect(">");
  return scalar;
}

void ExprParser::list(std::string_view close, const std::function<void()>& item) {
  if (lexer_.accept(close))
    return;
  do
    item();
  while (lexer_.accept(","));
  lexer_.expect(close);
}

std::vector<Expr> ExprParser::expressions(std::string_view close) {
  std::vector<Expr> items;
  list(close, [&] { items.push_back(expression()); });
  return items;
}

std::vector<Expr> ExprParser::subscripts(const Token& name, const Buffer& buffer) {
  lexer_.expect("[");
  std::vector<Expr> items = expressions("]");
  if (const Result<Type> element = typeOf(buffer, items); !element)
    failAt(name, element.error().message);
  return items;
}

Expr ExprParser::node(const Token& where, Expr::Kind kind, const Result<Type>& type, std::vector<Expr> operands) {
  if (!type)
    failAt(where, type.error().message);
  int depth = 1;
  for (const Expr& operand : operands)
    if (!operand.operands().empty())
      depth = std::max(depth, depths_.at(operand.identity()) + 1);
  if (depth > maxExpressionDepth)
    failAt(where, "an expression is more than " + std::to_string(maxExpressionDepth) +
                      " operations deep; name parts of it with 'let'");
  Expr result(std::move(kind), *type, std::move(operands));
  depths_[result.identity()] = depth;
  return result;
}

Expr ExprParser::operation(const Token& where, Op op, std::vector<Expr> operands, Scalar to) {
  const Result<Type> type = typeOf(op, operands, to);
  return node(where, op, type, std::move(operands));
}

Expr ExprParser::expression(Scalar expected) {
  const Token start = lexer_.peek();
  Expr result = expression();
  if (result.type() != expected)
    failAt(start, "expected a value of type " + std::string(nameOf(expected)) + ", not " +
                      std::string(nameOf(result.type().scalar)));
  return result;
}

Expr ExprParser::expression() {
  const Nesting nesting(*this);
  Expr condition = binary(1);
  if (!lexer_.at("?"))
    return condition;
  const Token where = lexer_.take();
  const Expr ifTrue = expression();
  lexer_.expect(":");
  return operation(where, Op::Select, {condition, ifTrue, expression()});
}

Expr ExprParser::binary(int lowestPrecedence) {
  Expr lhs = unary();
  while (true) {
    const std::optional<Op> op = operationSpelled(lexer_.peek().spelling, Op::Le);
    if (!op || syntax::precedenceOf(*op) < lowestPrecedence)
      return lhs;
    const Token where = lexer_.take();
    lhs = operation(where, *op, {lhs, binary(syntax::precedenceOf(*op) + 1)});
  }
}

Expr ExprParser::unary() {
  if (!lexer_.at("-") && !lexer_.at("~") && !lexer_.at("!"))
    return primary();
  const Nesting nesting(*this);
  const Token sign = lexer_.take();
  if (sign.spelling != "-")
    return operation(sign, Op::Not, {unary()});
  if (lexer_.peek().kind == Token::Kind::Number)
    return number(true);
  return lexer_.accept("inf") ? infinity(true) : operation(sign, Op::Neg, {unary()});
}

Expr ExprParser::primary() {
  if (lexer_.peek().kind == Token::Kind::Number)
    return number(false);
  if (lexer_.accept("(")) {
    Expr inner = lexer_.accept("with") ? withSharedParts() : expression();
    lexer_.expect(")");
    return inner;
  }
  const Token name = lexer_.take(Token::Kind::Name, "an expression");
  if (name.spelling == "true" || name.spelling == "false")
    return boolConstant(name.spelling == "true");
  if (name.spelling == "inf")
    return infinity(false);
  if (name.spelling == "nan")
    return notANumber();
  if (name.spelling == "bitcast" || lexer_.at("("))
    return application(name);
  if (lexer_.at("[")) {
    const auto buffer = lookUp<Buffer>(name, "a buffer");
    return node(name, Load{buffer}, buffer->element, subscripts(name, buffer));
  }
  if (const auto* part = std::get_if<Expr>(&symbolOf(name)))
    return *part;
  return lookUp<Var>(name, "a variable");
}

Expr ExprParser::withSharedParts() {
  const Nesting nesting(*this);
  list("in", [&] {
    const Token name = newName();
    lexer_.expect("=");
    declare(name, expression());
  });
  return expression();
}

Expr ExprParser::application(const Token& name) {
  const bool reinterprets = name.spelling == "bitcast";
  const std::optional<Scalar> to = reinterprets ? typeArgument(false) : scalarNamed(name.spelling);
  lexer_.expect("(");
  const std::vector<Expr> operands = expressions(")");
  if (to)
    return operation(name, reinterprets ? Op::Bitcast : Op::Cast, operands, *to);
  if (const std::optional<Op> op = operationSpelled(name.spelling, Op::Ctz))
    return operation(name, *op, operands);
  const MathFunction* function = findMathFunction(name.spelling);
  if (function == nullptr)
    failAt(name, "'" + std::string(name.spelling) + "' is neither a function nor a type");
  return node(name, Call{function}, typeOf(*function, operands), operands);
}

Expr ExprParser::number(bool negative) {
  const Token token = lexer_.take();
  const std::size_t suffix = token.spelling.find_first_of("iuf");
  const std::optional<Scalar> scalar =
      suffix == std::string_view::npos ? Scalar::Index : scalarNamed(token.spelling.substr(suffix));
  Expr constant =
      scalar ? parseConstant((negative ? "-" : "") + std::string(token.spelling.substr(0, suffix)), *scalar) : Expr();
  if (!constant)
    failAt(token, "this is no number of its type; write 7 for an index, and otherwise 7i32, 7u8 or 7.5f32");
  return constant;
}

Expr ExprParser::infinity(bool negative) {
  return realConstant(typeArgument(true), (negative ? -1 : 1) * std::numeric_limits<double>::infinity());
}

Expr ExprParser::notANumber() {
  const Scalar scalar = typeArgument(true);
  lexer_.expect("(");
  const std::string_view digits = lexer_.peek().spelling;
  const std::uint64_t bits = digits.starts_with("0x") ? parseWhole<std::uint64_t>(digits.substr(2), 16).value_or(0) : 0;
  const Constant value = fromBits(scalar, bits);
  if (!std::isnan(value.real) || toBits(scalar, value) != bits)
    lexer_.failExpecting("the bits of a NaN in hexadecimal");
  lexer_.take();
  lexer_.expect(")");
  return {value, scalar, {}};
}

} // namespace mdh::ir

#include "codegen/tuner/atf/expression_parser.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace mdh::tuner::atf {
namespace {

using enum Operator;

constexpr std::size_t mostDepth = 200;

struct Infix {
  std::string_view symbol;
  int precedence = 0;
  Operator op = Add;
  bool swaps = false;
};
// A symbol comes before those with which it starts.
constexpr Infix infixes[]{{"||", 1, Or},
                          {"&&", 2, And},
                          {"|", 3, BitOr},
                          {"^", 4, BitXor},
                          {"&", 5, BitAnd},
                          {"==", 6, Equal},
                          {"!=", 6, Unequal},
                          {"<<", 8, ShiftLeft},
                          {">>", 8, ShiftRight},
                          {"<=", 7, LessEqual},
                          {">=", 7, LessEqual, true},
                          {"<", 7, Less},
                          {">", 7, Less, true},
                          {"+", 9, Add},
                          {"-", 9, Subtract},
                          {"*", 10, Multiply},
                          {"/", 10, Divide},
                          {"%", 10, Remainder}};

/// Relates the parameter to its argument. A remainder must be zero.
struct Predicate {
  std::string_view name;
  Operator op = Equal;
  bool swaps = false;
};
constexpr Predicate predicates[]{{"divides", Remainder, true},
                                 {"multiple_of", Remainder},
                                 {"less_than", Less},
                                 {"greater_than", Less, true},
                                 {"less_than_or_eq", LessEqual},
                                 {"greater_than_or_eq", LessEqual, true},
                                 {"equal", Equal},
                                 {"unequal", Unequal}};

struct Function {
  std::string_view name;
  Operator op = Min;
  int arity = 1;
  Type least = Type::Integer;
};
// Printed kernels spell the first two with a prefix.
constexpr Function functions[]{
    {"min", Min, 2},   {"max", Max, 2}, {"mdh_min", Min, 2},           {"mdh_max", Max, 2},
    {"pow", Power, 2}, {"abs", Abs},    {"log2", Log2, 1, Type::Real}, {"sqrt", Sqrt, 1, Type::Real},
    {"floor", Floor},  {"ceil", Ceil}};

Expression integerConstant(Number value) { return {.constant = value}; }

/// Not an initializer list, which would copy the trees.
template <class... Operands> std::vector<Expression> listOf(Operands... operands) {
  std::vector<Expression> list;
  (list.push_back(std::move(operands)), ...);
  return list;
}

/// Takes a literal without a sign from the start of `text`. None if it is malformed or too large.
std::optional<Expression> takeNumber(std::string_view& text) {
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  std::int64_t whole = 0;
  double real = 0;
  const auto asWhole = std::from_chars(text.begin() + (isHex ? 2 : 0), text.end(), whole, isHex ? 16 : 10);
  const auto asReal = std::from_chars(text.begin(), text.end(), real);
  const bool isReal = !isHex && asReal.ptr > asWhole.ptr;
  const auto [end, error] = isReal ? asReal : asWhole;
  const bool isOctal = !isReal && !isHex && text.starts_with('0') && whole > 7;
  if (error != std::errc() || !std::isfinite(real) || isOctal)
    return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(isReal ? "fF" : "uUlL", end - text.begin()), text.size()));
  return isReal ? Expression{.type = Type::Real, .constant = real} : integerConstant(whole);
}

bool startsNumber(std::string_view text) { return text.find_first_of("0123456789.") == 0; }

class Parser {
public:
  Parser(Cursor& cursor, Scope& scope, const Expression* self) : cursor_(cursor), scope_(scope), self_(self) {}

  Expression conditional() {
    Expression condition = binary(1);
    if (!cursor_.take("?"))
      return condition;
    Expression ifTrue = nested(&Parser::conditional);
    cursor_.expect(":");
    return combine(cursor_, Select, listOf(std::move(condition), std::move(ifTrue), nested(&Parser::conditional)));
  }

private:
  Expression nested(Expression (Parser::*parse)()) {
    if (++nesting_ > mostDepth)
      cursor_.fail("this is nested more than " + std::to_string(mostDepth) + " deep; simplify it");
    Expression inner = (this->*parse)();
    --nesting_;
    return inner;
  }

  Expression apply(Operator op, Expression lhs, Expression rhs, bool swaps = false) {
    if (swaps)
      std::swap(lhs, rhs);
    return combine(cursor_, op, listOf(std::move(lhs), std::move(rhs)));
  }

  Expression binary(int loosest) {
    for (Expression lhs = unary();;) {
      const Infix* infix =
          std::ranges::find_if(infixes, [&](const Infix& each) { return cursor_.rest().starts_with(each.symbol); });
      if (infix == std::end(infixes) || infix->precedence < loosest || cursor_.rest().starts_with("//"))
        return lhs;
      cursor_.expect(infix->symbol);
      lhs = apply(infix->op, std::move(lhs), binary(infix->precedence + 1), infix->swaps);
    }
  }

  Expression unary() {
    if (cursor_.take("!"))
      return apply(Equal, nested(&Parser::unary), integerConstant(0));
    if (cursor_.take("~"))
      return apply(BitXor, nested(&Parser::unary), integerConstant(-1));
    if (cursor_.take("-"))
      return apply(Subtract, integerConstant(0), nested(&Parser::unary));
    if (cursor_.take("+"))
      return nested(&Parser::unary);
    if (!cursor_.take("("))
      return primary();
    const bool isBool = cursor_.peekWord() == "bool";
    if (const std::optional<Type> type = takeType(cursor_)) {
      cursor_.expect(")");
      Expression operand = nested(&Parser::unary);
      return isBool ? apply(Unequal, std::move(operand), integerConstant(0))
                    : convert(cursor_, std::move(operand), *type);
    }
    Expression inner = nested(&Parser::conditional);
    cursor_.expect(")");
    return inner;
  }

  Expression primary() {
    if (cursor_.isAtString())
      return scope_.textConstant(cursor_.takeString());
    if (cursor_.rest().starts_with('['))
      return lambda();
    if (std::string_view rest = cursor_.rest(); startsNumber(rest)) {
      const std::optional<Expression> number = takeNumber(rest);
      if (!number)
        cursor_.fail("this number is malformed, octal or too large; write a decimal one that fits 64 bits");
      cursor_.skip(cursor_.rest().size() - rest.size());
      return *number;
    }
    const std::size_t begin = cursor_.position();
    const std::string word = cursor_.takeWord();
    if (word.empty())
      cursor_.fail("expected a value here");
    if (word == "true" || word == "false")
      return integerConstant(word == "true");
    if (word == lambdaArgument_)
      return *self_;
    if (const auto found = scope_.names.find(word); found != scope_.names.end())
      return found->second;
    const bool isCall = cursor_.rest().starts_with('(');
    cursor_.moveTo(begin);
    if (!isCall)
      cursor_.fail("'" + word + "' is no constant and no earlier parameter; declare it above, or give -D" + word +
                   "=VALUE");
    return call(word);
  }

  Expression call(const std::string& word) {
    const Predicate* predicate = std::ranges::find(predicates, unqualified(word), &Predicate::name);
    const Function* function = std::ranges::find(functions, unqualified(word), &Function::name);
    const bool isPredicate = predicate != std::end(predicates);
    if (!isPredicate && function == std::end(functions))
      cursor_.fail("the function '" + word +
                   "' is not known; use one of ATF's predicates, or min, max, abs, pow, log2, sqrt, floor or ceil");
    if (isPredicate && !self_)
      cursor_.fail("a predicate can stand only in a constraint; write a value here");
    cursor_.expect(word);
    std::vector<Expression> arguments;
    for (int count = 0; count < (isPredicate ? 1 : function->arity); ++count) {
      cursor_.expect(count == 0 ? "(" : ",");
      arguments.push_back(nested(&Parser::conditional));
    }
    cursor_.expect(")");
    if (!isPredicate)
      return combine(cursor_, function->op, std::move(arguments), function->least);
    Expression relation = apply(predicate->op, *self_, std::move(arguments[0]), predicate->swaps);
    return predicate->op == Remainder ? apply(Equal, std::move(relation), integerConstant(0)) : relation;
  }

  Expression lambda() {
    if (!self_ || !lambdaArgument_.empty())
      cursor_.fail("a lambda can only be a constraint or a generator; write a value here");
    cursor_.skip(std::min(cursor_.rest().find(']'), cursor_.rest().size()));
    cursor_.expect("]");
    cursor_.expect("(");
    while (!cursor_.peekWord().empty() || cursor_.rest().starts_with('&'))
      if (!cursor_.take("&"))
        lambdaArgument_ = cursor_.takeWord();
    if (lambdaArgument_.empty() || !cursor_.take(")"))
      cursor_.fail("a lambda takes one argument, the value; use other parameters by their names");
    if (cursor_.take("->"))
      takeType(cursor_);
    cursor_.expect("{");
    if (!cursor_.takeWord("return"))
      cursor_.fail("a lambda's body must be one 'return'; write it as one expression");
    Expression body = nested(&Parser::conditional);
    cursor_.expect(";");
    cursor_.expect("}");
    lambdaArgument_.clear();
    return body;
  }

  Cursor& cursor_;
  Scope& scope_;
  const Expression* self_;
  std::string lambdaArgument_;
  std::size_t nesting_ = 0;
};

} // namespace

Expression Scope::textConstant(const std::string& text) {
  if (std::ranges::find(texts, text) == texts.end())
    texts.push_back(text);
  return {.type = Type::Text, .constant = numberOf(text, Type::Text)};
}

Expression Scope::constantFrom(const std::string& spelling) {
  if (spelling == "true" || spelling == "false")
    return integerConstant(spelling == "true");
  std::string_view digits = std::string_view(spelling).substr(spelling.starts_with('-') ? 1 : 0);
  std::optional<Expression> number = startsNumber(digits) ? takeNumber(digits) : std::nullopt;
  if (!number || !digits.empty())
    return textConstant(spelling);
  number->constant *= spelling.starts_with('-') ? -1 : 1;
  return *number;
}

codegen::Value Scope::valueOf(Number number, Type type) const {
  if (type == Type::Integer)
    return static_cast<std::int64_t>(number);
  if (type == Type::Text)
    return texts[static_cast<std::size_t>(number)];
  // One digit less than a double has, so that three steps of 0.1 make 0.3.
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.15g", static_cast<double>(number));
  const std::string text = digits.data();
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

Number Scope::numberOf(const codegen::Value& value, Type type) const {
  if (type == Type::Integer)
    return std::get<std::int64_t>(value);
  const auto& text = std::get<std::string>(value);
  return type == Type::Text ? Number(std::ranges::find(texts, text) - texts.begin())
                            : std::strtod(text.c_str(), nullptr);
}

Expression parseExpression(Cursor& cursor, Scope& scope, const Expression* self) {
  return Parser(cursor, scope, self).conditional();
}

std::optional<Type> takeType(Cursor& cursor) {
  static const std::set<std::string_view> integers{"bool",   "short",   "int",     "long",    "signed",   "unsigned",
                                                   "size_t", "index_t", "int32_t", "int64_t", "uint32_t", "uint64_t"};
  std::optional<Type> type;
  for (;; cursor.takeWord()) {
    const std::string_view word = unqualified(cursor.peekWord());
    if (word == "float" || word == "double")
      type = Type::Real;
    else if (word == "string")
      type = Type::Text;
    else if (integers.contains(word))
      type = Type::Integer;
    else
      return type;
  }
}

Expression combine(const Cursor& cursor, Operator op, std::vector<Expression> operands, Type least) {
  Expression result{.op = op, .type = least, .operands = std::move(operands)};
  for (const Expression& operand : result.operands)
    result.depth = std::max(result.depth, operand.depth + 1);
  if (result.depth > mostDepth)
    cursor.fail("more than " + std::to_string(mostDepth) + " operators depend on each other here; use fewer");
  const auto values = std::span(result.operands).subspan(op == Select ? 1 : 0);
  for (const Expression& value : values)
    result.type = std::max(result.type, value.type);
  const bool takesTexts = (op == Equal || op == Unequal || op == Select) && values[0].type == values[1].type;
  if (result.type == Type::Text && !takesTexts)
    cursor.fail("the operation before this mixes texts and numbers; compare a text only to a text, with == or !=");
  if (result.type == Type::Real && std::set{BitOr, BitXor, BitAnd, ShiftLeft, ShiftRight, Remainder}.contains(op))
    cursor.fail("the operation before this needs integers; cast with (int)");
  if (std::set{Or, And, Equal, Unequal, Less, LessEqual, Floor, Ceil}.contains(op))
    result.type = Type::Integer;
  return result;
}

Expression convert(const Cursor& cursor, Expression value, Type type) {
  if (value.type == type)
    return value;
  if (value.type == Type::Text || type == Type::Text)
    cursor.fail(type == Type::Text ? "the value before this must be a text; put it in quotes"
                                   : "the value before this is a text; write a number");
  Expression converted = combine(cursor, Convert, listOf(std::move(value)));
  converted.type = type;
  return converted;
}

} // namespace mdh::tuner::atf

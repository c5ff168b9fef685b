#include "ir/print_expr.h"

#include "ir/arithmetic.h"
#include "ir/syntax.h"
#include "ir/typing.h"

#include <array>
#include <charconv>
#include <cmath>
#include <ostream>

namespace mdh::ir {
namespace {

/// A part with more nodes than this is written once, so that text stays linear in the size of a shared graph.
constexpr std::size_t largestRepeatedPart = 40;

template <class... Arguments> std::string toChars(Arguments... arguments) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

std::string spellConstant(const Constant& constant, Scalar scalar) {
  const std::string type(nameOf(scalar));
  if (scalar == Scalar::Bool)
    return constant.integer != 0 ? "true" : "false";
  if (scalar == Scalar::Index)
    return toChars(constant.integer);
  if (isInteger(scalar))
    return (isSigned(scalar) ? toChars(constant.integer) : toChars(toBits(scalar, constant))) + type;
  if (std::isnan(constant.real))
    return "nan<" + type + ">(0x" + toChars(toBits(scalar, constant), 16) + ")";
  if (std::isinf(constant.real))
    return (constant.real < 0 ? "-inf<" : "inf<") + type + ">";
  const std::string digits =
      scalar == Scalar::F32 ? toChars(static_cast<float>(constant.real)) : toChars(constant.real);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") + type;
}

int precedenceOf(const Expr& expr) {
  return expr && expr.as<Op>() != nullptr ? syntax::precedenceOf(*expr.as<Op>()) : 0;
}

/// Also where C needs none but few readers know it: around other operations inside `&`, `<<`, `==` and their kin.
bool needsParentheses(const Expr& parent, const Expr& child, bool onTheRight) {
  const int outer = precedenceOf(parent);
  const int inner = precedenceOf(child);
  if (inner == 0)
    return child.is(Op::Select);
  if (inner <= outer)
    return inner < outer || onTheRight || outer == syntax::precedenceOf(Op::Eq) ||
           outer == syntax::precedenceOf(Op::Lt);
  const bool compares = parent.type() != child.type();
  const bool isArithmetic = outer >= syntax::precedenceOf(Op::Add);
  const bool joinsConditions = parent.type().scalar == Scalar::Bool && outer <= syntax::precedenceOf(Op::And) &&
                               inner > syntax::precedenceOf(Op::And);
  return !compares && !isArithmetic && !joinsConditions;
}

class ExprPrinter {
public:
  explicit ExprPrinter(Names& names) : names_(names) {}

  std::string print(const Expr& expr) {
    count(expr);
    std::string text = spell(expr);
    return definitions_.empty() ? text : "(with " + definitions_ + " in " + text + ")";
  }

private:
  struct Part {
    std::size_t size = 1, uses = 0;
    std::string name;
  };

  std::size_t count(const Expr& expr) {
    Part& part = parts_[expr];
    if (part.uses++ == 0 && expr)
      for (const Expr& operand : expr.operands())
        part.size = std::min(part.size + count(operand), largestRepeatedPart + 1);
    return part.size;
  }

  bool isShared(const Expr& expr) {
    const Part& part = parts_[expr];
    return part.uses > 1 && part.size > largestRepeatedPart;
  }

  std::string spell(const Expr& expr) {
    if (!isShared(expr))
      return spellNode(expr);
    Part& part = parts_[expr];
    if (part.name.empty()) {
      const std::string text = spellNode(expr);
      part.name = "$" + std::to_string(++definitionCount_);
      definitions_ += (definitions_.empty() ? "" : ", ") + part.name + " = " + text;
    }
    return part.name;
  }

  std::string spellGrouped(const Expr& expr, bool grouped) {
    return grouped && !isShared(expr) ? "(" + spell(expr) + ")" : spell(expr);
  }

  std::string spellOperands(const Expr& expr, const char* open, const char* close) {
    std::string text = open;
    for (const Expr& operand : expr.operands())
      text += (&operand == expr.operands().data() ? "" : ", ") + spell(operand);
    return text + close;
  }

  std::string spellOperation(Op op, const Expr& expr) {
    const std::string spelling(spellingOf(op));
    const std::string type(nameOf(expr.type().scalar));
    if (expr.operands().size() != arityOf(op))
      return spelling + spellOperands(expr, "(", ")");
    const Expr& first = expr.operand(0);
    // Each operand has its own statement, because the order of spelling picks the names.
    if (syntax::precedenceOf(op) != 0) {
      std::string text = spellGrouped(first, needsParentheses(expr, first, false));
      text += " " + spelling + " " + spellGrouped(expr.operand(1), needsParentheses(expr, expr.operand(1), true));
      return text;
    }
    if (op == Op::Select) {
      std::string text = spellGrouped(first, first.is(Op::Select));
      text += " ? " + spellGrouped(expr.operand(1), expr.operand(1).is(Op::Select));
      text += " : " + spell(expr.operand(2));
      return text;
    }
    if (op == Op::Neg || op == Op::Not) {
      // "-3" is a constant, and "-(3)" the negation of one.
      const bool grouped = precedenceOf(first) != 0 || first.is(Op::Select) || first.is(Op::Neg) ||
                           (first && first.as<Constant>() != nullptr);
      return (expr.type().scalar == Scalar::Bool ? "!" : spelling) + spellGrouped(first, grouped);
    }
    const std::string function = op == Op::Cast ? type : op == Op::Bitcast ? spelling + "<" + type + ">" : spelling;
    return function + spellOperands(expr, "(", ")");
  }

  std::string spellNode(const Expr& expr) {
    static constexpr std::array primitives{"splat",        "lane",        "vector_load", "any_lane",
                                           "all_lanes",    "shuffle_xor", "opaque",      "is_aligned",
                                           "lane_numbers", "permute",     "pick_bytes",  "tf32_bits"};
    if (!expr)
      return "<none>";
    return std::visit(
        Overloaded{
            [&](const Constant& constant) { return spellConstant(constant, expr.type().scalar); },
            [&](const Var& variable) { return names_.of(variable); },
            [&](const Load& load) {
              const std::string& name = names_.of(load.buffer);
              return name + spellOperands(expr, "[", "]");
            },
            [&](const Call& call) { return std::string(call.function->name) + spellOperands(expr, "(", ")"); },
            [&](Op op) { return spellOperation(op, expr); },
            [&](Primitive primitive) {
              return primitives.at(static_cast<std::size_t>(primitive)) + spellOperands(expr, "(", ")");
            },
        },
        expr.kind());
  }

  Names& names_;
  std::unordered_map<Expr, Part> parts_;
  std::string definitions_;
  int definitionCount_ = 0;
};

} // namespace

const std::string& Names::spell(const void* node, const std::string& name) {
  const auto [entry, isNew] = spellings_.try_emplace(node);
  if (isNew) {
    const std::string base = syntax::spellName(name);
    entry->second = base;
    for (int copy = 2; !taken_.insert(entry->second).second; ++copy)
      entry->second = base + "'" + std::to_string(copy);
    visible_.push_back(node);
  }
  return entry->second;
}

void Names::leaveScope(std::size_t scope) {
  for (; visible_.size() > scope; visible_.pop_back())
    taken_.erase(spellings_.extract(visible_.back()).mapped());
}

std::string print(const Expr& expr, Names& names) { return ExprPrinter(names).print(expr); }

std::string print(const std::vector<Expr>& list, Names& names) {
  std::string text;
  for (const Expr& expr : list)
    text += (text.empty() ? "" : ", ") + print(expr, names);
  return text;
}

std::ostream& operator<<(std::ostream& out, const Expr& expr) {
  Names names;
  return out << print(expr, names);
}

} // namespace mdh::ir

// Reads C's expressions, with ATF's predicates and lambdas.
#pragma once

#include "codegen/schedule/choices.h"
#include "codegen/tuner/atf/cursor.h"
#include "codegen/tuner/atf/expression.h"

namespace mdh::tuner::atf {

struct Scope {
  std::map<std::string, Expression> names; ///< The constants, and the parameters so far.
  std::vector<std::string> texts;          ///< An expression's text is a position here.

  Expression textConstant(const std::string& text);
  /// A number where `spelling` is one, and otherwise a text.
  Expression constantFrom(const std::string& spelling);
  /// As a search and the user's commands see it.
  codegen::Value valueOf(Number number, Type type) const;
  Number numberOf(const codegen::Value& value, Type type) const;
};

/// `self` is what predicates and lambdas speak of. Stops at the first thing that cannot continue an expression.
Expression parseExpression(Cursor& cursor, Scope& scope, const Expression* self = nullptr);
/// Takes the name of a C++ type, if one comes.
std::optional<Type> takeType(Cursor& cursor);
/// Fails at the cursor where the operands do not suit the operator.
Expression combine(const Cursor& cursor, Operator op, std::vector<Expression> operands, Type least = Type::Integer);
/// To a number's type it converts as C does. Between numbers and texts it fails.
Expression convert(const Cursor& cursor, Expression value, Type type);

} // namespace mdh::tuner::atf

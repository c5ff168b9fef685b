#include "ir/syntax.h"

#include <algorithm>

namespace mdh::ir::syntax {

int precedenceOf(Op op) {
  switch (op) {
  case Op::Or:
    return 1;
  case Op::Xor:
    return 2;
  case Op::And:
    return 3;
  case Op::Eq:
  case Op::Ne:
    return 4;
  case Op::Lt:
  case Op::Le:
    return 5;
  case Op::Shl:
  case Op::Shr:
    return 6;
  case Op::Add:
  case Op::Sub:
    return 7;
  case Op::Mul:
  case Op::Div:
  case Op::Rem:
    return 8;
  default:
    return 0;
  }
}

bool startsWord(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') || character == '_';
}

bool continuesWord(char character) {
  return startsWord(character) || (character >= '0' && character <= '9') || character == '.';
}

bool isReserved(std::string_view word) {
  // Only words that could start a statement or an expression. The others are known by their place.
  constexpr std::array<std::string_view, 20> reserved{
      "bitcast", "else",    "exit",   "false",   "for",   "if",    "inf",  "let",    "loop", "nan",
      "note",    "private", "reduce", "require", "scope", "touch", "true", "update", "var",  "with"};
  return std::ranges::find(reserved, word) != reserved.end();
}

std::string quoted(std::string_view text, char quote) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result(1, quote);
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (character == quote || character == '\\')
      result += {'\\', character};
    else if (byte < 0x20 || byte == 0x7f)
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    else
      result += character;
  }
  return result + quote;
}

std::string spellName(std::string_view name) {
  const bool plain =
      !name.empty() && startsWord(name[0]) && std::ranges::all_of(name, continuesWord) && !isReserved(name);
  return plain ? std::string(name) : quoted(name, '`');
}

} // namespace mdh::ir::syntax

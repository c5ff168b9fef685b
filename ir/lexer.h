// Cuts the text form into tokens, and is the parser's cursor over them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mdh::ir {

struct Token {
  enum class Kind : std::uint8_t { End, Name, Number, String, Symbol };
  Kind kind = Kind::End;
  std::string_view spelling; ///< As written, with quotes and the `'2` that tells equal names apart.
  std::string value;         ///< What a name or string stands for.
  int line = 1, column = 1;
};

/// Throws an `Error`, which `parseNest` catches.
[[noreturn]] void failAt(const Token& token, const std::string& message);

/// A copy of a lexer reads on from the same place, which is how the parser looks ahead.
class Lexer {
public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return token_; }
  bool at(std::string_view spelling) const { return token_.spelling == spelling; }
  Token take();
  Token take(Token::Kind kind, std::string_view description);
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  [[noreturn]] void failExpecting(std::string_view description) const;

private:
  char charAt(std::size_t ahead = 0) const;
  void skipBlanks();
  void scan();
  void scanName();
  void scanNumber();
  void scanQuoted();
  void scanSymbol();

  std::string_view text_;
  std::size_t position_ = 0, lineStart_ = 0;
  int line_ = 1;
  Token token_;
};

} // namespace mdh::ir

#include "ir/lexer.h"

#include "ir/support.h"
#include "ir/syntax.h"

#include <charconv>

namespace mdh::ir {
namespace {

bool isDigit(char character) { return character >= '0' && character <= '9'; }

} // namespace

void failAt(const Token& token, const std::string& message) {
  throw Error{std::to_string(token.line) + ":" + std::to_string(token.column) + ": " + message};
}

Lexer::Lexer(std::string_view text) : text_(text) { scan(); }

Token Lexer::take() {
  Token taken = std::move(token_);
  scan();
  return taken;
}

Token Lexer::take(Token::Kind kind, std::string_view description) {
  if (token_.kind != kind)
    failExpecting(description);
  return take();
}

bool Lexer::accept(std::string_view spelling) {
  if (!at(spelling))
    return false;
  scan();
  return true;
}

void Lexer::expect(std::string_view spelling) {
  if (!accept(spelling))
    failExpecting(syntax::quoted(spelling, '\''));
}

void Lexer::failExpecting(std::string_view description) const {
  const std::string found =
      token_.kind == Token::Kind::End ? "the end of the text" : syntax::quoted(token_.spelling.substr(0, 40), '\'');
  failAt(token_, "expected " + std::string(description) + ", but found " + found);
}

char Lexer::charAt(std::size_t ahead) const {
  return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
}

void Lexer::skipBlanks() {
  for (bool inComment = false; position_ < text_.size(); ++position_) {
    const char character = charAt();
    inComment = (inComment || character == '#') && character != '\n';
    if (character == '\n') {
      ++line_;
      lineStart_ = position_ + 1;
    } else if (!inComment && character != ' ' && character != '\t' && character != '\r') {
      return;
    }
  }
}

void Lexer::scan() {
  skipBlanks();
  const std::size_t start = position_;
  token_ = {Token::Kind::End, {}, {}, line_, static_cast<int>(start - lineStart_) + 1};
  if (position_ == text_.size())
    return;
  if (syntax::startsWord(charAt()) || charAt() == '`' || charAt() == '$')
    scanName();
  else if (isDigit(charAt()))
    scanNumber();
  else if (charAt() == '"')
    scanQuoted();
  else
    scanSymbol();
  token_.spelling = text_.substr(start, position_ - start);
}

void Lexer::scanName() {
  if (charAt() == '`') {
    scanQuoted();
  } else {
    do
      token_.value += text_[position_++];
    while (syntax::continuesWord(charAt()));
  }
  if (charAt() == '\'' && isDigit(charAt(1)))
    for (++position_; isDigit(charAt());)
      ++position_;
  token_.kind = Token::Kind::Name;
}

void Lexer::scanNumber() {
  token_.kind = Token::Kind::Number;
  while (syntax::continuesWord(charAt()))
    position_ += charAt() == 'e' && (charAt(1) == '+' || charAt(1) == '-') ? 2 : 1;
}

void Lexer::scanQuoted() {
  token_.kind = Token::Kind::String;
  const char quote = text_[position_++];
  while (charAt() != quote) {
    if (position_ == text_.size() || charAt() == '\n')
      failAt(token_, std::string("the closing ") + quote + " is missing");
    if (charAt() != '\\') {
      token_.value += text_[position_++];
    } else if (charAt(1) == quote || charAt(1) == '\\') {
      token_.value += charAt(1);
      position_ += 2;
    } else {
      const char digits[] = {charAt(2), charAt(3)};
      unsigned char byte = 0;
      if (charAt(1) != 'x' || std::from_chars(std::begin(digits), std::end(digits), byte, 16).ptr != std::end(digits))
        failAt(token_, "a backslash must be followed by a quote, a backslash, or 'x' and two hexadecimal digits");
      token_.value += static_cast<char>(byte);
      position_ += 4;
    }
  }
  ++position_;
}

void Lexer::scanSymbol() {
  token_.kind = Token::Kind::Symbol;
  for (const std::string_view pair : {"<<", ">>", "<=", "==", "!=", "->", "++", "&&", "||"})
    if (text_.substr(position_).starts_with(pair)) {
      position_ += pair.size();
      return;
    }
  if (std::string_view("(){}[],:=<>+-*/%&|^~!?").find(charAt()) == std::string_view::npos)
    failAt(token_,
           "unexpected " + syntax::quoted(text_.substr(position_, 1), '\'') + "; put unusual names in backquotes");
  ++position_;
}

} // namespace mdh::ir

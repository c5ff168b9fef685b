#include "codegen/tuner/atf/cursor.h"

#include <algorithm>
#include <stdexcept>

namespace mdh::tuner::atf {
namespace {

constexpr std::string_view blanks = " \t\r", commentMarks = " \t/*#;%!-", byteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t none = std::string_view::npos;

bool startsWord(char letter) {
  return letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}
bool continuesWord(char letter) { return startsWord(letter) || (letter >= '0' && letter <= '9'); }

std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// A continued line may repeat the comment marker of the first.
std::size_t continuationIn(std::string_view line, std::string_view marker) {
  if (marker.starts_with("/*"))
    marker = "*";
  return !marker.empty() && trimmed(line).starts_with(marker) && trimmed(line) != "*/"
             ? line.find(marker) + marker.size()
             : 0;
}

} // namespace

void failAt(const std::string& location, const std::string& message) {
  throw std::runtime_error(location + ": " + message);
}

bool isIdentifier(std::string_view text) {
  return !text.empty() && startsWord(text.front()) && std::ranges::all_of(text, continuesWord);
}

void Cursor::append(std::string_view text, std::size_t line, std::size_t column) {
  if (!pieces_.empty())
    text_ += ' ';
  pieces_.push_back({text_.size(), line, column});
  text_ += text;
}

void Cursor::moveTo(std::size_t position) { at_ = std::min(text_.find_first_not_of(blanks, position), text_.size()); }

void Cursor::eraseFrom(std::size_t begin) { text_.replace(begin, at_ - begin, at_ - begin, ' '); }

bool Cursor::take(std::string_view symbol) {
  if (!rest().starts_with(symbol))
    return false;
  skip(symbol.size());
  return true;
}

void Cursor::expect(std::string_view symbol) {
  if (!take(symbol))
    fail("expected '" + std::string(symbol) + "' here");
}

std::string_view Cursor::peekWord() const {
  const std::string_view text = rest();
  std::size_t end = 0;
  do {
    const std::size_t begin = end + (text.substr(end).starts_with("::") ? 2 : 0);
    if (begin == text.size() || !startsWord(text[begin]))
      break;
    end = std::ranges::find_if_not(text.substr(begin), continuesWord) - text.begin();
  } while (text.substr(end).starts_with("::"));
  return text.substr(0, end);
}

std::string Cursor::takeWord() {
  std::string word(peekWord());
  skip(word.size());
  return word;
}

bool Cursor::takeWord(std::string_view word) { return peekWord() == word && take(word); }

bool Cursor::isAtString() const {
  return rest().starts_with('"') || rest().starts_with('\'') || rest().starts_with("\\\"");
}

std::string Cursor::takeString() {
  if (!isAtString())
    fail("expected text in quotes here");
  const std::string_view text = rest(), quote = text.substr(0, text.front() == '\\' ? 2 : 1);
  std::string contents;
  for (std::size_t at = quote.size(); at < text.size(); ++at) {
    if (text.substr(at).starts_with(quote)) {
      skip(at + quote.size());
      return contents;
    }
    if (text[at] == '\\' && at + 1 < text.size() && (text[at + 1] == '\\' || text[at + 1] == quote.back()))
      ++at;
    if (text[at] == '\0')
      fail("this text holds a zero byte; remove it");
    contents += text[at];
  }
  fail("this quote is not closed; close it, or continue the line with a backslash");
}

std::string Cursor::location() const {
  const Piece& piece = *std::prev(std::ranges::upper_bound(pieces_, at_, {}, &Piece::begin));
  return file_ + ':' + std::to_string(piece.line) + ':' + std::to_string(piece.column + at_ - piece.begin);
}

SplitSource splitSource(const std::string& file, std::string_view text) {
  SplitSource split;
  if (text.starts_with(byteOrderMark)) {
    split.code = byteOrderMark;
    text.remove_prefix(byteOrderMark.size());
  }
  std::string_view marker;
  bool isContinued = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(whole.size());
    std::string_view line = whole.substr(0, whole.find_last_not_of(" \t\r\n") + 1);
    const std::size_t begin = isContinued ? continuationIn(line, marker) : line.find(directiveStart);
    if (!isContinued) {
      if (begin == none || line.find_first_not_of(commentMarks) < begin) {
        split.code += whole;
        continue;
      }
      marker = trimmed(line.substr(0, begin));
      split.directives.emplace_back(file);
    }
    if (line.substr(begin).ends_with("*/"))
      line.remove_suffix(2);
    split.code.append(line.substr(0, begin)).append(whole.substr(line.size()));
    isContinued = line.ends_with('\\');
    line.remove_suffix(isContinued ? 1 : 0);
    split.directives.back().append(line.substr(begin), number, begin + 1);
  }
  return split;
}

} // namespace mdh::tuner::atf

// Finds the directives in a source file of any language, and reads the text of one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mdh::tuner::atf {

/// Throws a std::runtime_error. `location` is "file:line:column", or whatever else names the culprit.
[[noreturn]] void failAt(const std::string& location, const std::string& message);

bool isIdentifier(std::string_view text);
inline std::string_view unqualified(std::string_view word) { return word.substr(word.rfind(':') + 1); }

/// A position in one directive, whose continued lines are joined. Every step skips the blanks after it.
class Cursor {
public:
  explicit Cursor(std::string file) : file_(std::move(file)) {}
  void append(std::string_view text, std::size_t line, std::size_t column);

  std::string_view rest() const { return std::string_view(text_).substr(at_); }
  std::size_t position() const { return at_; }
  void moveTo(std::size_t position);
  void skip(std::size_t count) { moveTo(at_ + count); }
  /// Turns what lies between `begin` and here into blanks.
  void eraseFrom(std::size_t begin);

  bool take(std::string_view symbol);
  void expect(std::string_view symbol);
  /// An identifier, perhaps qualified with `::`. Empty if there is none.
  std::string_view peekWord() const;
  std::string takeWord();
  bool takeWord(std::string_view word);
  bool isAtString() const;
  /// In "", in '', or in \"\". A backslash keeps a quote or a backslash after it.
  std::string takeString();

  std::string location() const;
  [[noreturn]] void fail(const std::string& message) const { failAt(location(), message); }

private:
  struct Piece {
    std::size_t begin = 0, line = 0, column = 0;
  };
  std::string file_, text_;
  std::vector<Piece> pieces_;
  std::size_t at_ = 0;
};

struct SplitSource {
  std::vector<Cursor> directives; ///< Each stands at its `#atf::`.
  std::string code;               ///< The rest, with all lines and comment markers in their places.
};
SplitSource splitSource(const std::string& file, std::string_view text);

inline constexpr std::string_view directiveStart = "#atf::";

} // namespace mdh::tuner::atf

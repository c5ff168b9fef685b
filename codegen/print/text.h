// Indented text, and users' text made safe for C.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mdh::codegen {

class Text {
public:
  explicit Text(int depth = 0) : depth_(depth) {}

  /// Breaks a long line of code at spaces outside string literals. Preprocessor lines stay whole and unindented.
  void line(std::string_view code = {});
  void open(std::string_view head); ///< Writes `head {` and indents.
  void close(std::string_view tail = "}");
  void reopen(std::string_view line); ///< For `} else {`.
  void comment(std::string_view text);
  void verbatim(std::string_view text) { text_ += text; }
  const std::string& str() const { return text_; }

private:
  std::string text_;
  int depth_;
};

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string stringLiteral(std::string_view text);
/// One literal for each line of the text.
std::string multiLineLiteral(std::string_view text);
/// ASCII letters, digits and underscores, starting with a letter.
std::string identifierFrom(std::string_view name);

} // namespace mdh::codegen

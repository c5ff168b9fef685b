#include "codegen/tuner/command_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

namespace mdh::tuner {
namespace {

constexpr std::size_t longestLine = 300;
constexpr std::string_view blanks = " \t\r\n";

} // namespace

Result<std::vector<std::string>> splitWords(std::string_view text) {
  std::vector<std::string> words;
  bool isInWord = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && blanks.find(letter) != std::string_view::npos) {
      isInWord = false;
      continue;
    }
    if (quote == 0 && std::strchr("|&;<>`", letter))
      return Error{std::string("'") + letter + "' needs a shell, and commands run without one; use a script or sh -c"};
    if (!std::exchange(isInWord, true))
      words.emplace_back();
    if (letter == '\\' && at + 1 < text.size() && (quote == 0 || (quote == '"' && std::strchr("\"\\$`", text[at + 1]))))
      words.back() += text[++at];
    else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote)
      quote = quote == 0 ? letter : '\0';
    else
      words.back() += letter;
  }
  if (quote != 0 || words.empty())
    return Error{quote != 0 ? "a quote in the command is not closed" : "the command is empty"};
  return words;
}

std::string tellingLineOf(std::string_view messages) {
  const std::size_t last = messages.find_last_not_of(blanks);
  if (last == std::string_view::npos)
    return "";
  const std::size_t inside = std::min(messages.find("error"), last), begin = messages.rfind('\n', inside) + 1;
  return std::string(messages.substr(begin, std::min(messages.find_first_of("\r\n", inside) - begin, longestLine)));
}

std::optional<double> lastNumberIn(std::string_view output) {
  output = output.substr(0, output.find_last_not_of(blanks) + 1);
  output.remove_prefix(output.find_last_of(blanks) + 1);
  double number = 0;
  const auto [end, error] = std::from_chars(output.begin(), output.end(), number);
  return error == std::errc() && end == output.end() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

} // namespace mdh::tuner

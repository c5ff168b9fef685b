#include "frontend/driver/response_file.h"

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string_view>

namespace mdh::driver {
namespace {

constexpr std::size_t deepestNesting = 64;
constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

/// White space separates words, quotes of both kinds group, and a backslash protects the next character.
std::vector<std::string> splitWords(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\' && at + 1 < text.size())
      words.back() += text[++at];
    else if (quote != 0 ? c == quote : c == '"' || c == '\'')
      quote = quote != 0 ? '\0' : c;
    else if (quote == 0 && (c == ' ' || c == '\t' || c == '\r' || c == '\n'))
      words.emplace_back();
    else
      words.back() += c;
  }
  std::erase(words, "");
  return words;
}

std::optional<Error> expand(const std::string& argument, std::size_t depth, std::vector<std::string>& out) {
  std::ifstream file;
  std::error_code ignored;
  if (argument.starts_with('@') && !std::filesystem::is_directory(argument.substr(1), ignored))
    file.open(argument.substr(1));
  if (!file.is_open()) {
    out.push_back(argument);
    return std::nullopt;
  }
  if (depth == deepestNesting)
    return Error{"response files nest more than " + std::to_string(deepestNesting) + " deep at '" + argument +
                 "'; check whether it includes itself"};
  std::ostringstream text;
  text << file.rdbuf();
  for (const std::string& word : splitWords(text.str()))
    if (std::optional<Error> error = expand(word, depth + 1, out))
      return error;
  return std::nullopt;
}

} // namespace

Result<std::vector<std::string>> expandArgument(const std::string& argument) {
  std::vector<std::string> arguments;
  if (const std::optional<Error> error = expand(argument, 0, arguments))
    return *error;
  return arguments;
}

} // namespace mdh::driver

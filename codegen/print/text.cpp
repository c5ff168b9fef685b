#include "codegen/print/text.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

constexpr std::size_t lineWidth = 120;

bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool isPrintable(char c) { return c >= ' ' && c <= '~'; }

/// The last space before `limit` among those inside the fewest brackets, or the first one after it.
std::size_t breakIn(std::string_view code, std::size_t limit) {
  std::size_t best = std::string_view::npos;
  int nesting = 0, bestNesting = 0;
  bool inString = false;
  for (std::size_t at = 0; at < code.size() && (at <= limit || best == std::string_view::npos); ++at) {
    const char c = code[at];
    if (inString && c == '\\')
      ++at;
    else if (c == '"')
      inString = !inString;
    else if (!inString)
      nesting += (c == '(' || c == '[') - (c == ')' || c == ']');
    const bool followsOperator = at > 0 && std::string_view(",+-*/?:&|=;").find(code[at - 1]) != std::string_view::npos;
    if (c == ' ' && !inString && followsOperator && at > limit / 3 &&
        (best == std::string_view::npos || nesting <= bestNesting)) {
      best = at;
      bestNesting = nesting;
    }
  }
  return best;
}

} // namespace

void Text::line(std::string_view code) {
  const bool isWhole = code.empty() || code.front() == '#';
  std::size_t indent = isWhole ? 0 : 2 * static_cast<std::size_t>(std::min(depth_, 32));
  for (bool isFirst = true; !isWhole && indent + code.size() > lineWidth; isFirst = false) {
    const std::size_t at = breakIn(code, lineWidth - indent);
    if (at == std::string_view::npos)
      break;
    text_.append(indent, ' ').append(code.substr(0, at)) += '\n';
    code.remove_prefix(at + 1);
    indent += isFirst ? 4 : 0;
  }
  text_.append(indent, ' ').append(code) += '\n';
}

void Text::open(std::string_view head) {
  line(std::string(head) + (head.empty() ? "{" : " {"));
  ++depth_;
}

void Text::close(std::string_view tail) {
  --depth_;
  line(tail);
}

void Text::reopen(std::string_view line) {
  close(line);
  ++depth_;
}

void Text::comment(std::string_view text) {
  // A backslash, also as the trigraph ??/, would join the next line to the comment.
  std::string safe(text);
  std::ranges::replace_if(safe, [](char c) { return !isPrintable(c) || c == '\\'; }, '_');
  for (std::size_t at = safe.find("??"); at != std::string::npos; at = safe.find("??", at))
    safe[at] = '_';
  text_.append(2 * static_cast<std::size_t>(depth_), ' ').append(safe.empty() ? "//" : "// ").append(safe) += '\n';
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts)
    text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?'))
      literal += {'\\', c};
    else if (c == '\n')
      literal += "\\n";
    else if (isPrintable(c))
      literal += c;
    else
      literal += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
                  static_cast<char>('0' + byte % 8)};
  }
  return literal + '"';
}

std::string multiLineLiteral(std::string_view text) {
  std::string literal = text.empty() ? "\"\"" : "";
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    literal += "\n    " + stringLiteral(text.substr(0, length));
    text.remove_prefix(length);
  }
  return literal;
}

std::string identifierFrom(std::string_view name) {
  constexpr std::size_t longest = 80;
  std::string identifier;
  for (char c : name.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (isLetter(c) || (c >= '0' && c <= '9'))
      identifier += c;
    else if (byte >= 0x80)
      identifier += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    else if (!identifier.ends_with('_'))
      identifier += '_';
  }
  return !identifier.empty() && isLetter(identifier.front()) ? identifier : 'u' + identifier;
}

} // namespace mdh::codegen

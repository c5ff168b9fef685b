#include "frontend/plugin/assembly.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace mdh::frontend {
namespace {

using Symbols = std::unordered_set<std::string_view>;

constexpr std::string_view blanks = " \t";

bool isSymbolCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
}

std::string_view leadingSymbol(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, isSymbolCharacter)};
}

std::string_view withoutIndent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// Clang prints one label, directive or instruction on each line.
struct Line {
  std::string_view head; ///< The label, directive or mnemonic.
  std::string_view rest;
  bool isLabel() const { return rest.starts_with(':'); }
  std::string_view firstOperand() const { return leadingSymbol(withoutIndent(rest)); }
  bool switchesSection() const { return head == ".section" || head == ".text" || head == ".data" || head == ".bss"; }
};

/// Leaves out what describes a whole file, since the enclosing file does that. Notes are among it: a second one for
/// the stack or for control-flow protection would speak for the user's code.
std::vector<Line> linesToKeep(std::string_view text) {
  std::vector<Line> lines;
  bool inNote = false;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    const std::string_view whole = withoutIndent(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
    const std::string_view head = leadingSymbol(whole);
    const Line line{head, whole.substr(head.size())};
    if (line.switchesSection())
      inNote = withoutIndent(line.rest).starts_with(".note") || withoutIndent(line.rest).starts_with("\".note");
    if (!inNote && !whole.empty() && head != ".file" && head != ".ident")
      lines.push_back(line);
  }
  return lines;
}

Symbols localSymbols(const std::vector<Line>& lines) {
  Symbols symbols;
  for (const Line& line : lines)
    if (line.isLabel())
      symbols.insert(line.head);
    else if (line.head == ".local" || line.head == ".set")
      symbols.insert(line.firstOperand());
  for (const Line& line : lines)
    if (line.head == ".globl" || line.head == ".weak")
      symbols.erase(line.firstOperand());
  return symbols;
}

/// Registers and relocation kinds follow `%` and `@`, and a string lasts to the end of its line or holds no symbol.
void appendOperands(std::string& out, std::string_view text, const Symbols& locals, const std::string& suffix) {
  while (!text.empty() && text.front() != '"') {
    const std::string_view symbol = leadingSymbol(text);
    const bool isLocal = locals.contains(symbol) && out.back() != '%' && out.back() != '@';
    const std::size_t length = std::max<std::size_t>(symbol.size(), 1);
    out += text.substr(0, length);
    if (isLocal)
      out += suffix;
    text.remove_prefix(length);
  }
  out += text;
}

void appendPart(std::string& out, std::string_view text, const std::string& suffix) {
  const std::vector<Line> lines = linesToKeep(text);
  const Symbols locals = localSymbols(lines);
  out += "\t.pushsection .text\n";
  for (const Line& line : lines) {
    if (!line.isLabel())
      out += '\t';
    out += line.head == ".globl" ? ".weak" : line.head;
    if (line.isLabel() && locals.contains(line.head))
      out += suffix;
    appendOperands(out, line.rest, locals, suffix);
    out += '\n';
  }
  out += "\t.popsection\n";
}

} // namespace

std::string embedAssembly(std::span<const std::string> parts, const std::string& symbolPrefix) {
  const std::string guard = ".L" + symbolPrefix + "_is_here";
  std::string out = "\t.ifndef " + guard + "\n\t.set " + guard + ", 1\n";
  for (std::size_t part = 0; part < parts.size(); ++part)
    appendPart(out, parts[part], "." + symbolPrefix + "_" + std::to_string(part));
  return out + "\t.endif\n";
}

} // namespace mdh::frontend

#include "codegen/tuner/atf/commands.h"

#include <algorithm>

namespace mdh::tuner::atf {
namespace {

/// Other braces stay, such as those of a shell's `${NAME}`.
std::string filled(std::string_view word, const std::map<std::string, std::string>& values, const Script& script) {
  std::string text;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const std::size_t end = word[at] == '{' && (at == 0 || word[at - 1] != '$') ? word.find('}', at) : word.size();
    const std::string name(end < word.size() ? word.substr(at + 1, end - at - 1) : "");
    if (!isIdentifier(name)) {
      text += word[at];
      continue;
    }
    if (name == "defines")
      failAt(script.location, "{defines} makes several words, so it must be a word of its own; pass it on as in "
                              "sh -c 'cc \"$@\"' sh {defines}");
    if (!values.contains(name))
      failAt(script.location, "{" + name +
                                  "} is no parameter or constant, nor {defines}, {source}, {folder} or "
                                  "{binary}; correct it, or put a blank after the brace to keep it");
    text += values.at(name);
    at = end;
  }
  return text;
}

} // namespace

Command commandFrom(const Script& script, const Bindings& bindings) {
  Command command{{}, bindings.macros};
  command.variables.insert(bindings.constants.begin(), bindings.constants.end());
  std::map<std::string, std::string> values{
      {"source", bindings.source}, {"folder", bindings.folder}, {"binary", bindings.binary}};
  values.insert(command.variables.begin(), command.variables.end());
  for (const std::string& word : script.words) {
    if (word != "{defines}") {
      command.words.push_back(filled(word, values, script));
      continue;
    }
    for (const auto& [name, value] : bindings.macros)
      command.words.push_back("-D" + name + '=' + value);
  }
  return command;
}

bool namesBinary(const Script& script) {
  return std::ranges::any_of(script.words,
                             [](const std::string& word) { return word.find("{binary}") != std::string::npos; });
}

} // namespace mdh::tuner::atf

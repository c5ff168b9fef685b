#include "codegen/tuner/report/markup.h"

#include "codegen/tuner/report/text.h"

namespace mdh::tuner {

std::string escaped(std::string_view bytes) {
  std::string text;
  for (const char character : printable(bytes))
    switch (character) {
    case '&':
      text += "&amp;";
      break;
    case '<':
      text += "&lt;";
      break;
    case '>':
      text += "&gt;";
      break;
    case '"':
      text += "&quot;";
      break;
    default:
      text += character;
    }
  return text;
}

std::string typeset(std::string_view figure) {
  std::string text = escaped(figure);
  if (text.ends_with(" us"))
    text.replace(text.size() - 2, 1, "µ");
  if (text.ends_with('x'))
    text.replace(text.size() - 1, 1, "×");
  return text.starts_with('-') ? "−" + text.substr(1) : text;
}

std::string element(std::string_view name, Attributes attributes, std::string_view content) {
  std::string text = '<' + std::string(name);
  for (const auto& [attribute, value] : attributes)
    if (!value.empty())
      text += ' ' + std::string(attribute) + "=\"" + escaped(value) + '"';
  return text.append(">").append(content).append("</").append(name).append(">");
}

} // namespace mdh::tuner

#include "codegen/tuner/report/text.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cwchar>

namespace mdh::tuner {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t bytes = 1;
  bool isValid = false;
};

Character firstOf(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80)
    return {lead, 1, true};
  const std::size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < bytes)
    return {};
  char32_t code = lead & (0x7FU >> bytes);
  for (const unsigned char byte : text.substr(1, bytes - 1)) {
    if ((byte & 0xC0U) != 0x80)
      return {};
    code = code << 6U | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 3> lowest{0x80, 0x800, 0x10000};
  const bool isSurrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < lowest[bytes - 2] || code > 0x10FFFF || isSurrogate ? Character{} : Character{code, bytes, true};
}

bool isControl(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string spellOut(std::string_view bytes, bool spellsControls) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string text;
  while (!bytes.empty()) {
    const Character next = firstOf(bytes);
    const bool isKept = next.isValid && !(spellsControls && isControl(next.code));
    for (const unsigned char byte : bytes.substr(0, next.bytes))
      if (isKept)
        text += static_cast<char>(byte);
      else
        text += {'\\', 'x', digits[byte >> 4U], digits[byte & 15U]};
    bytes.remove_prefix(next.bytes);
  }
  return text;
}

/// The program's own locale is "C", which knows the widths of ASCII only.
std::size_t columnsFor(char32_t code) {
  if (code < 0x80)
    return 1;
  static const auto unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto previous = uselocale(unicode);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(previous);
  return width < 0 ? 1 : width;
}

std::string threeDigits(double number) {
  const double size = std::abs(number);
  if (size >= 1e6 || size < 0.1)
    return formatNumber(number, 3);
  return formatFixed(number, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

} // namespace

std::string formatNumber(long double number, int digits) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*Lg", digits, number == 0 ? 0 : number); // Never "-0".
  return text.data();
}

std::string formatFixed(double number, int decimals) {
  std::array<char, 400> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, number);
  return text.data();
}

TimeUnit unitFor(double seconds) {
  for (const TimeUnit unit : {TimeUnit{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}})
    if (seconds == 0 || std::abs(seconds) >= 0.9995 * unit.seconds)
      return unit;
  return {"ns", 1e-9};
}

std::string formatCost(double cost, bool isSeconds) {
  if (!isSeconds) // Counts, such as cycles or bytes, keep all their digits.
    return formatNumber(cost, cost == std::floor(cost) && std::abs(cost) < 1e12 ? 12 : 6);
  const TimeUnit unit = unitFor(cost);
  return threeDigits(cost / unit.seconds) + ' ' + std::string(unit.name);
}

std::string formatSpeedUp(double ratio) { return threeDigits(ratio) + 'x'; }

std::string countOf(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string validUtf8(std::string_view bytes) { return spellOut(bytes, false); }
std::string printable(std::string_view bytes) { return spellOut(bytes, true); }

std::size_t widthOf(std::string_view text) {
  std::size_t width = 0;
  for (; !text.empty(); text.remove_prefix(firstOf(text).bytes))
    width += columnsFor(firstOf(text).code);
  return width;
}

std::string cutTo(std::string_view text, std::size_t width) {
  if (widthOf(text) <= width)
    return std::string(text);
  const std::string dots(std::min<std::size_t>(width, 3), '.');
  for (std::size_t end = 0, used = dots.size();;) {
    const Character next = firstOf(text.substr(end));
    used += columnsFor(next.code);
    if (used > width)
      return std::string(text.substr(0, end)) + dots;
    end += next.bytes;
  }
}

} // namespace mdh::tuner

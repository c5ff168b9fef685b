#include "codegen/tuner/report/text.h"

#include "runtime/utf8.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cwchar>

namespace mdh::tuner {
namespace {

using runtime::firstCharacterOf;
using runtime::Utf8Character;

bool isControl(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string spellOut(std::string_view bytes, bool spellsControls) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string text;
  while (!bytes.empty()) {
    const Utf8Character next = firstCharacterOf(bytes);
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
  for (; !text.empty(); text.remove_prefix(firstCharacterOf(text).bytes))
    width += columnsFor(firstCharacterOf(text).code);
  return width;
}

std::string cutTo(std::string_view text, std::size_t width) {
  if (widthOf(text) <= width)
    return std::string(text);
  const std::string dots(std::min<std::size_t>(width, 3), '.');
  for (std::size_t end = 0, used = dots.size();;) {
    const Utf8Character next = firstCharacterOf(text.substr(end));
    used += columnsFor(next.code);
    if (used > width)
      return std::string(text.substr(0, end)) + dots;
    end += next.bytes;
  }
}

} // namespace mdh::tuner

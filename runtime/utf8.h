#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace mdh::runtime {

struct Utf8Character {
  char32_t code = 0;
  size_t bytes = 1;
  bool isValid = false;
};

/// Needs a text that is not empty. What is not well-formed gives an invalid character of one byte.
inline Utf8Character firstCharacterOf(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80)
    return {.code = lead, .bytes = 1, .isValid = true};
  const size_t bytes = size_t{2} + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < bytes)
    return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xc0) != 0x80)
      return {};
    code = code << 6 | (next & 0x3fU);
  }
  constexpr std::array<char32_t, 3> smallest{0x80, 0x800, 0x10000};
  const bool isSurrogate = code >= 0xd800 && code < 0xe000;
  if (code < smallest[bytes - 2] || code > 0x10ffff || isSurrogate)
    return {};
  return {.code = code, .bytes = bytes, .isValid = true};
}

} // namespace mdh::runtime

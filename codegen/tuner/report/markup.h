// Writing HTML and SVG.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace mdh::tuner {

/// Any bytes as printable text that is safe in an element and in an attribute.
std::string escaped(std::string_view bytes);
/// One of our own figures, with the signs that a terminal may lack: "2 µs" for "2 us", "2×" for "2x".
std::string typeset(std::string_view figure);

using Attributes = std::initializer_list<std::pair<std::string_view, std::string_view>>;
/// `content` is markup. The attributes' values are escaped, and empty ones are left out.
std::string element(std::string_view name, Attributes attributes, std::string_view content = {});

} // namespace mdh::tuner

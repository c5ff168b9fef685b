// Numbers and users' text, as a person reads them.
#pragma once

#include <string>
#include <string_view>

namespace mdh::tuner {

/// A time with three digits and its unit ("1.25 ms", "80.0 us"), or a plain number with up to six digits.
std::string formatCost(double cost, bool isSeconds);
std::string formatSpeedUp(double ratio); ///< "1.25x"
/// With at most so many significant digits, like `%g`.
std::string formatNumber(long double number, int digits);
std::string formatFixed(double number, int decimals);
std::string countOf(std::size_t count, const std::string& noun); ///< "1 trial", "2 trials"

struct TimeUnit {
  std::string_view name;
  double seconds;
};
/// The largest of s, ms, us and ns of which `seconds` is at least one, after rounding to three digits.
TimeUnit unitFor(double seconds);

/// Spells the bytes that are not UTF-8 as `\xNN`.
std::string validUtf8(std::string_view bytes);
/// Also those of control characters, and of the marks that turn the direction of writing.
std::string printable(std::string_view bytes);

/// In a terminal's columns. Like `cutTo`, it takes printable text.
std::size_t widthOf(std::string_view text);
/// Ends in "..." if something is left out.
std::string cutTo(std::string_view text, std::size_t width);

} // namespace mdh::tuner

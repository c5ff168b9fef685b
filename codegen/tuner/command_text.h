// Reads the words of a command, and what a command has printed.
#pragma once

#include "ir/support.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::tuner {

/// Splits at blanks, and knows quotes and backslashes as a shell does. Nothing is expanded, and an unquoted operator
/// such as `&&` or `>` is an error.
Result<std::vector<std::string>> splitWords(std::string_view text);

/// The first line that mentions an error, or else the last line; shortened.
std::string tellingLineOf(std::string_view messages);
/// The last word of `output`, if it is a finite number.
std::optional<double> lastNumberIn(std::string_view output);

} // namespace mdh::tuner

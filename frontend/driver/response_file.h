// Response files (`@file`), read as gcc and Clang read them.
#pragma once

#include "ir/support.h"

#include <string>
#include <vector>

namespace mdh::driver {

/// The arguments that one stands for: itself, unless it is `@file` and that file can be opened.
Result<std::vector<std::string>> expandArgument(const std::string& argument);

} // namespace mdh::driver

// Runs programs as filters. Their input and output live in memory, so no file is left even if the compiler is killed.
#pragma once

#include "ir/support.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::frontend {

struct Job {
  std::vector<std::string> command; ///< The program's path, then its arguments. No shell sees them.
  std::string_view input;
};

/// Runs all jobs at once and returns what each printed. If one fails, the error holds the start of its messages.
Result<std::vector<std::string>> runJobs(std::span<const Job> jobs);

} // namespace mdh::frontend

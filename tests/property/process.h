// Child processes, so that a crash or a hang in the compiler or in a kernel fails one nest and not the whole run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace mdh::property {

using Failure = std::optional<std::string>;

/// Runs `work` in a copy of this process, which must have only one thread.
Failure runInChild(const std::function<Failure()>& work);
Failure runProgram(std::vector<std::string> command);

} // namespace mdh::property

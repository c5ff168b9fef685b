// Turns mdhcc's arguments into Clang's.
#pragma once

#include "ir/support.h"

#include <filesystem>
#include <string>
#include <vector>

namespace mdh::driver {

struct Installation {
  std::filesystem::path clang;
  std::filesystem::path libraries; ///< The folder of the plugin and the runtime.
};

struct Command {
  bool wantsHelp = false, wantsVersion = false;
  std::vector<std::string> clang = {}; ///< The program, then its arguments.
};

Result<Command> makeCommand(const std::vector<std::string>& arguments, const Installation& installation);

} // namespace mdh::driver

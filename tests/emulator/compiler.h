// From CUDA source to a shared library for the host, with g++.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mdh::emulator {

struct Compilation {
  std::string library; ///< Empty if it failed.
  std::string log;
};

/// `macros` holds -D and -U options.
Compilation compile(std::string_view source, const std::vector<std::string>& macros);

} // namespace mdh::emulator

// Fills a candidate into the words of the user's commands.
#pragma once

#include "codegen/tuner/atf/directives.h"
#include "codegen/tuner/process.h"

namespace mdh::tuner::atf {

struct Bindings {
  std::map<std::string, std::string> macros;    ///< For `{defines}`, for `{NAME}` and for the environment.
  std::map<std::string, std::string> constants; ///< Only for the last two: a kernel may have a variable of that name.
  std::filesystem::path source, folder, binary;
};

/// Throws a std::runtime_error at a placeholder that is not known.
Command commandFrom(const Script& script, const Bindings& bindings);
bool namesBinary(const Script& script);

} // namespace mdh::tuner::atf

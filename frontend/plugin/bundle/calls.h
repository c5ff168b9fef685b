// Puts the calls into the user's text. A directive becomes the `#include` of a file that holds its call. Unlike a
// macro, that file can hold off the user's macros, and tell how many times it has been read.
#pragma once

#include "frontend/plugin/bundle/user_files.h"

#include <span>

namespace mdh::frontend {

struct Call {
  std::string name, text;
};

/// `calls` has one entry for each recorded directive. Returns the files to include. They build only where the macro
/// `guard` is defined.
bundle::Files insertCalls(clang::Preprocessor& preprocessor, const Recording& recording, std::span<const Call> calls,
                          const std::string& guard, UserFiles& files, Diagnostics& diagnostics);

/// A file to include that holds code whose macros have been expanded.
std::string copiesFile(const clang::Preprocessor& preprocessor, const std::string& code);

} // namespace mdh::frontend

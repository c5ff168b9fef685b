// The bundle's settings header. It stands in for mdhcc's -D, -U and -include options, and stops a build whose own
// macros would give a nest another meaning than its kernels have.
#pragma once

#include "frontend/plugin/bundle/user_files.h"

#include <set>

namespace mdh::frontend {

struct MacroUses {
  std::set<std::string> named;  ///< Every name that the nests' text can expand to, on any branch.
  std::set<std::string> tested; ///< Those in the conditions that select this text or define these names.
};

/// `ranges` is the text that gives the nests their meaning.
MacroUses findMacroUses(const clang::Preprocessor& preprocessor, const Recording& recording, const UserFiles& files,
                        const std::vector<clang::SourceRange>& ranges);

std::string settingsText(clang::Preprocessor& preprocessor, const Recording& recording, const UserFiles& files,
                         const MacroUses& uses, const std::string& guard);

} // namespace mdh::frontend

// What a nest's kernels take for granted. Another compiler builds the code around them, maybe with other flags.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <string>
#include <vector>

namespace clang {
class ASTContext;
} // namespace clang

namespace mdh::frontend {

struct Assumptions {
  std::vector<std::string> assertions;    ///< Static ones, about types. They are valid directly before the loop.
  std::vector<clang::SourceRange> ranges; ///< All text that gives the nest its meaning.
};

Assumptions assumptionsOf(clang::ASTContext& context, clang::SourceLocation function, clang::SourceLocation loop);

} // namespace mdh::frontend

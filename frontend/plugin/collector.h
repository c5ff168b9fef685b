// Follows the nested parse: pairs each directive with its statement, and at the end translates the nests and copies the
// regions.
#pragma once

#include "frontend/plugin/survey.h"

#include <memory>

namespace clang {
class ASTConsumer;
class DiagnosticOptions;
class Preprocessor;
} // namespace clang

namespace mdh::frontend {

/// How long one nest may take, and how the compiler ends if it takes longer.
struct TimeLimit {
  int seconds = 0;
  std::vector<std::string> outputs;
  const clang::DiagnosticOptions* style = nullptr;
};

std::unique_ptr<clang::ASTConsumer> makeCollector(clang::Preprocessor& preprocessor, Survey& survey, TimeLimit limit,
                                                  bool isForBundle);

} // namespace mdh::frontend

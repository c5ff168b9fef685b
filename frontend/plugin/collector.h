// Follows the nested parse: pairs each directive with its loop, and at the end translates the nests.
#pragma once

#include "frontend/plugin/survey.h"

#include <memory>

namespace clang {
class ASTConsumer;
class Preprocessor;
} // namespace clang

namespace mdh::frontend {

std::unique_ptr<clang::ASTConsumer> makeCollector(clang::Preprocessor& preprocessor, Survey& survey);

} // namespace mdh::frontend

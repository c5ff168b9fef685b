// What the preprocessor did with a file, as far as a bundle must know it.
#pragma once

#include "frontend/plugin/pragma.h"

#include <clang/Basic/FileEntry.h>

#include <memory>
#include <string>
#include <vector>

namespace mdh::frontend {

struct Recording {
  struct Directive {
    clang::SourceLocation begin, end;
    std::size_t tokensBefore = 0;
  };
  struct Include {
    clang::SourceLocation hash;
    clang::CharSourceRange nameRange; ///< With the quotes or brackets.
    std::string name;
    bool isAngled = false, isSystem = false;
    clang::FileEntryRef file;
  };
  struct Expansion {
    clang::SourceRange range; ///< In a file: of the outermost macro, as far as this one takes it.
    const clang::IdentifierInfo* macro = nullptr;
  };

  std::vector<clang::Token> tokens; ///< Those that macros gave the parser.
  std::vector<Directive> directives;
  std::vector<Include> includes;
  std::vector<Expansion> expansions;
  std::vector<clang::SourceLocation> pragmas; ///< Of any kind.
  std::vector<clang::SourceRange> skipped;
  std::vector<clang::FileID> files; ///< One for each time that a file was read.

  void add(const Pragma& pragma) { directives.push_back({pragma.location, pragma.end, tokens.size()}); }
};

/// The preprocessor fills in all but the directives.
std::shared_ptr<Recording> startRecording(clang::Preprocessor& preprocessor);

} // namespace mdh::frontend

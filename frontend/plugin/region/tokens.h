// The tokens that the nested parse saw, with their macros expanded, and edited copies of their stretches.
#pragma once

#include "frontend/plugin/region/code.h"

#include <clang/Lex/Token.h>
#include <llvm/ADT/DenseMap.h>

#include <map>
#include <optional>

namespace clang {
class Preprocessor;
class Stmt;
} // namespace clang

namespace mdh::frontend {

/// Positions in the list. Both belong to it.
struct Stretch {
  std::size_t first = 0, last = 0;

  bool holds(std::size_t position) const { return first <= position && position <= last; }
};

class Tokens {
public:
  Tokens(const clang::Preprocessor& preprocessor, std::vector<clang::Token> tokens);

  const clang::Token& operator[](std::size_t position) const { return tokens_[position]; }
  /// False for what came from a precompiled header.
  bool has(clang::SourceLocation location) const { return positions_.contains(location); }
  std::size_t at(clang::SourceLocation location) const;
  /// A statement's takes in its semicolon only if `isWhole`.
  Stretch of(const clang::Stmt& stmt, bool isWhole = false) const;
  std::size_t closerOf(std::size_t parenthesis) const;
  bool touchesPrevious(std::size_t position) const; ///< In the user's text.
  std::string spellingOf(Stretch stretch) const;
  /// The first pragma that a copy would lose, although it has a meaning.
  std::optional<clang::SourceLocation> findLostPragma(Stretch stretch) const;
  struct LaterPragmas {
    bool changeArithmetic = false, changePacking = false;
  };
  /// Those that last to the end of the file. The position must lie outside all braces.
  LaterPragmas pragmasAfter(std::size_t position) const;
  /// The first name that a macro of <stdatomic.h>, <tgmath.h> or the intrinsics has put in, and that gcc may lack.
  std::optional<clang::SourceLocation> findClangsOwn(Stretch stretch) const;
  const clang::Preprocessor& preprocessor() const { return preprocessor_; }

private:
  const clang::Preprocessor& preprocessor_;
  std::vector<clang::Token> tokens_;
  llvm::DenseMap<clang::SourceLocation, std::size_t> positions_;
};

class Edits {
public:
  /// Of two pairs around the same tokens, the later is the outer.
  void wrap(Stretch stretch, Pieces before, const std::string& after = "");
  void replace(Stretch stretch, const Pieces& pieces);
  Code apply(const Tokens& tokens, Stretch stretch) const;

private:
  struct Edit {
    Pieces before;
    std::optional<Pieces> instead;
    std::string after;
  };
  std::map<std::size_t, Edit> edits_;
};

} // namespace mdh::frontend

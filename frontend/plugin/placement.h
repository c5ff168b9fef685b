// Finds the loops that directives stand before, and the local names that each directive can see.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <map>
#include <optional>
#include <vector>

namespace clang {
class ForStmt;
class FunctionDecl;
class NamedDecl;
class Stmt;
} // namespace clang

namespace mdh::frontend {

/// The locals of a function form a tree: those visible at a point are the path from the latest one to the root.
struct Local {
  clang::NamedDecl* declaration = nullptr;
  std::optional<std::size_t> previous;
};

struct Placement {
  const clang::ForStmt* loop = nullptr;
  std::optional<std::size_t> latestLocal = {};   ///< At the directive.
  std::size_t firstInner = 0, endInner = 0;      ///< The locals that the loop declares.
  const clang::ForStmt* enclosingNest = nullptr; ///< The outermost marked loop around this one.
  bool isOpenMpLoop = false;
};

struct RegionPlacement {
  const clang::Stmt* body = nullptr;
  const clang::ForStmt* enclosingNest = nullptr;
  bool isOpenMpLoop = false;
};

struct Placements {
  std::vector<Local> locals;
  std::map<clang::SourceLocation, Placement> loops;        ///< By the location of `for`, which is unique in macros too.
  std::map<clang::SourceLocation, RegionPlacement> blocks; ///< Marked blocks and loops, by their first token.
};

Placements findLoops(const clang::FunctionDecl& function, const std::vector<clang::SourceLocation>& marked,
                     const std::vector<clang::SourceLocation>& regions = {});

} // namespace mdh::frontend

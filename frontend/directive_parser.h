// The grammar of the directive, on plain tokens. It needs no preprocessor and no AST, so C expressions stay ranges of
// tokens here.
//
//     directive := [ ( slot {, slot} ) ] {clause} | region
//     slot      := <empty> | ++ | combine {; combine}
//     combine   := op : lvalue | scan(op) : lvalue
//     clause    := name(identifier) | independent | bounds(section {, section}) | private(section {, section})
//     section   := pointer[first:count]
#pragma once

#include "frontend/diagnostics.h"

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::frontend {

struct DirectiveToken {
  std::string text;    ///< Digraphs have their usual spelling.
  bool isWord = false; ///< An identifier or a keyword.
  bool followsSpace = false;
  clang::SourceLocation location = {};
};

/// Clang parses expressions by recursion, so their length must have a limit.
constexpr std::size_t maxExpressionTokens = 512;

/// Positions in the directive's tokens. Never empty, and its brackets match.
struct TokenRange {
  std::size_t begin = 0, end = 0;
};

struct DirectiveSyntax {
  struct Combine {
    std::size_t op = 0;
    bool isScan = false;
    TokenRange target = {};
  };
  struct Slot {
    clang::SourceLocation location;
    std::size_t begin = 0, end = 0; ///< Positions in the tokens; `end` is that of the `,` or `)` after it.
    std::vector<Combine> combines = {};
  };
  struct Section {
    TokenRange pointer, first, count;
  };
  std::optional<std::vector<Slot>> slots;
  std::optional<std::size_t> name;
  bool isRegion = false; ///< It then has nothing else.
  bool independent = false;
  std::vector<Section> bounds, privates;
};

/// `tokens` are those after `mdh`, and `end` is the end of the line. Without a result, `diagnostics` has gained an
/// error.
std::optional<DirectiveSyntax> parseDirective(std::span<const DirectiveToken> tokens, clang::SourceLocation end,
                                              Diagnostics& diagnostics);

std::string spellingOf(std::span<const DirectiveToken> tokens, TokenRange range);

/// Follows a directive token by token, and knows where the grammar's own words may stand. They are no macros there.
class KeywordTracker {
public:
  std::span<const std::string_view> keywords() const; ///< Those that the next token may be.
  void advance(std::string_view text);

private:
  int depth_ = 0;
  bool atStart_ = true, inSlots_ = false, atOperator_ = false, afterScan_ = false;
};

} // namespace mdh::frontend

// What a `#pragma mdh` line says.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clang {
class Expr;
} // namespace clang

namespace mdh::frontend {

inline bool isBuiltInOperator(std::string_view op) {
  constexpr std::string_view spellings[] = {"+", "*", "min", "max", "&", "|", "^", "&&", "||"};
  return std::ranges::find(spellings, op) != std::end(spellings);
}

struct SlotEntry {
  std::string op; ///< "+", "min", "&&", ..., or the name of a function.
  bool isScan = false;
  clang::SourceLocation opLocation, targetLocation;
  std::string targetText;
  /// The lvalue, parsed in each scope of the nest in which it means something, since it may name the body's locals.
  /// Never empty. An update belongs to this entry if its target equals one of these (`Expr::Profile`).
  std::vector<const clang::Expr*> targets;
};

struct Slot {
  clang::SourceLocation location;
  std::vector<SlotEntry> entries; ///< None for concatenation.
};

/// `pointer[first:count]`, parsed in the scope of the directive.
struct Section {
  clang::SourceLocation location;
  const clang::Expr *pointer = nullptr, *first = nullptr, *count = nullptr;
};

struct Directive {
  clang::SourceLocation location;
  std::optional<std::vector<Slot>> slots; ///< Absent for a bare directive.
  std::string name;
  bool independent = false;
  std::vector<Section> bounds, privates;
};

} // namespace mdh::frontend

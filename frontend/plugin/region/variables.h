// Which of a function's variables a nest may reach by address. The others need no hooks.
#pragma once

#include "frontend/plugin/region/host_walk.h"

#include <set>

namespace mdh::frontend {

class SharedVariables {
public:
  SharedVariables(const clang::FunctionDecl& function, FactsByFunction& facts, const NestsByLoop& nests);

  bool has(const clang::VarDecl& variable) const;
  /// Whether a nest may write the lvalue, or have a copy of it that a write would outdate.
  bool mayReach(const clang::Expr& lvalue) const;

private:
  const FunctionFacts& facts_;
  std::set<const clang::VarDecl*> passedByAddress_;
};

/// The lvalue of which this one is a member, element or part. Null for a variable, and for what a pointer points at.
const clang::Expr* wholeOf(const clang::Expr& lvalue);

} // namespace mdh::frontend

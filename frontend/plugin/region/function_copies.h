// The functions that regions call, each with its hooks.
#pragma once

#include "frontend/plugin/region/copies.h"
#include "frontend/plugin/region/hooks.h"

namespace mdh::frontend {

class FunctionCopies {
public:
  explicit FunctionCopies(const RegionSources& sources) : sources_(sources) {}

  /// For a statement of this function.
  Hooked hook(const clang::Stmt& top, const clang::FunctionDecl& function);

  /// These need a function that some hooked code lists among its callees.
  const Hooked& hooksOf(const clang::FunctionDecl& function) const { return functions_.at(&function).hooked; }
  Code copyOf(const clang::FunctionDecl& function);

private:
  struct Function {
    Callee callee;
    Hooked hooked = {};
  };

  const SharedVariables& sharedIn(const clang::FunctionDecl& function);
  Callee calleeOf(const clang::FunctionDecl& function);
  std::string obstacleTo(const clang::FunctionDecl& function);
  std::string parameterGuardsOf(const clang::FunctionDecl& function);
  void renameInHead(const clang::FunctionDecl& function, Stretch head, Edits& edits) const;

  const RegionSources& sources_;
  std::map<const clang::FunctionDecl*, SharedVariables> shared_;
  std::map<const clang::FunctionDecl*, Function> functions_;
  std::size_t depth_ = 0;
};

/// A computed `goto`, or the address of a label: no guard's cleanup could follow such a jump. Null if there is none.
const clang::Stmt* findComputedJump(const clang::Stmt& top);

} // namespace mdh::frontend

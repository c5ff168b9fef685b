// Works out what would cure a refused nest. Nothing is guessed: each suggestion is a changed directive that has been
// translated and accepted.
#pragma once

#include "frontend/plugin/directive_edits.h"
#include "frontend/translate/function_facts.h"

namespace mdh::frontend {

struct RefusedNest {
  clang::ASTContext& context;
  FactsByFunction& facts;
  const clang::FunctionDecl& function;
  const clang::ForStmt& loop;
  const Directive& directive;
  DirectiveEditor editor;
};

/// Adds fix-its and notes to the nest's error, which is the first of `diagnostics`. As in Clang, a fix-it stands on the
/// error if it is what the user must have meant, and on a note if it gives up parallelism or asserts something.
void advise(const RefusedNest& nest, Diagnostics& diagnostics);

} // namespace mdh::frontend

// One hook in front of a host loop, for an access that walks along an array. The loop then stays fit for vectors, and
// a device copies the range in one piece.
#pragma once

#include "frontend/plugin/region/hook_text.h"
#include "frontend/plugin/region/tokens.h"
#include "frontend/plugin/region/variables.h"

#include <clang/AST/Expr.h>

namespace mdh::frontend {

class LoopHooks {
public:
  /// Needs a loop that starts no nest and finishes no region.
  LoopHooks(const clang::ForStmt& loop, const Tokens& tokens, const SharedVariables& shared);

  /// Returns false if the access needs a hook of its own.
  bool take(const clang::Expr& lvalue, hook::Use use);
  /// To stand before the loop. Empty if nothing was taken.
  std::string text() const;

private:
  enum class Motion : std::uint8_t { Still, Linear, Unknown };

  bool readHeader();
  bool readBody();
  Motion motionOfValue(const clang::Expr& value) const;
  Motion motionOfOperation(const clang::BinaryOperator& operation) const;
  Motion motionOfAddress(const clang::Expr& lvalue) const;

  const clang::ForStmt& loop_;
  const Tokens& tokens_;
  const SharedVariables& shared_;
  const clang::VarDecl* counter_ = nullptr; ///< Null unless the loop counts up by one, to a fixed bound.
  const clang::BinaryOperator* condition_ = nullptr;
  std::set<const clang::VarDecl*> changing_;
  std::set<const clang::Stmt*> unconditional_;
  std::string hooks_;
};

} // namespace mdh::frontend

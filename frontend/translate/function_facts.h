// What a function does with its variables, in and around a nest.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_set>

namespace clang {
class DeclRefExpr;
class ForStmt;
class FunctionDecl;
class Stmt;
class VarDecl;
} // namespace clang

namespace mdh::frontend {

class FunctionFacts {
public:
  explicit FunctionFacts(const clang::FunctionDecl& function);
  FunctionFacts(const FunctionFacts&) = delete;
  FunctionFacts& operator=(const FunctionFacts&) = delete;
  ~FunctionFacts();

  bool mayBePointedAt(const clang::VarDecl& variable) const;
  bool keepsFirstValue(const clang::VarDecl& variable) const;
  bool declares(const std::string& name) const { return names_.contains(name); }
  bool mayBeReadAfter(const clang::ForStmt& loop, const clang::VarDecl& variable);
  /// A read in the loop's body that may see the value which the variable had when the iteration began.
  const clang::DeclRefExpr* readOnEntry(const clang::ForStmt& loop, const clang::VarDecl& variable);

private:
  class Flow;

  void noteWithin(const clang::Stmt& top);
  void note(const clang::Stmt& stmt);
  Flow& flow();

  const clang::FunctionDecl& function_;
  std::unordered_set<const clang::VarDecl*> escaping_, assigned_;
  std::unordered_set<const clang::Stmt*> overwritten_; ///< The left sides of plain assignments.
  std::unordered_set<std::string> names_;
  std::unique_ptr<Flow> flow_;
};

/// All nests of a file share these, so that many nests in one function take linear time.
using FactsByFunction = std::map<const clang::FunctionDecl*, FunctionFacts>;

/// Works them out at the first call for a function.
inline FunctionFacts& factsAbout(const clang::FunctionDecl& function, FactsByFunction& known) {
  return known.try_emplace(&function, function).first->second;
}

} // namespace mdh::frontend

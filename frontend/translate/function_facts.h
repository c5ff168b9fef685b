// What a function does with its variables, in and around a nest.
#pragma once

#include <memory>
#include <string>
#include <unordered_set>

namespace clang {
class CFG;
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

private:
  void note(const clang::Stmt& stmt);

  const clang::FunctionDecl& function_;
  std::unordered_set<const clang::VarDecl*> escaping_, assigned_;
  std::unordered_set<const clang::Stmt*> overwritten_; ///< The left sides of plain assignments.
  std::unordered_set<std::string> names_;
  std::unique_ptr<clang::CFG> graph_;
};

} // namespace mdh::frontend

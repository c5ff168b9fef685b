// A function that a nest calls may use a static variable whose name a local hides at the directive. The call then
// reaches it through an `extern` declaration in a block of its own. Clang takes that for the static variable, but gcc
// refuses it. So a bundle gives such variables a second name, with external linkage, at the end of the source.
#pragma once

#include <map>
#include <string>

namespace clang {
class ASTContext;
} // namespace clang

namespace mdh::frontend {

class HiddenStatics {
public:
  HiddenStatics(clang::ASTContext& context, std::string prefix) : context_(context), prefix_(std::move(prefix)) {}

  /// The text of a call, with the second names in its `extern` declarations.
  std::string redirect(std::string call);
  /// C that defines the names which `redirect` has used; empty if there are none.
  std::string definitions() const;

private:
  clang::ASTContext& context_;
  std::string prefix_;
  std::map<std::string, std::string> definitions_; ///< By the variable's name.
};

} // namespace mdh::frontend

// Identifiers for one generated function. They are the user's names wherever all three languages allow that.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace mdh::codegen {

class Names {
public:
  /// A name that nothing visible has, until the current scope ends.
  std::string fresh(std::string_view wanted);
  /// Like `fresh`, for our own macros, which look like the macros that users' names must avoid.
  std::string freshMacro(std::string_view wanted);

  /// `entity` is the address of a variable, buffer or label.
  std::string declare(const void* entity, std::string_view wanted) { return bind(entity, fresh(wanted)); }
  std::string bind(const void* entity, std::string text);
  std::string use(const void* entity, std::string_view nameForErrors);
  bool wasUsed(const void* entity) const { return used_.contains(entity); }

  void enterScope() { scopes_.emplace_back(); }
  void leaveScope();

private:
  struct Name {
    std::string text, stem;
    int copiesBefore = 0;
  };
  struct Scope {
    std::vector<Name> names;
    std::vector<const void*> entities;
  };
  std::vector<Scope> scopes_{1};
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> copies_; ///< Of each stem; all lower numbers are taken.
  std::unordered_map<const void*, std::vector<std::string>> bindings_;
  std::unordered_set<const void*> used_;
};

} // namespace mdh::codegen

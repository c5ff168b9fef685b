// Expressions as text, and the names in them.
#pragma once

#include "ir/expr.h"

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace mdh::ir {

/// Spells variables, buffers and labels so that no two visible ones look alike: the second `i` is `i'2`.
class Names {
public:
  /// The first call for a node picks its spelling, which is taken until the scope is left.
  template <class Node> const std::string& of(const std::shared_ptr<const Node>& node) {
    return spell(node.get(), node->name);
  }

  std::size_t enterScope() const { return visible_.size(); }
  void leaveScope(std::size_t scope);

private:
  const std::string& spell(const void* node, const std::string& name);

  std::unordered_map<const void*, std::string> spellings_;
  std::unordered_set<std::string> taken_;
  std::vector<const void*> visible_;
};

std::string print(const Expr& expr, Names& names);
std::string print(const std::vector<Expr>& list, Names& names); ///< With commas between.

} // namespace mdh::ir

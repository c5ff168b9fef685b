#include "codegen/lower/variance.h"

#include "ir/support.h"

#include <algorithm>

namespace mdh::codegen {

using namespace ir;

Variance::Variance(const Block& block, VarSet variables, std::unordered_set<Buffer> arrays)
    : variables_(std::move(variables)), arrays_(std::move(arrays)) {
  // An assignment late in a loop can make an earlier use vary, so repeat until nothing is added.
  std::size_t known = 0;
  do {
    known = variables_.size();
    visit(block, false);
  } while (staysTogether_ && known != variables_.size());
  forEachNode(block, [&](const Expr& node) {
    if (const auto* element = node.as<Load>())
      checkSubscripts(element->buffer, node.operands());
  });
}

bool Variance::varies(const Expr& expr) const {
  return anyNode(expr, [&](const Expr& node) {
    return (node.as<Var>() && variables_.contains(*node.as<Var>())) ||
           (node.as<Load>() && arrays_.contains(node.as<Load>()->buffer));
  });
}

void Variance::checkSubscripts(const Buffer& buffer, const std::vector<Expr>& subscripts) {
  if (arrays_.contains(buffer) && std::ranges::any_of(subscripts, [&](const Expr& each) { return varies(each); }))
    staysTogether_ = false;
}

void Variance::visit(const Block& block, bool isMasked) {
  auto define = [&](const Var& variable, bool differs) {
    if (differs)
      variables_.insert(variable);
  };
  for (const Stmt& stmt : block)
    std::visit(Overloaded{
                   [&](const Let& let) { define(let.var, varies(let.value)); },
                   [&](const Declare& declare) { define(declare.var, varies(declare.value)); },
                   [&](const Assign& assign) { define(assign.var, isMasked || varies(assign.value)); },
                   [&](const Allocate& allocate) { arrays_.insert(allocate.buffer); },
                   [&](const Store& store) { checkSubscripts(store.buffer, store.subscripts); },
                   [&](const If& choice) {
                     visit(choice.then, isMasked || varies(choice.condition));
                     visit(choice.otherwise, isMasked || varies(choice.condition));
                   },
                   [&](const For& loop) {
                     staysTogether_ &= !varies(loop.begin) && !varies(loop.end) && !varies(loop.step);
                     visit(loop.body, isMasked);
                   },
                   [&](const Loop&) { staysTogether_ = false; },
                   [&](const Scope&) { staysTogether_ = false; },
                   [](const auto&) {},
               },
               stmt.kind);
}

} // namespace mdh::codegen

#include "codegen/lower/variance.h"

#include "ir/polynomial.h"
#include "ir/support.h"

#include <algorithm>
#include <span>

namespace mdh::codegen {

using namespace ir;

Variance::Variance(const Block& block, VarSet consecutive, std::unordered_set<Buffer> arrays)
    : consecutive_(std::move(consecutive)), variables_(consecutive_), arrays_(std::move(arrays)) {
  // An assignment or an exit late in a loop can make an earlier use vary, so repeat until nothing is added.
  std::size_t known = 0;
  do {
    known = variables_.size() + regions_.size();
    visit(Enclosing{&block});
  } while (known != variables_.size() + regions_.size());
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

std::optional<std::int64_t> Variance::stepOf(const Expr& index) const {
  const Polynomial polynomial(index);
  Polynomial step;
  for (const Var& variable : consecutive_) {
    const std::optional<Polynomial> coefficient = polynomial.coefficientOf(variable);
    if (!coefficient)
      return std::nullopt;
    step = step + *coefficient;
  }
  // Terms that cancel are still printed, and a vector has no scalar to print.
  const bool hasVectors = varies(rewrite(index, [&](const Expr& node) {
    return node.as<Var>() && consecutive_.contains(*node.as<Var>()) ? Expr(makeVar("first", node.type())) : Expr();
  }));
  return hasVectors ? std::nullopt : step.asConstant();
}

std::optional<std::int64_t> Variance::strideOf(const Expr& element) const {
  return stepOf(flatIndex(element.as<Load>()->buffer, element.operands()));
}

void Variance::checkSubscripts(const Buffer& buffer, const std::vector<Expr>& subscripts) {
  if (arrays_.contains(buffer) && std::ranges::any_of(subscripts, [&](const Expr& each) { return varies(each); }))
    indexesAlike_ = false;
}

int Variance::readsOf(const Var& variable, const Block* block) {
  const auto [counts, isNew] = reads_.try_emplace(block);
  if (isNew)
    forEachNode(*block, [&reads = counts->second](const Expr& node) {
      if (const Var* read = node.as<Var>())
        ++reads[*read];
    });
  return counts->second[variable];
}

/// A variable that only one region reads, and only in one run of that region, matters to no lane outside it.
void Variance::visit(const Assign& assign) {
  const auto declared = depthOfDeclaration_.find(assign.var);
  const bool isLocal = declared != depthOfDeclaration_.end();
  const auto path = std::span(path_).subspan(isLocal ? declared->second : 0);
  const auto region = std::ranges::find(path.rbegin(), path.rend(), true, &Enclosing::isRegion);
  if (region != path.rend() && (!isLocal || std::ranges::any_of(region + 1, path.rend(), &Enclosing::repeats) ||
                                readsOf(assign.var, region->block) != readsOf(assign.var, path_.front().block)))
    blended_.insert(&assign);
  if (mustKeepOldValue(assign) || varies(assign.value))
    variables_.insert(assign.var);
}

/// An exit from within a region makes a region of each scope that it leaves.
void Variance::visit(const Exit& exit) {
  const auto target = std::ranges::find(path_, exit.label, &Enclosing::label);
  if (std::ranges::any_of(target, path_.end(), &Enclosing::isRegion))
    for (const Enclosing& left : std::span(target, path_.end()))
      if (left.label)
        regions_.insert(left.label);
}

void Variance::visit(const Enclosing& entered) {
  const auto define = [&](const Var& variable, bool differs) {
    if (differs)
      variables_.insert(variable);
  };
  path_.push_back(entered);
  for (const Stmt& stmt : *entered.block)
    std::visit(Overloaded{
                   [&](const Let& let) { define(let.var, varies(let.value)); },
                   [&](const Declare& declare) {
                     depthOfDeclaration_[declare.var] = path_.size();
                     define(declare.var, varies(declare.value));
                   },
                   [&](const Assign& assign) { visit(assign); },
                   [&](const Allocate& allocate) { arrays_.insert(allocate.buffer); },
                   [&](const Store& store) { checkSubscripts(store.buffer, store.subscripts); },
                   [&](const If& choice) {
                     for (const Block* side : blocksOf(stmt))
                       visit({.block = side, .isRegion = varies(choice.condition)});
                   },
                   [&](const For& loop) {
                     loopsAlike_ &= !varies(loop);
                     define(loop.var, varies(loop.begin) || varies(loop.step));
                     visit({.block = &loop.body, .isRegion = varies(loop), .repeats = true});
                   },
                   [&](const Loop& loop) {
                     loopsAlike_ = false;
                     visit({.block = &loop.body, .repeats = true});
                   },
                   [&](const Scope& scope) {
                     loopsAlike_ = false;
                     visit({.block = &scope.body, .isRegion = isRegion(scope.label), .label = scope.label});
                   },
                   [&](const Exit& exit) { visit(exit); },
                   [](const auto&) {},
               },
               stmt.kind);
  path_.pop_back();
}

} // namespace mdh::codegen

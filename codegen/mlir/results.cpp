#include "codegen/mlir/results.h"

#include "codegen/mlir/stages.h"
#include "codegen/schedule/domain.h"
#include "codegen/schedule/reduction.h"
#include "ir/views.h"

#include <algorithm>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;

Block assignmentsFor(const Update& update, const Accumulator& result) {
  if (!result.user && result.followers.empty())
    return {Assign{result.var, combineAsWritten(result.op, result.var, update.term)}};
  const std::vector<Var> components = result.components();
  Block code, assignments;
  std::vector<Expr> values = termsOf(update);
  if (result.user)
    values = result.user->apply({components.begin(), components.end()}, values, code);
  for (std::size_t at = 0; at < components.size(); ++at) {
    values[at] = named(code, "new_" + components[at]->name, values[at]);
    assignments.emplace_back(Assign{components[at], values[at]});
  }
  if (result.user)
    return joined(code, assignments);
  const Expr isBetter = result.op == Combine::Min ? less(values[0], result.var) : less(result.var, values[0]);
  const Expr winsTie = both(equal(values[0], result.var), less(values[1], components[1]));
  return joined(code, branch(either(isBetter, winsTie), assignments));
}

bool mayLoad(const Block& block, const Buffer& buffer) {
  return anyNode(block, [&](const Expr& node) { return node.as<Load>() && mayAlias(node.as<Load>()->buffer, buffer); });
}

bool mayStore(const Block& block, const Buffer& buffer) {
  return anyStmt(block,
                 [&](const Stmt& stmt) { return stmt.as<Store>() && mayAlias(stmt.as<Store>()->buffer, buffer); });
}

class Planner {
public:
  explicit Planner(const Hom& hom) : hom_(hom), plain_{hom} { plain_.hom.results.clear(); }

  PlainHom run() {
    for (const Accumulator& result : hom_.results) {
      plain_.carried = joined(plain_.carried, result.components());
      Block start;
      if (!result.target || isSurelyAccessed(result))
        findHomes(result);
      else
        start = startLazily(result);
      plain_.hom.body = replaceStmts(plain_.hom.body, [&](const Stmt& stmt) -> std::optional<Block> {
        const auto* update = stmt.as<Update>();
        if (update == nullptr || update->result != result.var)
          return std::nullopt;
        return joined(start, assignmentsFor(*update, result));
      });
    }
    plain_.hom.finish = joined(beforeFinish_, plain_.hom.finish);
    return std::move(plain_);
  }

private:
  bool isSurelyAccessed(const Accumulator& result) const {
    if (!result.writesOnlyChanges)
      return isNumber(isFinished(hom_), 1);
    return hom_.constraints.empty() && std::ranges::any_of(hom_.body, [&](const Stmt& stmt) {
             return stmt.as<Update>() != nullptr && stmt.as<Update>()->result == result.var;
           });
  }

  void findHomes(const Accumulator& result) {
    const std::vector<Var> components = result.components();
    const std::vector<Element> targets = result.targets();
    for (std::size_t at = 0; at < components.size(); ++at)
      if (const Expr home =
              result.target ? load(targets[at].buffer, targets[at].subscripts) : outputFor(components[at]))
        settle(components[at], home);
  }

  /// An element that `finish` sets in any case, and that nothing reads meanwhile.
  Expr outputFor(const Var& variable) const {
    const VarSet varying = variablesOf(hom_);
    for (const Stmt& stmt : hom_.finish) {
      const auto* store = stmt.as<Store>();
      if (!isSharedStore(stmt) || store->value.type() != variable->type || !uses(store->value, variable) ||
          !isNumber(isFinished(hom_), 1))
        continue;
      const Buffer& buffer = store->buffer;
      const bool isTaken = std::ranges::any_of(
          plain_.homes, [&](const auto& entry) { return mayAlias(entry.second.template as<Load>()->buffer, buffer); });
      const bool isTarget = std::ranges::any_of(hom_.results, [&](const Accumulator& result) {
        return std::ranges::any_of(result.targets(), [&](const Element& one) { return mayAlias(one.buffer, buffer); });
      });
      if (!isTaken && !isTarget && !mayLoad(hom_.body, buffer) && !mayStore(hom_.body, buffer) &&
          !mayLoad(hom_.finish, buffer) && (hom_.init.size() == 1 || !mayLoad(hom_.init, buffer)) &&
          isAffine(flatIndex(buffer, store->subscripts), hom_.dimensions, varying))
        return load(buffer, store->subscripts);
    }
    return {};
  }

  void settle(const Var& variable, const Expr& home) {
    plain_.homes[variable] = home;
    Block& finish = plain_.hom.finish;
    if (const auto* store = finish.size() == 1 ? finish.front().as<Store>() : nullptr;
        store != nullptr && store->value == variable && load(store->buffer, store->subscripts) == home)
      finish.clear();
    if (!readIn(finish).contains(variable))
      return;
    const Var total = makeVar(variable->name, variable->type); // `finish` may overwrite the home.
    beforeFinish_.emplace_back(Let{total, variable});
    finish = substitute(finish, {{variable, total}});
  }

  /// The target need not exist unless an update runs. Returns the code that comes before each.
  Block startLazily(const Accumulator& result) {
    const Var hasStarted = makeVar(result.var->name + "_has_started", Scalar::Bool);
    plain_.carried.push_back(hasStarted);
    plain_.hom.init.emplace_back(Assign{hasStarted, boolConstant(false)});
    const std::vector<Var> components = result.components();
    const std::vector<Element> targets = result.targets();
    Block loads, stores;
    bool isNeeded = false;
    for (std::size_t at = 0; at < components.size(); ++at) {
      loads.emplace_back(Assign{components[at], load(targets[at].buffer, targets[at].subscripts)});
      stores.emplace_back(Store{targets[at].buffer, targets[at].subscripts, components[at]});
      isNeeded = isNeeded || readIn(hom_.finish).contains(components[at]);
    }
    beforeFinish_.emplace_back(If{hasStarted, stores, isNeeded ? loads : Block()});
    loads.emplace_back(Assign{hasStarted, boolConstant(true)});
    return {If{negation(hasStarted), loads}};
  }

  const Hom& hom_;
  PlainHom plain_;
  Block beforeFinish_;
};

} // namespace

PlainHom withPlainResults(const Hom& hom) { return Planner(hom).run(); }

} // namespace mdh::codegen::mlir

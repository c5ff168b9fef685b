#include "ir/walk.h"

#include "ir/support.h"

#include <algorithm>

namespace mdh::ir {
namespace {

/// Calls `visit` on each expression that a statement holds itself. `Statement` may be const.
template <class Statement, class Visit> void visitExpressions(Statement& statement, const Visit& visit) {
  const auto visitAll = [&](auto& expressions) { std::ranges::for_each(expressions, visit); };
  if constexpr (requires { statement.subscripts; })
    visitAll(statement.subscripts);
  if constexpr (requires { statement.value; })
    visit(statement.value);
  if constexpr (requires { statement.condition; })
    visit(statement.condition);
  if constexpr (requires { statement.step; }) {
    visit(statement.begin);
    visit(statement.end);
    visit(statement.step);
  }
  if constexpr (requires { statement.term; }) {
    visit(statement.term);
    visitAll(statement.followers);
    if (statement.bin)
      visit(statement.bin);
  }
  if constexpr (requires { statement.operands; })
    visitAll(statement.operands);
}

bool search(const Expr& expr, const std::function<bool(const Expr&)>& test, std::unordered_set<const void*>& seen) {
  if (!expr || (!expr.operands().empty() && !seen.insert(expr.identity()).second))
    return false;
  if (test(expr))
    return true;
  return std::ranges::any_of(expr.operands(), [&](const Expr& operand) { return search(operand, test, seen); });
}

Expr rewriteShared(const Expr& expr, const Replacement& replace, std::unordered_map<const void*, Expr>& done) {
  if (!expr)
    return expr;
  if (const auto known = done.find(expr.identity()); known != done.end())
    return known->second;
  Expr result = replace(expr);
  if (!result) {
    std::vector<Expr> operands;
    bool changed = false;
    for (const Expr& operand : expr.operands()) {
      operands.push_back(rewriteShared(operand, replace, done));
      changed = changed || operands.back().identity() != operand.identity();
    }
    result = changed ? withOperands(expr, std::move(operands)) : expr;
  }
  done.emplace(expr.identity(), result);
  return result;
}

/// The variable that a statement changes, once `values` are substituted.
Var destinationOf(const Var& variable, const Substitution& values) {
  const auto found = values.find(variable);
  if (found == values.end())
    return variable;
  const Var* other = found->second.as<Var>();
  MDH_CHECK(other, "'", variable->name, "' is changed, so ", found->second, " cannot replace it");
  return *other;
}

void redirect(Stmt& stmt, const Substitution& values) {
  if (auto* assign = std::get_if<Assign>(&stmt.kind))
    assign->var = destinationOf(assign->var, values);
  else if (auto* update = std::get_if<Update>(&stmt.kind))
    update->result = destinationOf(update->result, values);
}

class Instantiation {
public:
  explicit Instantiation(Substitution& values) : values_(values) {}

  Block copy(const Block& block) {
    Block result;
    for (const Stmt& stmt : block)
      result.push_back(copy(stmt));
    return result;
  }

private:
  template <class Key> static Key lookUp(const std::unordered_map<Key, Key>& renamed, const Key& key) {
    const auto found = renamed.find(key);
    return found == renamed.end() ? key : found->second;
  }

  Expr copy(const Expr& expr) {
    return rewrite(expr, [&](const Expr& node) -> Expr {
      if (const Var* variable = node.as<Var>(); variable != nullptr && values_.contains(*variable))
        return values_.at(*variable);
      if (const auto* access = node.as<Load>(); access != nullptr && buffers_.contains(access->buffer))
        return load(buffers_.at(access->buffer), copy(node.operands()));
      return {};
    });
  }

  std::vector<Expr> copy(std::vector<Expr> expressions) {
    for (Expr& expr : expressions)
      expr = copy(expr);
    return expressions;
  }

  Var renew(const Var& variable) {
    Var fresh = makeVar(variable->name, variable->type);
    values_[variable] = fresh;
    return fresh;
  }

  Stmt copy(const Stmt& stmt) {
    // These two declare something that the block inside them uses.
    if (const auto* loop = stmt.as<For>()) {
      For result{nullptr, copy(loop->begin), copy(loop->end), copy(loop->step), {}, loop->unrolled};
      result.var = renew(loop->var);
      result.body = copy(loop->body);
      return result;
    }
    if (const auto* scope = stmt.as<Scope>()) {
      Label label = labels_[scope->label] = makeLabel(scope->label->name);
      return Scope{std::move(label), copy(scope->body)};
    }
    Stmt result =
        mapParts(stmt, [&](const Expr& expr) { return copy(expr); }, [&](const Block& block) { return copy(block); });
    std::visit(Overloaded{
                   [&](Let& let) { let.var = renew(let.var); },
                   [&](Declare& declare) { declare.var = renew(declare.var); },
                   [&](Allocate& allocate) {
                     BufferNode description = *allocate.buffer;
                     description.shape = copy(description.shape);
                     allocate.buffer = buffers_[allocate.buffer] = makeBuffer(std::move(description));
                   },
                   [&](Store& store) { store.buffer = lookUp(buffers_, store.buffer); },
                   [&](Exit& exit) { exit.label = lookUp(labels_, exit.label); },
                   [](auto&) {},
               },
               result.kind);
    redirect(result, values_);
    return result;
  }

  Substitution& values_;
  std::unordered_map<Buffer, Buffer> buffers_;
  std::unordered_map<Label, Label> labels_;
};

bool exitsPast(const Stmt& stmt, std::vector<Label>& inside) {
  if (const auto* exit = stmt.as<Exit>())
    return std::ranges::count(inside, exit->label) == 0;
  if (const auto* scope = stmt.as<Scope>())
    inside.push_back(scope->label);
  for (const Block* block : blocksOf(stmt))
    if (std::ranges::any_of(*block, [&](const Stmt& inner) { return exitsPast(inner, inside); }))
      return true;
  return false;
}

bool mayTrap(const Expr& node) {
  if ((!node.is(Op::Div) && !node.is(Op::Rem)) || isFloat(node.type().scalar))
    return false;
  const Expr& divisor = node.operand(1);
  const auto* primitive = divisor.as<Primitive>();
  const std::optional<std::int64_t> value =
      asInteger(primitive != nullptr && *primitive == Primitive::Splat ? divisor.operand(0) : divisor);
  return !value || *value == 0 || (*value == -1 && isSigned(node.type().scalar));
}

} // namespace

void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  anyNode(expr, [&](const Expr& node) {
    visit(node);
    return false;
  });
}

bool anyNode(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  std::unordered_set<const void*> seen;
  return search(expr, test, seen);
}

void forEachStmt(const Block& block, const std::function<void(const Stmt&)>& visit) {
  anyStmt(block, [&](const Stmt& stmt) {
    visit(stmt);
    return false;
  });
}

bool anyStmt(const Block& block, const std::function<bool(const Stmt&)>& test) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    return test(stmt) || std::ranges::any_of(blocksOf(stmt), [&](const Block* inner) { return anyStmt(*inner, test); });
  });
}

std::vector<Expr> expressionsOf(const Stmt& stmt) {
  std::vector<Expr> expressions;
  const auto collect = [&](const Expr& expr) { expressions.push_back(expr); };
  std::visit([&](const auto& statement) { visitExpressions(statement, collect); }, stmt.kind);
  return expressions;
}

std::vector<const Block*> blocksOf(const Stmt& stmt) {
  if (const auto* branch = stmt.as<If>())
    return {&branch->then, &branch->otherwise};
  if (const auto* loop = stmt.as<For>())
    return {&loop->body};
  if (const auto* loop = stmt.as<Loop>())
    return {&loop->body};
  if (const auto* scope = stmt.as<Scope>())
    return {&scope->body};
  return {};
}

void forEachNode(const Block& block, const std::function<void(const Expr&)>& visit) {
  forEachStmt(block, [&](const Stmt& stmt) {
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, visit);
  });
}

bool anyNode(const Block& block, const std::function<bool(const Expr&)>& test) {
  return anyStmt(block, [&](const Stmt& stmt) {
    return std::ranges::any_of(expressionsOf(stmt), [&](const Expr& expr) { return anyNode(expr, test); });
  });
}

Expr rewrite(const Expr& expr, const Replacement& replace) {
  std::unordered_map<const void*, Expr> done;
  return rewriteShared(expr, replace, done);
}

Block rewrite(const Block& block, const Replacement& replace) {
  Block result;
  for (const Stmt& stmt : block)
    result.push_back(mapParts(
        stmt, [&](const Expr& expr) { return rewrite(expr, replace); },
        [&](const Block& inner) { return rewrite(inner, replace); }));
  return result;
}

Stmt mapParts(const Stmt& stmt, const std::function<Expr(const Expr&)>& onExpr,
              const std::function<Block(const Block&)>& onBlock) {
  // Braces evaluate their elements from left to right.
  return std::visit(Overloaded{
                        [&](const If& branch) -> Stmt {
                          return If{onExpr(branch.condition), onBlock(branch.then), onBlock(branch.otherwise)};
                        },
                        [&](const For& loop) -> Stmt {
                          return For{loop.var,          onExpr(loop.begin), onExpr(loop.end),
                                     onExpr(loop.step), onBlock(loop.body), loop.unrolled};
                        },
                        [&](const Loop& loop) -> Stmt { return Loop{onBlock(loop.body)}; },
                        [&](const Scope& scope) -> Stmt { return Scope{scope.label, onBlock(scope.body)}; },
                        [&](auto simple) -> Stmt {
                          visitExpressions(simple, [&](Expr& expr) { expr = onExpr(expr); });
                          return simple;
                        },
                    },
                    stmt.kind);
}

Expr substitute(const Expr& expr, const Substitution& values) {
  return rewrite(expr, [&](const Expr& node) {
    const Var* variable = node.as<Var>();
    const auto found = variable != nullptr ? values.find(*variable) : values.end();
    return found == values.end() ? Expr() : found->second;
  });
}

Block substitute(const Block& block, const Substitution& values) {
  Block result;
  for (const Stmt& stmt : block) {
    result.push_back(mapParts(
        stmt, [&](const Expr& expr) { return substitute(expr, values); },
        [&](const Block& inner) { return substitute(inner, values); }));
    redirect(result.back(), values);
  }
  return result;
}

Block instantiate(const Block& block, Substitution& values) { return Instantiation(values).copy(block); }

bool uses(const Expr& expr, const Var& variable) {
  return anyNode(expr, [&](const Expr& node) { return node.as<Var>() != nullptr && *node.as<Var>() == variable; });
}

bool usesAny(const Expr& expr, const VarSet& variables) {
  return anyNode(expr,
                 [&](const Expr& node) { return node.as<Var>() != nullptr && variables.contains(*node.as<Var>()); });
}

VarSet declaredIn(const Block& block) {
  VarSet variables;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* let = stmt.as<Let>())
      variables.insert(let->var);
    else if (const auto* declare = stmt.as<Declare>())
      variables.insert(declare->var);
    else if (const auto* loop = stmt.as<For>())
      variables.insert(loop->var);
  });
  return variables;
}

VarSet assignedIn(const Block& block) {
  VarSet variables;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>())
      variables.insert(assign->var);
  });
  return variables;
}

VarSet variablesIn(const Expr& expr) {
  VarSet variables;
  forEachNode(expr, [&](const Expr& node) {
    if (const Var* variable = node.as<Var>())
      variables.insert(*variable);
  });
  return variables;
}

VarSet readIn(const Block& block) {
  VarSet variables;
  forEachNode(block, [&](const Expr& node) {
    if (const Var* variable = node.as<Var>())
      variables.insert(*variable);
  });
  return variables;
}

bool isSharedStore(const Stmt& stmt) {
  return stmt.as<Store>() != nullptr && stmt.as<Store>()->buffer->memory != Memory::Private;
}

bool isLoop(const Stmt& stmt) { return stmt.as<For>() != nullptr || stmt.as<Loop>() != nullptr; }

bool mayExit(const Stmt& stmt) {
  std::vector<Label> inside;
  return exitsPast(stmt, inside);
}

bool mayExit(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) { return mayExit(stmt); });
}

Block replaceStmts(const Block& block, const std::function<std::optional<Block>(const Stmt&)>& replace) {
  Block result;
  for (const Stmt& stmt : block) {
    if (std::optional<Block> replacement = replace(stmt))
      append(result, std::move(*replacement));
    else
      result.push_back(
          mapParts(stmt, std::identity(), [&](const Block& inner) { return replaceStmts(inner, replace); }));
  }
  return result;
}

bool readsMemory(const Expr& expr) {
  return anyNode(expr, [](const Expr& node) { return node.as<Load>() != nullptr; });
}

bool isSpeculatable(const Expr& expr) {
  return !anyNode(expr, [](const Expr& node) { return node.as<Load>() != nullptr || mayTrap(node); });
}

} // namespace mdh::ir

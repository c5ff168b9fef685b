// Visiting and rewriting expressions and statements.
#pragma once

#include "ir/stmt.h"

#include <functional>
#include <unordered_map>
#include <unordered_set>

namespace mdh::ir {

/// Calls `visit` on each node, parents first. A node that several parents share may be visited only once.
void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit);
bool anyNode(const Expr& expr, const std::function<bool(const Expr&)>& test);

/// Calls `visit` on each statement at any depth, parents first.
void forEachStmt(const Block& block, const std::function<void(const Stmt&)>& visit);
bool anyStmt(const Block& block, const std::function<bool(const Stmt&)>& test);

std::vector<Expr> expressionsOf(const Stmt& stmt);    ///< Its own, without those of nested statements.
std::vector<const Block*> blocksOf(const Stmt& stmt); ///< The blocks directly inside it.
/// Calls `visit` on each node of each expression at any depth of the block.
void forEachNode(const Block& block, const std::function<void(const Expr&)>& visit);
bool anyNode(const Block& block, const std::function<bool(const Expr&)>& test);

/// Returns a node's replacement, or no expression to keep the node and look at its operands.
using Replacement = std::function<Expr(const Expr&)>;
Expr rewrite(const Expr& expr, const Replacement& replace); ///< Parents first; a replacement is not entered.
Block rewrite(const Block& block, const Replacement& replace);
/// A copy of one statement with `onExpr` applied to its own expressions, then `onBlock` to its blocks.
Stmt mapParts(const Stmt& stmt, const std::function<Expr(const Expr&)>& onExpr,
              const std::function<Block(const Block&)>& onBlock);

/// Rebuilds a block; where `replace` gives statements, they stand in for the original and are not entered.
Block replaceStmts(const Block& block, const std::function<std::optional<Block>(const Stmt&)>& replace);

using Substitution = std::unordered_map<Var, Expr>;
Expr substitute(const Expr& expr, const Substitution& values);
Block substitute(const Block& block, const Substitution& values);
/// Like `substitute`, and every variable, private buffer and label that the block declares is replaced by a new one of
/// the same name, so that the copy can stand beside the original. `values` gains the new variables.
Block instantiate(const Block& block, Substitution& values);

using VarSet = std::unordered_set<Var>;
bool uses(const Expr& expr, const Var& variable);
bool usesAny(const Expr& expr, const VarSet& variables);
VarSet variablesIn(const Expr& expr);
VarSet declaredIn(const Block& block);
VarSet assignedIn(const Block& block);
VarSet readIn(const Block& block);
bool isSharedStore(const Stmt& stmt); ///< A `Store` to anything but a `Private` buffer.
bool isLoop(const Stmt& stmt);        ///< A `For` or a `Loop`.
/// Whether the statement holds an `Exit` to a scope around it.
bool mayExit(const Stmt& stmt);
bool mayExit(const Block& block);
bool readsMemory(const Expr& expr);
/// Whether evaluating it where the program would not is harmless: no load, and no integer division that may trap.
bool isSpeculatable(const Expr& expr);

} // namespace mdh::ir

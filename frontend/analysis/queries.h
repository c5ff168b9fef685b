// Small questions about expressions and blocks that several passes ask.
#pragma once

#include "frontend/analysis/program.h"

#include <algorithm>
#include <functional>
#include <unordered_set>

namespace mdh::analysis {

using BufferSet = std::unordered_set<Buffer>;

template <class Range, class Value> bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <class Value> void addOnce(std::vector<Value>& list, const Value& value) {
  if (!contains(list, value))
    list.push_back(value);
}

/// A stable sort of a short list. libstdc++ 12's own makes Clang warn about deprecated code.
template <class Value, class Key> void sortBy(std::vector<Value>& list, const Key& key) {
  for (auto next = list.begin(); next != list.end(); ++next)
    std::rotate(std::ranges::upper_bound(list.begin(), next, key(*next), {}, key), next, next + 1);
}

inline bool isTrue(const Expr& condition) { return asInteger(condition) == 1; }
inline bool isFalse(const Expr& condition) { return asInteger(condition) == 0; }

/// Whether the expression has at most `nodes` nodes when it is written out, shared parts repeated.
bool fitsIn(const Expr& expr, int nodes);
bool anyVariable(const Expr& expr, const std::function<bool(const Var&)>& test);
bool anyLoad(const Expr& expr, const std::function<bool(const Buffer&)>& test);

BufferSet storedIn(const Block& block);
BufferSet loadedIn(const Block& block);
BufferSet accessedIn(const Block& block); ///< Loaded or stored.
BufferSet allocatedIn(const Block& block);
bool hasStores(const Block& block); ///< Other than to private arrays.
bool mayAliasAny(const Program& program, const Buffer& site, const BufferSet& others);
VarSet outerVariablesOf(const Program& program);
bool mentions(const Block& block, const Var& variable); ///< Reads or assigns it.
/// Whether the block may read the value that the variable has on entry.
bool readsOnEntry(const Block& block, const Var& variable);

/// `lhs && rhs` and `lhs || rhs`: the right side is evaluated early only if that is harmless.
Expr logicalAnd(const Expr& lhs, const Expr& rhs);
Expr logicalOr(const Expr& lhs, const Expr& rhs);
/// The two sides of an `&&` (for `Op::And`) or an `||`, in either form that the functions above give.
std::optional<std::pair<Expr, Expr>> logicalOperands(const Expr& expr, Op op);
/// Conditions that all hold exactly if this one does, in the order of their evaluation.
std::vector<Expr> conjunctsOf(const Expr& condition);

inline Expr normalForm(const Expr& index) { return Polynomial(index).toExpr(); }
inline Expr expressionOf(const Polynomial::Term& term) { return Polynomial(std::vector{term}).toExpr(); }
/// Divides an `Index` by a positive number, and rounds down.
Expr floorOfQuotient(const Expr& dividend, std::int64_t divisor);

bool preservesValues(Scalar from, Scalar to);
Expr withoutWidening(Expr expr);     ///< Strips the conversions that keep each value.
Expr withoutLoads(const Expr& expr); ///< A new variable stands for each.
/// A load from the root, made harmless where that is a null pointer.
Expr zeroIfNull(const Root& root, const Expr& element);

std::string identifierFrom(const std::string& text); ///< "a->rows" gives "a_rows".

} // namespace mdh::analysis

// Structured statements: the language of scalar functions, of a nest's host parts, and of lowered kernels.
// A variable, private buffer or label is declared once, and is visible to the end of its block.
#pragma once

#include "ir/expr.h"

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace mdh::ir {

struct Stmt;
using Block = std::vector<Stmt>;

struct LabelNode {
  std::string name;
};
using Label = std::shared_ptr<const LabelNode>;
Label makeLabel(std::string name);

struct Let { ///< A variable that is never assigned again.
  Var var;
  Expr value;
};
struct Declare { ///< A variable that `Assign` may change.
  Var var;
  Expr value;
};
struct Assign {
  Var var;
  Expr value;
};
struct Allocate { ///< A `Private` buffer with undefined contents.
  Buffer buffer;
};
struct Store {
  Buffer buffer;
  std::vector<Expr> subscripts;
  Expr value;
};
/// A template only so that Clang leaves the default alone until `Stmt` is complete.
template <class Branch> struct BasicIf {
  Expr condition;
  Branch then;
  Branch otherwise = {};
};
using If = BasicIf<Block>;
/// `for (var = begin; var < end; var += step)` in `Index`. `step` is positive, and the body changes none of the four.
struct For {
  Var var;
  Expr begin, end, step;
  Block body;
  bool unrolled = false; ///< Only in lowered kernels, where the trips are known when the kernel is compiled.
};
struct Loop { ///< Repeats until an `Exit` leaves it.
  Block body;
};
struct Scope { ///< With `Exit` it expresses `break`, `continue`, `switch` and an inlined `return`.
  Label label;
  Block body;
};
struct Exit { ///< Continues after the enclosing `Scope` with this label.
  Label label;
};
/// Combines `term` into a result of the enclosing hom. One value follows for each of the result's followers.
struct Update {
  Var result;
  Expr term;
  std::vector<Expr> followers = {};
  Expr bin = {}; ///< For a result with bins: which one, as an `Index` below their extent.
};
/// A guard; only in `Nest::setup` and `Nest::survey`. Where it fails the original loop runs, and the trace shows
/// `reason`.
struct Require {
  Expr condition;
  std::string reason;
};

/// But for `Touch`, only lowering creates these, and the verifier refuses them in a nest.
struct Effect {
  enum class Kind : std::uint8_t {
    Barrier,     ///< ([true]): among the items of a group, for local memory [and global memory].
    SetLane,     ///< (vector variable, lane, value)
    VectorStore, ///< (first element as a `Load`, vector, [count or mask])
    StreamStore, ///< (first element as a `Load`, vector, truth value): if that holds, it may bypass the caches.
    StreamFence, ///< Orders such stores before all later ones.
    CopyRun,     ///< (destination as a `Load`, source as a `Load`, elements): one aligned wide access.
    Prefetch,    ///< (element as a `Load`): the address may lie outside the buffer.
    Atomic,      ///< (element as a `Load`, term, `Combine` as an index): an update of a 32-bit integer.
    Touch,       ///< (first element as a `Load`, elements, `Footprint::Use`): only in `Nest::survey`.
    /// (local destination as a `Load`, source as a `Load`, bytes, truth value): unless that holds, it reads nothing and
    /// writes zeros. The bytes arrive with the `AwaitCopies` that covers their batch.
    CopyAsync,
    CommitCopies, ///< Ends a batch of this item's copies.
    AwaitCopies,  ///< (batches that may stay under way)
    LoadMatrices, ///< (first of four registers, this item's row in local memory, whether to transpose)
    /// (four sums, first register of the left and of the right fragment, the two `codegen::MatrixType`s as indices)
    MultiplyMatrices,
  };
  Kind kind;
  std::vector<Expr> operands = {};
};
struct Comment {
  std::string text;
};

struct Stmt {
  using Kind =
      std::variant<Let, Declare, Assign, Allocate, Store, If, For, Loop, Scope, Exit, Update, Require, Effect, Comment>;
  Kind kind;

  template <class T>
    requires(!std::is_same_v<std::remove_cvref_t<T>, Stmt> && std::is_constructible_v<Kind, T>)
  Stmt(T statement) : kind(std::move(statement)) {}
  Stmt(const Stmt& other);
  Stmt(Stmt&& other) noexcept;
  Stmt& operator=(const Stmt& other);
  Stmt& operator=(Stmt&& other) noexcept;
  ~Stmt();

  template <class T> const T* as() const { return std::get_if<T>(&kind); }
};

void append(Block& block, Block more);

} // namespace mdh::ir

// The memory accesses of a sequential program, each with the loops and conditions around it.
#pragma once

#include "frontend/analysis/queries.h"
#include "frontend/analysis/updates.h"

#include <deque>

namespace mdh::analysis {

/// One level of control around a statement. A null frame is the top of the program.
struct Frame {
  enum class Kind : std::uint8_t {
    Counted,   ///< `begin <= var < end`.
    Condition, ///< `condition` holds.
    Repeated,  ///< In a `Loop`.
    Skippable, ///< An `Exit` may have skipped it.
  };
  Kind kind = Kind::Condition;
  const Frame* parent = nullptr;
  Var var = {};
  Expr begin = {}, end = {}, condition = {};
  const Frame* opposite = nullptr; ///< The other branch.
};

std::vector<const Frame*> pathTo(const Frame* frame); ///< Outermost first.
bool isInLoop(const Frame* frame, const Var& loop);

/// A place where an expression is evaluated.
struct Point {
  const Frame* frame = nullptr;
  const Stmt* stmt = nullptr;
  const Frame* frameOfStmt = nullptr; ///< The frames below it come from `Select`s.
};

struct Access {
  Point point;
  Buffer buffer;
  Polynomial element;
  bool reads = false, writes = false;
  const UpdateForm* update = nullptr;
  std::size_t hash = 0;               ///< Equal for equal elements.
  const UpdateForm* leader = nullptr; ///< The `min` or `max` that it follows.
  const Frame* assumed = nullptr;     ///< If present, the element is taken to exist throughout this frame.
};

struct Definition {
  Expr value;
  const Frame* frame = nullptr;
};

class Accesses {
public:
  /// Each statement in `updates` counts as one access to its target, beside the loads of its term.
  Accesses(const Program& program, const Updates& updates);
  Accesses(const Accesses&) = delete;
  Accesses& operator=(const Accesses&) = delete;
  ~Accesses() = default;

  std::vector<Access> all; ///< In program order.
  std::vector<Point> guards;
  std::unordered_map<Var, Definition> lets;
  std::unordered_map<Buffer, const Frame*> allocations;

  bool isWritten(const Buffer& site) const; ///< Whether the program stores to something that may alias it.
  /// The outermost frame around the access in which the program is sure to touch the same element.
  const Frame* surestFrameOf(const Access& access) const;

private:
  const Frame* add(Frame frame) { return &frames_.emplace_back(std::move(frame)); }
  std::pair<const Frame*, const Frame*> branch(const Frame* parent, const Expr& condition);
  void collect(const Block& block, const Frame* frame);
  void collect(const Stmt& stmt, const Frame* frame);
  void collect(const Expr& expr, Point point);
  void collect(const UpdateForm& update, Point point);
  void collectFollowers(const UpdateForm& update, const Stmt& stmt, const Frame* frame);
  bool readsMemoryIn(const Frame& frame) const;
  const Frame* grafted(const Frame* frame, const Frame* root, const Frame* onto);
  void record(Access access);

  const Program& program_;
  const Updates& updates_;
  BufferSet stored_;
  VarSet mutable_;
  std::deque<Frame> frames_;
};

} // namespace mdh::analysis

// The values that an index takes at a point of the program, as uniform expressions.
//
// The loops and conditions around the point fall into groups that share no variable. A group that is one plain loop
// gives a step in closed form. A triangle, a band or a clamp has its extremes at a few corners. Any other group (a
// gather, a remainder) gets an *inspector*: host code in `setup` that finds its lowest and highest value, from both
// ends inwards where it can. So the extremes are really reached, and a footprint never holds memory beyond what the
// program touches.
#pragma once

#include "frontend/analysis/accesses.h"
#include "frontend/analysis/index_forms.h"
#include "frontend/analysis/subscripts.h"

#include <span>

namespace mdh::analysis {

struct Extent {
  Expr when; ///< Whether the point is reached at all.
  Expr first;
  std::vector<Footprint::Step> steps = {};
  bool isDense = true; ///< Each value that the steps describe is taken.

  Expr lowest() const;
  Expr highest() const;
};

class Extents {
public:
  /// No dependence is carried by the outermost `parallelLoops` loops.
  Extents(const Program& program, const Accesses& accesses, Setup& setup, IndexForms& forms, std::size_t parallelLoops);

  /// The extent throughout `frame`, which is the point's or one around it. None if finding it would need values that
  /// the nest itself computes.
  std::optional<Extent> exact(const Frame* frame, const Point& point, const Polynomial& index);
  /// Like `exact`, but ignores conditions on data where that saves reading it.
  std::optional<Extent> hull(const Point& point, const Polynomial& index);
  /// Host code that runs `report` for each value of `row`, with the extent of `column` in that row. A row may be
  /// reported several times. None where `exact` gives none.
  using RowReport = std::function<Block(const Expr& row, const Extent& columns)>;
  std::optional<Block> byRows(const Frame* frame, const Point& point, const Expr& row, const Expr& column,
                              const RowReport& report);
  Expr mayReach(const Frame* frame);
  bool hasPlainLoops(const Frame* innermost) const; ///< Whether no loop's bounds depend on data.

  struct Use {
    Point point;
    const Subscripts* subscripts = nullptr;
    std::int64_t width = 1;
  };
  /// A uniform condition under which different subscripts of these uses mean different addresses.
  Expr distinctness(const Root& root, const std::vector<Term>& strides, const std::vector<Use>& uses);

  /// From now on the caller needs no extent where this uniform condition is false, so inspectors may report none.
  void inspectOnlyIf(const Expr& condition) { isWanted_ = condition; }
  /// The sites that inspectors read before the nest runs.
  const BufferSet& inspected() const { return inspected_; }

private:
  struct Item;

  Extents(const Extents& outer, Setup& setup)
      : program_(outer.program_), accesses_(outer.accesses_), setup_(setup), forms_(outer.forms_) {}

  Expr expand(const Expr& expr, int depth = 0) const;
  std::optional<std::vector<Item>> itemsOf(const Frame* innermost, bool ignoresData) const;
  void addCondition(const Expr& condition, std::vector<Item>& items) const;
  bool tighten(const Polynomial& constraint, std::vector<Item>& items) const;
  Extent fromItems(const std::vector<Item>& items, const Polynomial& index);
  void addGroup(const std::vector<Item>& items, const Polynomial& index, bool isPure, Extent& extent);
  bool addCorners(const std::vector<Item>& items, const Polynomial& index, Extent& extent);
  void inspect(std::vector<Item> items, const Polynomial& index, Extent& extent);
  std::optional<Block> sliceFor(const Point& point, Block probe, const VarSet& results);
  std::optional<Extent> bySlicing(const Point& point, const Polynomial& index);
  Expr spanOf(const std::vector<Use>& uses, std::size_t axis, const std::string& name);
  static Block search(std::span<const Item> items, const Polynomial& index, const Block& record);
  static Block nest(std::span<const Item> items, Block body);

  const Program& program_;
  const Accesses& accesses_;
  Setup& setup_;
  IndexForms& forms_;
  BufferSet unstable_; ///< Sites that may be read after the nest has written them.
  BufferSet inspected_;
  Expr isWanted_ = boolConstant(true);
  struct Inspection {
    std::vector<Expr> key;
    Var lowest, highest;
  };
  std::vector<Inspection> inspections_;
};

/// Moves each `Require` of the program's body to `setup`, for all iterations at once.
void hoistGuards(Program& program, Setup& setup, IndexForms& forms, BufferSet& inspected);

} // namespace mdh::analysis

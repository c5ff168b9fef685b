// Where in the iteration space a piece of a kernel stands, and the loops over one register tile.
#pragma once

#include "codegen/lower/kernel.h"
#include "codegen/lower/vectorize.h"

#include <functional>
#include <map>

namespace mdh::codegen {

/// What happens to a position beyond the end of its range.
enum class Edge : std::uint8_t {
  None,  ///< There is none.
  Clamp, ///< It repeats the last real one. Never zeros: the scalar function may divide by what it loads.
  Skip,
  Last, ///< Only the last register has such positions, in its lanes. They repeat the last real one.
};

/// The part of an axis that the enclosing loops have narrowed to. Inside `Steps`, `begin` is the step's first position.
struct Range {
  Expr begin, end;
  Edge edge = Edge::None;
  bool isStep = false;
  bool oneRegister = false;                      ///< The step is a short one, of the first register only.
  bool isFitted = false;                         ///< The step has only the registers that it needs, so `edge` is final.
  bool isWholeTile = false, isShortTile = false; ///< Where it is known whether the range fills its tile.
  Expr stream = {};         ///< In a step, if given: from the position of one register to that of the next.
  Buffer distances = {};    ///< In a step, if given: from its first position to that of each register.
  Expr spacing = number(1); ///< In a step: from the position of one item or lane to that of the next.
};
using Ranges = std::vector<Range>; ///< One for each axis.

/// One register of one item: for each axis, which register, and how far its position lies from the step's first.
struct Point {
  std::vector<Expr> registers, offsets;
};

using Axes = std::vector<std::size_t>;

/// The state that all parts of one lowering share.
struct Tiling {
  const Form& form;
  const Schedule& schedule;
  const Machine& machine;
  Kernel kernel = {};
  std::vector<Expr> warps = {}, items = {}; ///< For each axis: this item's warp, and its place in it.
  Ranges share = {};                        ///< The group's.
  WideBuffers wide = {};
  std::map<std::size_t, Expr> shrunk = {};      ///< In a tile at an edge: the registers that some axes are left with.
  std::unordered_set<Buffer> accumulating = {}; ///< Arrays that a repeated lane of a reduced axis must not update.
  std::unordered_set<Buffer> following = {};    ///< Those among them that follow the winner of a `Min` or `Max`.

  /// How far apart the numbers of two items are that are neighbours in this loop.
  Expr itemStrideOf(const ScheduledLoop& loop) const;
  Axes axesWhere(bool reduced) const;
  Axes allAxes() const;
  Expr registersOf(std::size_t axis) const;
  bool hasLanesOn(const Axes& axes) const;
  const std::string& nameOf(std::size_t axis) const { return schedule.axes[axis].name; }

  /// Declares the dimensions of an axis for one of its positions.
  void bindDimensions(std::size_t axis, const Expr& position, Block& block) const;

  /// An array with one element for each register of `axes`, and for each lane if they carry the lanes.
  Buffer allocateRegisters(std::string name, ir::Type element, const Axes& axes, Block& block);
  Expr wideElement(const Expr& element) const {
    return load(wide.at(element.as<ir::Load>()->buffer), element.operands());
  }
  std::vector<Expr> subscriptsOf(const Point& point, const Axes& axes) const;

  /// Runs a scalar block for each register and lane of `axes`, with their dimensions declared unless there are
  /// no ranges.
  Block forEachPoint(const Axes& axes, const Ranges& ranges, const std::function<Block(const Point&)>& body,
                     bool unrolled = true) const;
  /// Like `forEachPoint`, for a function that ends in a store: all points compute their values, in registers whose name
  /// ends in `suffix`, before the first stores its own. `adapt` fits the computing part to a point.
  Block forEachPointStoringLast(const Axes& axes, const Ranges& ranges, const Block& function, std::string_view suffix,
                                const std::function<Block(const Block&, const Point&)>& adapt);
  /// Runs a block for each register of `axes`, and leaves the lanes to it.
  Block forEachRegister(const Axes& axes, const std::function<Block(const Point&)>& body) const;

  /// Whether the current steps of `axes` lie wholly inside their ranges.
  Expr isWhole(const Axes& axes, const Ranges& ranges) const;
};

/// The range of an axis without the strides that lie wholly outside a triangle. It may keep some that do.
Range narrowed(const Tiling& tiling, const Ranges& ranges, std::size_t axis, const Expr& stride, Block& block);

Ranges withEdge(Ranges ranges, const Axes& axes, Edge edge);
/// The loops, outermost first, around the body.
Block nested(std::vector<ir::For> loops, Block body);

/// The same index, hidden from the C compiler.
inline Expr opaque(const Expr& index) { return {ir::Primitive::Opaque, ir::Scalar::Index, {index}}; }
inline ir::Stmt barrier() { return ir::Effect{ir::Effect::Kind::Barrier}; }
inline ir::Stmt globalBarrier() { return ir::Effect{ir::Effect::Kind::Barrier, {ir::boolConstant(true)}}; }

} // namespace mdh::codegen

// A de/re-composition of a hom: how each axis is cut on each layer of a machine, where inputs are kept on the way
// down, and where partial results are combined on the way up (after Rasch, TOPLAS 2024).
#pragma once

#include "codegen/schedule/form.h"
#include "codegen/schedule/machine.h"

#include <optional>
#include <string>
#include <vector>

namespace mdh::codegen {

/// Dimensions that are walked as one, the last fastest. All are concatenated, or all are reduced.
struct Axis {
  std::string name;
  std::vector<std::size_t> dimensions;
  bool reduced = false;
  Expr extent = {}; ///< If given, it replaces that of the only dimension: see coalescing.h.
};

/// The layers, outermost first. An axis is dealt out to groups; a group walks its share in local tiles, and a tile in
/// steps; one step covers warps x items x registers x lanes positions. `Matrix` has the terms that one
/// instruction of the tensor cores adds up; see matrix_schedules.h.
enum class Layer : std::uint8_t { Groups, Tiles, Steps, Warps, Items, Registers, Lanes, Matrix };

inline constexpr std::int64_t mostShrinkingRegisters = 16; ///< As in the prelude.

struct ScheduledLoop {
  std::size_t axis = 0;
  Layer layer = Layer::Steps;
  /// `Tiles`: the steps in one tile. `Steps`: how many are unrolled; where the items or lanes of a step must keep the
  /// terms in order, the neighbouring positions that each takes before they all combine. Otherwise the loop's trips.
  Expr size;
  /// `Registers`: how many of an item's registers hold neighbouring positions before the next item's come.
  Expr run = number(1);
  /// `Groups`, on an axis without tiles: if zero, there is one group for each step, so none needs a loop.
  Expr walks = number(1);
  /// `Registers`, on a reduced axis without items: each walks a part of the range of its own. One thread gets more
  /// from memory through several streams. Such registers do not count for the grain of the groups.
  bool isSpread = false;
  /// `Registers`, on a concatenated axis, where `canShrink` holds: the last step has only as many as it needs. The
  /// register tile is then compiled once for each size.
  bool shrinks = false;
  /// With `shrinks`: groups share out single registers. A point's place in a tile then depends on the number of groups,
  /// so the function must leave a compiler no choice of what to fuse.
  bool isGrain = false;

  bool isSequential() const { return layer == Layer::Tiles || layer == Layer::Steps; }
};

/// A copy of the part of an operand that the enclosing tile needs, in local memory.
struct Staging {
  std::size_t operand = 0;
  std::size_t depth = 0;    ///< The copy stands inside this many sequential loops.
  std::size_t fastAxis = 0; ///< The axis that is contiguous in the copy.
  Expr enabled = number(1);
  Expr padding = number(0); ///< Elements after each row, against bank and cache-set conflicts.
  Expr copyRun = number(1); ///< Where items copy together: the elements that each loads at once.
  /// If given, the fixed length of a row that is never longer, so that the rows of a tile need only one address
  /// register.
  Expr pitch = {};
};

struct PrivateCache {
  std::size_t operand = 0;
  Expr enabled;
};

/// Where the updates of scatters go, and how two for one bin are kept apart.
struct Binning {
  enum class Home : std::uint8_t {
    Target,  ///< The user's array. Without atomics no reduced axis has groups.
    Scratch, ///< A copy for each part, and with `Plain` for each of its registers. No concatenated axis has groups.
    Local,   ///< A copy in each group's local memory, added to the target at the end. Only with atomics.
  };
  enum class Method : std::uint8_t {
    Plain, ///< Load, combine and store. Items and lanes lie only along `conflictFreeDimensionOf`, or concatenated axes.
    Queued, ///< One thread collects the updates of its range without a branch, and applies them in batches.
    Listed, ///< The items of a step list their updates in local memory, and the first for each bin applies them all.
    Atomic, ///< Only for `takesAtomics`.
  };
  Home home = Home::Target;
  Method method = Method::Plain;
  /// Each group is there this many times, sees all its terms, and keeps those of one range of bins. That changes no bit
  /// of a result, and needs no memory.
  Expr ranges = number(1);
  Expr capacity = number(1); ///< The bins that `Local` has room for, or the length of the queue.
};

enum class Binding : std::uint8_t {
  Macro,    ///< Fixed when the kernel is compiled. Its value may use the vector width and earlier macros.
  Argument, ///< Computed by `choose` from sizes, device facts and earlier parameters.
};

struct Parameter {
  Var var;
  Binding binding = Binding::Macro;
  Expr value;
  std::string meaning;
};

struct Constraint {
  Expr holds; ///< Over macros.
  std::string message;
};

/// One variant of a kernel. The loops are ordered by layer, except that `Tiles` and `Steps`, the sequential ones, mix.
/// Each axis has `Steps`, after its `Tiles`; the steps of reduced axes come last. The order of `Groups`, and of `Warps`
/// and `Items`, maps the axes to the numbers of groups and items, the last fastest.
///
/// Accumulators live just inside the last sequential loop over a concatenated axis. Reduced tiles outside that point
/// combine in memory, reduced groups in a second kernel, and reduced items in local memory or by shuffles.
///
/// Where the form is ordered, the reduced axes keep the order of their dimensions on every layer and have no registers.
/// Only the first has tiles, only the last has items or lanes, and one has several groups only if each before it has a
/// group for every position.
struct Schedule {
  std::string name;
  Expr when = ir::boolConstant(true); ///< The first variant that applies and fits the device runs.
  std::vector<Parameter> parameters = {};
  std::vector<Axis> axes = {};
  std::vector<ScheduledLoop> loops = {};
  std::vector<Staging> stagings = {};
  std::vector<PrivateCache> privateCaches = {};
  Binning binning = {};
  bool doubleBuffered = false; ///< The next tile's copies are loaded while this one is computed.
  bool shuffles = false;       ///< Reduced `Items` combine by shuffles, and only `Warps` in local memory.
  bool prefetches = false;     ///< Outputs and the next small panel are prefetched before the reduced steps.
  bool chainsProducts = false; ///< A term `a * b + c * d` joins its sum as two terms, which takes two operations.
  /// If given, the last reduced axis prefetches its operands by this many positions. Random accesses, and stores that
  /// bypass the caches, keep the hardware's prefetcher from running far enough ahead.
  Expr readAhead = {};
  /// If given, each reduced step prefetches a share of the operands that lie this far on along the lanes.
  Expr lanesAhead = {};
  Expr streams = {}; ///< If given and set, whole vectors are stored past the caches.
  /// If given and set, `a + b` in a term becomes `fma(b, unit, a)`, where `unit` is a one that the compiler cannot see.
  /// On AMD's Zen, adding and comparing share two execution units, and this moves half the work to the other two.
  Expr addsByFma = {}, unit = {};
  /// If given, the parallel loops of the scalar function run in this many lanes, and no axis has any. `readAhead` then
  /// counts positions of the last axis.
  Expr loopLanes = {};
  /// The last concatenated steps, which have the lanes, run without border tests in the form's interior. Each axis is
  /// one dimension, reduced ones have only steps, and nothing is staged, scanned or scattered.
  bool walksRows = false;
  /// With `walksRows`, if not zero: the only reduced dimension has at most this many terms, and `hasDenseRows` holds.
  std::int64_t denseTerms = 0;
  /// The only registers lie on a concatenated axis of at least as many positions, and are as many as the lanes of a
  /// reduced one. They combine their lanes together. Needs `canFoldRows`, and reduced axes without groups or tiles.
  bool foldsRows = false;
  Expr stages = {}; ///< With a `Matrix` loop: the tiles of each factor that lie in local memory, or are on their way.
  bool needsNarrowIndex = false; ///< It runs only where indices fit 32 bits: wider ones would leave too few registers.
  int laneBytes = 4;             ///< The element size for which the lanes fill a vector.

  const ScheduledLoop* find(std::size_t axis, Layer layer) const;
  Expr sizeOf(std::size_t axis, Layer layer) const; ///< One where there is no such loop.
  Expr stepOf(std::size_t axis) const;              ///< The positions in one step.
  Expr tileOf(std::size_t axis) const;              ///< The positions in one tile.
  /// Groups share out an axis in whole multiples of this.
  Expr grainOf(std::size_t axis) const;
  Expr totalOf(Layer layer) const;
  Expr groupCount() const { return totalOf(Layer::Groups) * binning.ranges; }
  Expr itemsPerGroup() const { return totalOf(Layer::Warps) * totalOf(Layer::Items); }
  std::vector<ScheduledLoop> sequentialLoops() const;
  std::optional<std::size_t> laneAxis() const;
  bool multipliesMatrices() const;
  bool isFixedAtCompileTime(const Expr& expr) const;
};

Expr extentOf(const Axis& axis, const Form& form);
std::vector<std::size_t> axesUsedBy(const Expr& expr, const Schedule& schedule, const Form& form);

/// The axis along which the operand's first load is contiguous, or else its last axis.
std::size_t sourceAxisOf(const Operand& operand, const Schedule& schedule, const Form& form);

/// The axes that may have items or lanes, given the schedule's binning. Reduced axes must be in their order.
std::vector<std::size_t> axesSideBySide(const Schedule& schedule, const Form& form);
bool canFoldRows(const Form& form);
bool canShrink(const Form& form, const Machine& machine);
std::vector<Binning::Method> binMethodsFor(const Form& form, const Machine& machine);

/// Stops if the schedule breaks a structural rule.
void verify(const Schedule& schedule, const Form& form, const Machine& machine);
/// What the values of the macros must satisfy.
std::vector<Constraint> constraintsOf(const Schedule& schedule, const Form& form);
/// The value of an expression over macros, with their defaults for one vector width.
std::int64_t defaultValue(const Expr& expr, const Schedule& schedule, std::int64_t vectorBytes);

} // namespace mdh::codegen

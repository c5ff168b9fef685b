// A loop nest as a list of multi-dimensional homomorphisms (Rasch and Gorlatch 2018):
//
//     out_view ∘ md_hom(f, (⊛1, …, ⊛d)) ∘ inp_view
//
// The views are not stored apart from `f`: they are its affine loads and stores (see ir/views.h), so that a gather and
// a plain read are one kind of node.
#pragma once

#include "ir/stmt.h"

#include <optional>
#include <string>
#include <vector>

namespace mdh::ir {

/// `Min` and `Max` skip NaN terms and keep a NaN start value, like `if (e < x) x = e`. `MinNumber` and `MaxNumber`
/// replace a NaN start value too, like `fmin`. `All` and `Any` are `&&` and `||`: they give 0 or 1 in any type.
/// `User` stands for an `Operator`, and `spellingOf`, `identityOf` and `combine` do not take it.
enum class Combine : std::uint8_t { Add, Mul, Min, Max, MinNumber, MaxNumber, And, Or, Xor, All, Any, User };

std::string_view spellingOf(Combine op);    ///< "+", "*", "min", "max", "fmin", "fmax", "&", "|", "^", "&&", "||".
Expr identityOf(Combine op, Scalar scalar); ///< -0.0 for a floating-point sum; an infinity for the four extremes.
/// `sofar ⊛ term`, on scalars or vectors. `MinNumber` and `MaxNumber` assume that `sofar` is no NaN.
Expr combine(Combine op, const Expr& sofar, const Expr& term);
/// Likewise, where `sofar` is the user's own value, and so may be a NaN that `fmin` or `fmax` replaces.
Expr combineAsWritten(Combine op, const Expr& sofar, const Expr& term);
inline bool replacesNan(Combine op) { return op == Combine::MinNumber || op == Combine::MaxNumber; }

/// A user's associative function on tuples. It need not commute or have a neutral element, and it is only ever applied
/// to values that combine neighbouring runs of terms, the earlier on the left.
struct Operator {
  std::string name;
  std::vector<Var> left = {}, right = {};
  /// Uses only these and uniform values. It stores only to its own arrays, and reads nothing that the nest writes.
  Block block = {};
  std::vector<Expr> values = {}; ///< Evaluated after `block`.

  /// A copy of the block for these operands, and its values. The operands are named first, the values last.
  std::vector<Expr> apply(const std::vector<Expr>& first, const std::vector<Expr>& second, Block& code) const;
  Block code() const; ///< All that it evaluates, for inspection.
};

/// A dimension runs over [0, extent). The user's counter is an expression of it.
struct Dimension {
  Var index;            ///< Of type `Index`; it has the name of the user's counter.
  Expr extent;          ///< Uniform, and never negative.
  bool reduced = false; ///< Concatenated (`++`) otherwise.
};

struct Element {
  Buffer buffer;
  std::vector<Expr> subscripts;
};

/// A value that is reduced over all reduced dimensions, once for each point of the concatenated ones. Terms are in the
/// order of the reduced dimensions, the last fastest, and then in the order of the body.
struct Accumulator {
  Var var; ///< Declared by the hom. `init` assigns it, the body names it in `Update`, and `finish` may read it.
  Combine op = Combine::Add;
  /// The element that holds the start value and receives the result, as in `C[i][j] += ...`; `init` then leaves the
  /// variable alone. Subscripts use concatenated dimensions and uniform values only. Nothing else in the hom's body
  /// touches the element, so a kernel may fold partial results into it at any time before `finish`.
  std::optional<Element> target = {};
  /// The program may never write the target. It is then read only if an update runs or `finish` needs it, and written
  /// only if it changes.
  bool writesOnlyChanges = false;
  /// For `Min` and `Max` without a target: variables that take an update's values when its term wins. The first one
  /// is an integer that settles ties, the lower winning, so the order of the updates does not matter. They start
  /// in `init` as well. For a user's operator: the further members of its tuple.
  std::vector<Var> followers = {};
  std::optional<Operator> user = {};         ///< Present where `op` is `User`.
  std::vector<Element> followerTargets = {}; ///< One for each further member, if there is a `target`.
  /// The body may read the running value in the variables, and the target is read even with `writesOnlyChanges`. No
  /// update may depend on its own running value, or on what the body has stored. Not with followers of `Min` or `Max`.
  bool isScan = false;
  /// Makes it a *scatter*: there is a target for each value of this index, and each update picks one. Targets that no
  /// update picks are not written, and different points of the concatenated dimensions pick different ones. The
  /// variables stay unused. In a hom with one scatter all results are scatters, and there is no `init` or `finish`.
  /// Its body stores only if there is a scan, which has a built-in operator: the body then loads the running values
  /// from the targets, which lie a constant distance apart.
  std::optional<Dimension> bins = {};

  std::vector<Var> components() const;  ///< `var`, then the followers.
  std::vector<Element> targets() const; ///< None, or one for each component.
};

/// For each point of the concatenated dimensions: `init`; then `body` for each point of the reduced ones; then
/// `finish`. Points are independent, but for updates: no element that one writes is touched by another, except that
/// `finish` sees what its own point's bodies wrote. Within a block, loads and stores keep their order.
struct Hom {
  Expr when = {};                         ///< Uniform; the hom does nothing where it is false. Absent means true.
  std::vector<Dimension> dimensions = {}; ///< In source order. There may be none.
  /// Each is `0 <= e` with `e` affine in the dimensions; they cut a triangle or a band out of the box. `init` and
  /// `finish` obey those that use no reduced dimension, and `body` obeys all.
  std::vector<Expr> constraints = {};
  std::vector<Accumulator> results = {};
  /// Has no stores, and reads nothing that the body writes, so a kernel may run it at any time. Its variables are
  /// visible in `finish` but not in `body`. `init` and `finish` run even where a reduced dimension is empty.
  Block init = {};
  Block body = {}; ///< The scalar function.
  Block finish = {};
};

/// The elements `first + n0*steps[0].stride + ...` of an `Argument` buffer, with 0 <= n < count, counted in elements
/// from the address that the host passes (so `first` includes the buffer's offset). All expressions are uniform.
/// Strides may have any sign and may overlap.
struct Footprint {
  struct Step {
    Expr count, stride;
  };
  enum class Use : std::uint8_t {
    Read,
    Write,     ///< Some or all of the elements may be written; they may be read as well.
    Overwrite, ///< Each element is written, and this access reads none.
  };
  Buffer buffer;
  Use use = Use::Read;
  Expr when = {}; ///< Nothing is touched where this is false, or a count is not positive. Absent means true.
  Expr first = {};
  std::vector<Step> steps = {};
};
constexpr std::size_t maxFootprintSteps = 16;

/// A guard that the runtime evaluates: no footprint of one buffer shares a byte with one of the other, unless both
/// only read.
struct OverlapCheck {
  Buffer first, second;
  /// It also passes where the buffers are the same view: equal element size, address plus offset, and strides.
  bool mayCoincide = false;
};

/// An `Argument` buffer for which the host passes a table of pointers to rows, as in `float **A`. The runtime replaces
/// the table by an array in which those rows lie `pitch * unit` bytes apart, and that is all that the homs see.
struct RowBuffer {
  Buffer buffer;
  Var pitch; ///< A parameter, which the runtime sets.
  std::int64_t unit = 1;
};

/// What one directive does. An expression is *uniform* if it reads no memory and uses only parameters and variables
/// that `setup` declares at its top level.
struct Nest {
  std::string name;     ///< From the `name` clause, or made from the function's name. Any text.
  std::string location; ///< "gemm.c:12".
  /// The host passes the parameters, then the address of each `Argument` buffer, in the order of these lists.
  std::vector<Var> parameters = {};
  std::vector<Buffer> buffers = {}; ///< `Argument` and `Temporary` ones.
  /// Runs on the host before anything is written: derived values and guards. It may read `Argument` buffers (whose
  /// strides it has computed by then), and stores to none.
  Block setup = {};
  std::vector<Footprint> footprints = {}; ///< Together they cover every access of the homs to an `Argument` buffer.
  std::vector<OverlapCheck> overlapChecks = {};
  std::vector<Hom> homs = {}; ///< Run in order.
  /// Runs on the host after the homs, for what sequential C leaves in counters. It needs no footprints.
  Block epilogue = {};
  std::vector<RowBuffer> rowBuffers = {};
  /// Runs on the host even before `setup`, and tells the runtime with `Touch` which part of each row is in use;
  /// `Overwrite` promises that the whole part is written. Here `A[r, c]` of a row buffer follows the table's pointer r.
  Block survey = {};
  /// If present, a parameter that the host passes as zero. Where the runtime sets it, `setup` may spare a pass over the
  /// data and give footprints that are too large, and so fail guards that hold. The homs then compute the same bits,
  /// and touch no more than otherwise.
  Var allowsRoughness = {};
  bool usesTensorCores = false; ///< The default schedules do, where they can. Tunings need no such leave.
  bool allowsTf32 = false;      ///< Tensor cores may round the factors of a `float` product to 11 bits.
};

} // namespace mdh::ir

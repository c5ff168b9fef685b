// Brings two homs onto the same points, such that they meet only within a point.
#pragma once

#include "frontend/fusion/accesses.h"
#include "frontend/fusion/guards.h"

#include <set>

namespace mdh::fusion {

using Arrays = std::set<std::size_t>;

/// What the joins so far rest on. A join works on a copy, which it may leave in any state if it fails.
struct Premises {
  /// A number for each buffer. Those of one array are views of it, with one address and type. Different arrays share no
  /// byte that is written.
  std::unordered_map<Buffer, std::size_t> arrays;
  Arrays shared; ///< Their views should become one, though nothing may write them.
  Arrays dead;   ///< Nothing reads them after the last hom.
  Guards guards;
  std::vector<Buffer> temporaries; ///< The joins' own.
  bool isForGpu = false;

  std::size_t arrayOf(const Expr& element) const { return arrays.at(element.as<ir::Load>()->buffer); }
  /// The arrays that both touch, and one of them writes.
  Arrays conflictsOf(const Hom& first, const Hom& second) const;
  /// A joined hom has no `when`.
  void requireToRun(const Hom& hom) { guards.require(hom.when, "a member has nothing to do"); }
};

/// Some of a hom's dimensions, and whether its body or the rest runs at their points.
struct Level {
  Hom& hom;
  Dimensions dimensions;
  bool isBody = true;
};

/// How each dimension of one hom is cut into dimensions of another.
struct Match {
  struct Cut {
    ir::Dimension whole;
    Dimensions parts; ///< The outermost first.
  };
  std::vector<Cut> cuts;
  Expr link; ///< The element, of the hom with the parts, from which the cuts were guessed.
};

/// Guesses the cuts from an array that both walk through, and requires extents that make them one to one. Then `coarse`
/// is spelled in the dimensions of `fine`, and both homs spell each element of their conflicts alike.
/// Afterwards such an element belongs to one point, and only these levels touch it.
std::optional<Match> align(const Level& fine, const Level& coarse, Premises& premises);

/// The first step of `align`. Its link is from one of the `candidates`, or if there are none from any array.
std::optional<Match> matchDimensions(const Level& fine, const Level& coarse, const Arrays& candidates,
                                     Premises& premises);
/// The second, for one array and homs that share `dimensions`.
bool alignArray(std::size_t array, const Dimensions& dimensions, Hom& first, Hom& second, Premises& premises);

/// The element that lies `distance` after another, if the view can spell it.
Expr shifted(const Expr& element, const Expr& distance);

} // namespace mdh::fusion

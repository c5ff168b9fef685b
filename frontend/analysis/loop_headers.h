// The condition of a loop as a comparison of its counter with a bound.
#pragma once

#include "frontend/analysis/inductions.h"

namespace mdh::analysis {

/// `counter relation bound`.
struct Header {
  enum class Relation : std::uint8_t { Below, Above, Unequal };
  Induction counter;
  Relation relation = Relation::Below;
  bool isInclusive = false;
  Expr bound;
  std::int64_t lookAhead = 0; ///< `i + 4 <= n` became a comparison of `Index`es, which holds if nothing wraps.
  std::int64_t approach = 0;  ///< How far the bound comes towards the counter in each iteration.
  bool endsAtZero = false;    ///< `for (size_t i = n - 1; i < n; --i)`
};

/// None if the condition has no such form. `i < a && i < b` is `i < min(a, b)`. See `SourceLoop::mayAddGuards`.
std::optional<Header> headerOf(const Expr& condition, const Induction& counter, bool mayAddGuards);

bool movesTowardsBound(const Header& header);
bool hasUnitStep(const Header& header);
bool comparesValues(const Header& header); ///< The bound's type holds each value of the counter.
/// A loop that may be left early can have any bound, so nothing may be assumed about it.
bool countsAnyBound(const Header& header);
bool needsNoGuard(const Header& header);

} // namespace mdh::analysis

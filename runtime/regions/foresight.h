#pragma once

#include "runtime/address_set.h"

namespace mdh::runtime {

/// Guesses where in an array the host will go next, from the accesses that have needed a copy so far. The first is
/// taken for a probe. Each further one at least doubles the guess, so a loop over n bytes misses O(log n) times: in
/// length where the host walks down a column, and otherwise in width.
class Foresight {
public:
  /// Holds the bytes, which lie in the array.
  AddressSet windowFor(Span bytes, Span array);

private:
  [[nodiscard]] bool isInColumn(int64_t address) const;

  std::array<int64_t, 3> misses_{}; ///< The latest first.
  int64_t reach_ = 0;               ///< To both sides.
  int64_t pitch_ = 0, rows_ = 0;    ///< Above and below.
};

} // namespace mdh::runtime

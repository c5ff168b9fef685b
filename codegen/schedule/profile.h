// What the default schedules want to know about a hom. It all comes from the views and the size of the function.
#pragma once

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/form.h"

#include <optional>

namespace mdh::codegen {

using Dimensions = std::vector<std::size_t>;

/// Two sets of concatenated dimensions such that some operand is reused across each, as `A` is across the columns and
/// `B` across the rows of a matrix product. The output is contiguous along the last column dimension if it can be.
struct OuterProduct {
  Dimensions batch, rows, columns;
  std::vector<std::size_t> rowOperands, columnOperands; ///< Those that move with a reduced dimension too.
};

inline constexpr std::int64_t lightFunction = 8, heavyFunction = 48; ///< In operations.

struct Profile {
  explicit Profile(const Form& form);
  /// What to divide a register tile by, since a larger function needs more registers of its own.
  std::int64_t registerPressure() const {
    return operations <= lightFunction ? 1 : operations <= heavyFunction ? 2 : 8;
  }

  Dimensions concatenated, reduced;
  std::vector<Access> accesses; ///< The body's.
  std::int64_t operations = 1;  ///< A rough count for one point.
  std::int64_t accumulators = 0;
  bool onlyAdds = false; ///< Floating-point terms are added, and the multipliers stay idle.
  /// The dimension along which neighbouring points cost least to run side by side; none if there are no dimensions.
  std::optional<std::size_t> contiguous;
  std::optional<OuterProduct> outerProduct;
  /// Half of one, as in a depthwise convolution: the output is contiguous along the only column dimension, and the rows
  /// share its operands. The other operands are contiguous along it too.
  std::optional<OuterProduct> sharedWeights;
};

/// A rough count of scalar operations. A loop with unknown trips counts as 64.
std::int64_t operationsIn(const Block& block);
int laneBytesOf(const Form& form);
Dimensions without(Dimensions dimensions, std::size_t unwanted);

} // namespace mdh::codegen

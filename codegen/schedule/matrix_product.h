// A hom that tensor cores can run: sums of products of two factors, with its dimensions grouped as those of matrices.
#pragma once

#include "codegen/schedule/profile.h"
#include "ir/support.h"

#include <array>

namespace mdh::codegen {

enum class MatrixType : std::uint8_t { F16, Bf16, Tf32, F64, S8, U8 };
inline constexpr std::array<std::string_view, 6> matrixTypeNames{"f16", "bf16", "tf32", "f64", "s8", "u8"}; ///< PTX's.

/// One instruction takes this much of each row of a factor. Shared memory is copied, swizzled and read in chunks.
inline constexpr std::int64_t matrixStepBytes = 32, chunkBytes = 16;
/// The items of a warp, over the results of one instruction, and the positions that one load of fragments covers.
inline constexpr std::int64_t matrixRowItems = 8, matrixColumnItems = 4, fragmentPositions = 16;

struct Factor {
  MatrixType type = MatrixType::F16;
  Expr element;                        ///< As tiles hold it: the bits of a half, for example.
  Expr guard = ir::boolConstant(true); ///< Elsewhere the factor is zero, and its element may not exist.
  Dimensions own = {};                 ///< The rows of the left factor, or the columns of the right one.
  bool liesAlongTerms = true;          ///< Or else along `own`. Its tiles lie as it does in memory.

  std::int64_t bytes() const { return sizeOf(element.type().scalar); }
  /// Fragments are transposed in units of two bytes, so an item then gets neighbouring positions in pairs.
  bool comesInPairs() const { return bytes() == 1 && !liesAlongTerms; }
};

struct MatrixProduct {
  Dimensions batch, terms;
  std::array<Factor, 2> factors; ///< Left and right.
  bool isNegated = false;
  /// The loop leaves out some terms. A zero in their place makes a NaN of an infinite other factor.
  bool skipsTerms = false;
  /// Uniform. Where it is false, the other factor may not exist beside such a zero.
  Expr isSafe = ir::boolConstant(true);

  std::int64_t stepTerms() const { return matrixStepBytes / factors[0].bytes(); }
};

/// The Error says why there is none, in words for a remark.
Result<MatrixProduct> matrixProductOf(const Form& form);

} // namespace mdh::codegen

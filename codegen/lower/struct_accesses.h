// Finds the loads and stores of a block that together cover runs of small structs, such as complex numbers or pixels.
#pragma once

#include "codegen/lower/variance.h"
#include "codegen/schedule/aliases.h"
#include "codegen/schedule/arithmetic.h"

namespace mdh::codegen {

/// The elements from one lane's struct to the next one's, if the element belongs to a struct that is small enough.
std::optional<std::int64_t> structSizeOf(const Expr& element, const Variance& variance);
/// The element so many places further on. Needs a `structSizeOf`, or a stride of minus one.
Expr elementAfter(const Expr& element, const Expr& places);
bool hasUnitStride(const Buffer& buffer); ///< Whether it is the user's, and contiguous in its last subscript.

/// The loads that every lane makes if it enters the block.
std::vector<Expr> certainLoadsIn(const Block& block);

/// The neighbouring members that are read too. They bound what whole vectors may cover.
struct Members {
  std::int64_t before = 0, after = 0;
};
Members membersAround(const Expr& element, std::int64_t size, const std::vector<Expr>& certainLoads);

/// Stores to all members of a struct, each of which can wait for the last.
struct StructStore {
  std::vector<const ir::Store*> members; ///< In the order of their addresses.
  const ir::Store* last = nullptr;
};
/// Among the statements of the block itself.
std::vector<StructStore> structStoresIn(const Block& block, const Variance& variance, const Aliases& aliases);

} // namespace mdh::codegen

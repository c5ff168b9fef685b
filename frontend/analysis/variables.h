// Where the values of variables live once a nest is cut into homs.
#pragma once

#include "frontend/analysis/domains.h"
#include "frontend/analysis/queries.h"

namespace mdh::analysis {

/// Host code that stores in `home` what the program leaves in a variable that it never reads, as for a counter. None
/// if that value depends on memory or on a loop that is not counted.
std::optional<Block> finalValueOnHost(const Block& program, const Var& variable, const Buffer& home);

/// The block with the variable kept in an element of memory.
Block demote(const Block& block, const Var& variable, const Element& element);
Scalar storedTypeOf(Scalar type);
/// An element of a new temporary, for the variable's value at each point of the domain.
Element temporaryFor(const Var& variable, const Domain& domain);

/// Declares a variable that the block assigns before it reads it.
void declareIn(Block& block, const Var& variable);

/// The block with a new variable of the same name in place of this one, declarations included.
Block renamed(const Block& block, const Var& from, const Var& to);

} // namespace mdh::analysis

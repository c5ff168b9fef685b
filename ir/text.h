// The text form of a nest, which `--emit=ir` shows and generated code carries. docs/ir.md describes it.
#pragma once

#include "ir/nest.h"
#include "ir/support.h"

#include <string>
#include <string_view>

namespace mdh::ir {

std::string print(const Nest& nest);
/// For reading only: it shows the statements of lowered kernels too, which do not parse.
std::string print(const Block& block);

/// Gives back exactly the nest that was printed. It checks syntax, names, the types within expressions, and that the
/// `md_hom` and view lines agree with the body; `verify` checks the rest. An error starts with "line:column: ".
Result<Nest> parseNest(std::string_view text);

constexpr std::size_t maxTextBytes = std::size_t{64} << 20;
constexpr int maxTextNesting = 1000;     ///< Of blocks and brackets together.
constexpr int maxExpressionDepth = 4000; ///< A sum of n terms has depth n.

} // namespace mdh::ir

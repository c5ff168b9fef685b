// From the nests of a file to assembly. Code in the user's own parse would get the user's flags, so the kernels are
// compiled apart, by further runs of the same Clang.
#pragma once

#include "codegen/codegen.h"
#include "ir/support.h"

#include <span>
#include <string>
#include <vector>

namespace mdh::frontend {

/// Equal nests give an equal prefix, wherever and whenever they are compiled. Their locations name the file.
/// The linker keeps one of the kernels that share a name, so tunings and regions change it.
std::string symbolPrefixFor(std::span<const ir::Nest> nests, const codegen::Options& options);

/// `targetFlags` are those of the user's flags that all code in an object must share.
Result<std::string> compileKernels(std::span<const ir::Nest> nests, const codegen::Options& options,
                                   const std::vector<std::string>& targetFlags);

} // namespace mdh::frontend

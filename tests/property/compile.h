// From nests to a shared library, by way of the code generator and a C compiler.
#pragma once

#include "codegen/codegen.h"
#include "tests/property/process.h"

#include <filesystem>

namespace mdh::property {

struct Toolchain {
  std::string compiler;
  std::string instructionSet; ///< The one that will run; the others are compiled without optimisation.
  std::string vectorBytes;    ///< If not empty, it replaces the instruction set's own width.
  bool needsCpuKernels = true;
  bool forcesWideIndex = false; ///< Drawn sizes are small, so a GPU would always index in 32 bits.
};

/// Leaves the sources and "unit.so" in `folder`. The library has the arrays `mdh_test_nests` and
/// `mdh_test_region_nests` of pointers to descriptors.
Failure buildUnit(std::span<const ir::Nest> nests, const codegen::Options& options, const Toolchain& toolchain,
                  const std::filesystem::path& folder);

} // namespace mdh::property

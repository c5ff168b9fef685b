// Names a nest for another process that runs the same program, where the loader has chosen other addresses.
#pragma once

#include "mdh/abi.h"

#include <cstdint>
#include <string>

namespace mdh::runtime::mpi {

struct NestName {
  std::string module;       ///< The path of a shared library, or empty for the program.
  uint64_t fingerprint = 0; ///< Of its code and constants.
  int64_t offset = 0;
};

NestName nameOf(const mdh_nest& nest);
/// Loads the library if it must. Throws an Error if that fails, or if it is another build.
const mdh_nest& findNest(const NestName& name);

/// Equal in two processes only if they run the same builds of the program and of this runtime.
uint64_t fingerprintOfProgram();

/// Whether the caller is a constructor of a library that the program has opened itself.
bool isInsideDlopen();

} // namespace mdh::runtime::mpi

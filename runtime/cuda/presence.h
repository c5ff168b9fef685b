// Tells whether the process has loaded the CUDA driver, which a program may do at any time. Every call asks.
#pragma once

#include "runtime/cuda/api.h"

#include <link.h>

namespace mdh::runtime {

/// The last library at the start, if the driver was not among them. No other has been loaded while it stays the last.
extern link_map* lastLibraryWithoutCuda;

const cu::Driver* lookForLoadedDriver();

/// Null unless it is loaded, and this process may use it.
inline const cu::Driver* loadedCudaDriver() {
  if (lastLibraryWithoutCuda != nullptr &&
      __atomic_load_n(&lastLibraryWithoutCuda->l_next, __ATOMIC_RELAXED) == nullptr) [[likely]]
    return nullptr;
  return lookForLoadedDriver();
}

} // namespace mdh::runtime

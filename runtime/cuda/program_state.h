// The program's own use of CUDA: its memory and its stream.
#pragma once

#include "runtime/cuda/api.h"

#include <cstdint>

namespace mdh::runtime {

enum class MemoryKind : uint8_t { Pageable, Pinned, Managed, Device };

struct PointerFacts {
  MemoryKind kind = MemoryKind::Pageable;
  int device = 0;
  cu::Context context = nullptr;
};

/// Needs no context, and does not start the driver.
PointerFacts describePointer(const cu::Driver& driver, const void* pointer);

/// The calling thread's. Null, which is the default stream, until the program names one.
cu::Stream& programStream();

} // namespace mdh::runtime

// The program's own use of CUDA: its memory and its stream.
#pragma once

#include "runtime/byte_set.h"
#include "runtime/cuda/api.h"
#include "runtime/driver_device.h"

#include <cstdint>

namespace mdh::runtime {

enum class MemoryKind : uint8_t { Pageable, Pinned, Managed, Device };

struct PointerFacts {
  MemoryKind kind = MemoryKind::Pageable;
  int device = 0;
  cu::Context context = nullptr;
  Span allocation{};
};

/// The process that the runtime has first seen use the driver.
DriverOwner& cudaOwner();

/// Needs no context, and does not start the driver.
PointerFacts describePointer(const cu::Driver& driver, const void* pointer);

/// The calling thread's. Null, which is the default stream, until the program names one.
cu::Stream& programStream();

/// Gives a command to the program's stream, in the context of this memory, and waits for it. Throws an Error.
void inProgramsStream(const cu::Driver& driver, const PointerFacts& memory,
                      const std::function<cu::Status(cu::Stream)>& command);

} // namespace mdh::runtime

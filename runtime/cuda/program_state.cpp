#include "runtime/cuda/program_state.h"

#include <array>

namespace mdh::runtime {

DriverOwner& cudaOwner() {
  static constinit DriverOwner owner;
  return owner;
}

PointerFacts describePointer(const cu::Driver& driver, const void* pointer) {
  PointerFacts facts;
  unsigned type = 0;
  unsigned isManaged = 0;
  size_t size = 0;
  std::array attributes{cu::pointerMemoryType, cu::pointerIsManaged,  cu::pointerDeviceOrdinal,
                        cu::pointerContext,    cu::pointerRangeStart, cu::pointerRangeSize};
  std::array<void*, attributes.size()> answers{
      &type, &isManaged, &facts.device, static_cast<void*>(&facts.context), &facts.allocation.begin, &size};
  // It fails before the driver has started and after it has ended, when there is no such memory either.
  if (driver.pointerGetAttributes(attributes.size(), attributes.data(), answers.data(),
                                  reinterpret_cast<uintptr_t>(pointer)) != cu::success)
    return {};
  cudaOwner().claim();
  facts.allocation.end = facts.allocation.begin + static_cast<int64_t>(size);
  if (isManaged != 0)
    facts.kind = MemoryKind::Managed;
  else if (type == cu::memoryTypeDevice)
    facts.kind = MemoryKind::Device;
  else if (type == cu::memoryTypeHost)
    facts.kind = MemoryKind::Pinned;
  return facts;
}

cu::Stream& programStream() {
  static thread_local cu::Stream stream = nullptr;
  return stream;
}

void inProgramsStream(const cu::Driver& driver, const PointerFacts& memory,
                      const std::function<cu::Status(cu::Stream)>& command) {
  const CancellationDeferred deferred;
  // The default stream is that of the current context. Memory from a pool has none, so the thread's own must do.
  const bool isPushed = memory.context != nullptr && driver.ctxPushCurrent(memory.context) == cu::success;
  cu::Status status = command(programStream());
  status = status == cu::success ? driver.streamSynchronize(programStream()) : status;
  if (cu::Context popped = nullptr; isPushed)
    driver.ctxPopCurrent(&popped);
  driver.check(status, "get the program's data from CUDA");
}

} // namespace mdh::runtime

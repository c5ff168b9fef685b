#include "runtime/cuda/program_state.h"

#include <array>

namespace mdh::runtime {

PointerFacts describePointer(const cu::Driver& driver, const void* pointer) {
  PointerFacts facts;
  unsigned type = 0;
  unsigned isManaged = 0;
  std::array attributes{cu::pointerMemoryType, cu::pointerIsManaged, cu::pointerDeviceOrdinal, cu::pointerContext};
  std::array<void*, attributes.size()> answers{&type, &isManaged, &facts.device, static_cast<void*>(&facts.context)};
  // It fails before the driver has started and after it has ended, when there is no such memory either.
  if (driver.pointerGetAttributes(attributes.size(), attributes.data(), answers.data(),
                                  reinterpret_cast<uintptr_t>(pointer)) != cu::success)
    return {};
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

} // namespace mdh::runtime

#include "runtime/opencl/queue.h"

namespace mdh::runtime {
namespace {

/// A footprint with many planes takes many copies, and the driver keeps memory for each until it has run.
constexpr size_t mostPendingCommands = 1024;

} // namespace

OpenClQueue::OpenClQueue(const cl::Api& api, const OpenClDescription& device) : api_(api) {
  const SignalsBlocked blocked;
  const std::array<intptr_t, 3> properties{cl::contextPlatform, reinterpret_cast<intptr_t>(device.platform), 0};
  context_ = cl::create("open the device", api.releaseContext, api.createContext, properties.data(), 1U, &device.id,
                        nullptr, nullptr);
  queue_ = cl::create("create a queue", api.releaseCommandQueue, api.createCommandQueue, context(), device.id, 0U);
  pending_.reserve(mostPendingCommands);
}

// CL_MEM_USE_HOST_PTR allows a driver to work on a hidden copy. Such a driver would read the gaps between rows, and
// write them back, so it must not be given the host's memory at all. It gives itself away by changing nothing here.
bool OpenClQueue::probeSharedMemory() {
  constexpr int64_t bytes = 5;
  alignas(8) std::array<unsigned char, 8> host{};
  const auto address = reinterpret_cast<intptr_t>(&host[1]);
  try {
    const cl::Owned<cl::Memory> memory = wrapHostMemory({.begin = address, .end = address + bytes}, true);
    fill(memory.get(), bytes, 1);
    wait();
    return std::ranges::count(host, 1) == bytes;
  } catch (const Error&) {
    abandon();
    return false;
  }
}

cl::Owned<cl::Memory> OpenClQueue::allocate(int64_t bytes) const {
  return cl::create("allocate device memory", api_.releaseMemObject, api_.createBuffer, context(), cl::memReadWrite,
                    static_cast<size_t>(bytes), nullptr);
}

cl::Owned<cl::Memory> OpenClQueue::wrapHostMemory(Span span, bool writable) const {
  const uint64_t flags = cl::memUseHostPtr | (writable ? cl::memReadWrite : cl::memReadOnly);
  return cl::create("share an array with the device", api_.releaseMemObject, api_.createBuffer, context(), flags,
                    static_cast<size_t>(span.size()), hostPointer(span.begin));
}

/// Keeps an event for each command, since clFinish need not report one that failed.
template <class Enqueue, class... Arguments>
void OpenClQueue::enqueue(const char* action, Enqueue call, Arguments... arguments) {
  if (pending_.size() == mostPendingCommands)
    wait();
  cl::Event event = nullptr;
  cl::check(call(queue_.get(), arguments..., 0, nullptr, &event), action);
  pending_.emplace_back(event, cl::Release<cl::Event>{api_.releaseEvent});
}

void OpenClQueue::fill(cl::Memory memory, int64_t bytes, unsigned char value) {
  enqueue("fill device memory", api_.enqueueFillBuffer, memory, &value, sizeof value, size_t{0},
          static_cast<size_t>(bytes));
}

// NVIDIA's driver refuses rectangles that the specification allows. It takes flat ones whose rows do not cross a
// multiple of the pitch, and whose last pitch ends within the buffer, so the last row goes by itself.
template <class Plain, class Pitched>
void OpenClQueue::transfer(const char* action, Plain plain, Pitched pitched, cl::Memory memory, int64_t origin,
                           const PitchedCopy& copy) {
  constexpr uint32_t blocking = 0;
  const auto pitch = static_cast<size_t>(copy.rows.stride);
  const auto rectangle = [&](int64_t address, int64_t width) {
    if (width == 0 || copy.rows.count == 1)
      return;
    const auto offset = static_cast<size_t>(address - origin);
    const std::array<size_t, 3> onDevice{offset % pitch, offset / pitch, 0};
    const std::array<size_t, 3> onHost{};
    const std::array<size_t, 3> extent{static_cast<size_t>(width), static_cast<size_t>(copy.rows.count - 1), 1};
    enqueue(action, pitched, memory, blocking, onDevice.data(), onHost.data(), extent.data(), pitch, size_t{0}, pitch,
            size_t{0}, hostPointer(address));
  };
  for (int64_t slice = 0; slice < copy.slices.count; ++slice) {
    const int64_t first = copy.address + (slice * copy.slices.stride);
    const int64_t left = std::min<int64_t>(copy.width, copy.rows.stride - ((first - origin) % copy.rows.stride));
    rectangle(first, left);
    rectangle(first + left, copy.width - left);
    const int64_t last = first + ((copy.rows.count - 1) * copy.rows.stride);
    enqueue(action, plain, memory, blocking, static_cast<size_t>(last - origin), static_cast<size_t>(copy.width),
            hostPointer(last));
  }
}

void OpenClQueue::copyToDevice(cl::Memory memory, int64_t origin, const PitchedCopy& copy) {
  transfer("copy to the device", api_.enqueueWriteBuffer, api_.enqueueWriteBufferRect, memory, origin, copy);
}

void OpenClQueue::copyFromDevice(cl::Memory memory, int64_t origin, const PitchedCopy& copy) {
  transfer("copy from the device", api_.enqueueReadBuffer, api_.enqueueReadBufferRect, memory, origin, copy);
}

void OpenClQueue::launch(cl::Kernel kernel, const mdh_launch& launch) {
  const auto items = static_cast<size_t>(launch.items);
  const size_t allItems = items * static_cast<size_t>(launch.groups);
  enqueue("launch a kernel", api_.enqueueNdRangeKernel, kernel, 1U, nullptr, &allItems, &items);
}

void OpenClQueue::wait() {
  if (pending_.empty())
    return;
  std::vector<cl::Event> events(pending_.size());
  std::ranges::transform(pending_, events.begin(), [](const cl::Owned<cl::Event>& event) { return event.get(); });
  cl::check(api_.finish(queue_.get()), "finish the device's work");
  cl::check(api_.waitForEvents(static_cast<uint32_t>(events.size()), events.data()), "finish the device's work");
  pending_.clear();
}

void OpenClQueue::abandon() noexcept {
  api_.finish(queue_.get()); // An error is on its way already.
  pending_.clear();
}

} // namespace mdh::runtime

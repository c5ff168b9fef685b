#include "runtime/opencl/engine.h"

namespace mdh::runtime {
namespace {

/// A footprint with many planes takes many copies, and the driver keeps memory for each until it has run.
constexpr size_t mostUnmarkedCommands = 1024;

cl::Owned<cl::Context> openContext(const cl::Api& api, const OpenClDescription& device) {
  const SignalsBlocked blocked;
  const std::array<intptr_t, 3> properties{cl::contextPlatform, reinterpret_cast<intptr_t>(device.platform), 0};
  return cl::create("open the device", api.releaseContext, api.createContext, properties.data(), 1U, &device.id,
                    nullptr, nullptr);
}

cl::Memory handleOf(void* memory) { return static_cast<cl::Memory>(memory); }

} // namespace

class OpenClEngine::EventsMarker final : public Marker {
public:
  EventsMarker(OpenClEngine& engine, Events events) : engine_(engine), events_(std::move(events)) {}

  void await() override {
    engine_.await(events_);
    events_.clear();
  }
  void confirm() override { await(); }
  void holdBack(Lane lane) override {
    if (events_.empty())
      return;
    cl::Event last = events_.back().get();
    cl::check(engine_.api_.enqueueBarrierWithWaitList(engine_.queueOf(lane), 1, &last, nullptr),
              "order the device's work");
  }

private:
  OpenClEngine& engine_;
  Events events_;
};

OpenClEngine::OpenClEngine(const cl::Api& api, OpenClDescription device, const Settings& settings)
    : api_(api), device_(std::move(device)),
      // OpenCL leaves it undefined to change a buffer in one queue while another queue uses it.
      traits_{.memoryBytes = device_.memoryBytes,
              .largestAllocation = device_.largestAllocation,
              .ordersWholeAllocations = true},
      context_(openContext(api, device_)),
      programs_(api, device_, context_.get(), KernelCache(settings.cacheDirectory, settings.cacheBytes)) {
  queueOf(0);
  // A GPU that shares memory pins whole ranges, which fails on read-only pages and on holes between rows.
  traits_.worksInHostMemory = !settings.asGpu && device_.isCpu && probeSharedMemory();
}

cl::Queue OpenClEngine::queueOf(Lane lane) {
  cl::Owned<cl::Queue>& queue = lanes_[lane].queue;
  if (!queue) {
    const SignalsBlocked blocked; // A driver may start a thread for each.
    queue =
        cl::create("create a queue", api_.releaseCommandQueue, api_.createCommandQueue, context_.get(), device_.id, 0U);
  }
  return queue.get();
}

// CL_MEM_USE_HOST_PTR allows a driver to work on a hidden copy. Such a driver would read the gaps between rows, and
// write them back, so it must not be given the host's memory at all. It gives itself away by changing nothing here.
bool OpenClEngine::probeSharedMemory() {
  constexpr int64_t bytes = 5;
  alignas(8) std::array<unsigned char, 8> host{};
  const auto address = reinterpret_cast<intptr_t>(&host[1]);
  try {
    const DeviceMemory memory = wrapHostMemory({.begin = address, .end = address + bytes}, true);
    fill(0, memory.get(), bytes, 1);
    finish(0);
    return std::ranges::count(host, 1) == bytes;
  } catch (const Error&) {
    abandon();
    return false;
  }
}

bool OpenClEngine::choose(Call& call) {
  return chooseAndBuild(call, device_.facts, [&](unsigned kernel) { return programs_.kernel(call, kernel).limits; });
}

// Many drivers allocate at the first use. That must be now, while a region can still make room.
DeviceMemory OpenClEngine::tryToAllocate(int64_t bytes) {
  cl::Status status = cl::success;
  cl::Owned<cl::Memory> memory(
      api_.createBuffer(context_.get(), cl::memReadWrite, static_cast<size_t>(bytes), nullptr, &status),
      {api_.releaseMemObject});
  if (status == cl::success && !traits_.worksInHostMemory) {
    const unsigned char zero = 0;
    cl::Queue queue = queueOf(downloadLane);
    status = api_.enqueueFillBuffer(queue, memory.get(), &zero, 1, 0, 1, 0, nullptr, nullptr);
    status = status == cl::success ? api_.finish(queue) : status;
  }
  if (status == cl::allocationFailure || status == cl::outOfResources)
    return nullptr;
  cl::check(status, "allocate device memory");
  return std::shared_ptr<std::remove_pointer_t<cl::Memory>>(std::move(memory));
}

DeviceMemory OpenClEngine::wrapHostMemory(Span span, bool writable) const {
  const uint64_t flags = cl::memUseHostPtr | (writable ? cl::memReadWrite : cl::memReadOnly);
  return std::shared_ptr<std::remove_pointer_t<cl::Memory>>(
      cl::create("share an array with the device", api_.releaseMemObject, api_.createBuffer, context_.get(), flags,
                 static_cast<size_t>(span.size()), hostPointer(span.begin)));
}

std::optional<BorrowedMemory> OpenClEngine::borrow(const Allocation& allocation) {
  if (!traits_.worksInHostMemory)
    return std::nullopt;
  return BorrowedMemory{.memory = wrapHostMemory(allocation.span, allocation.written), .origin = allocation.span.begin};
}

template <class Enqueue, class... Arguments>
void OpenClEngine::enqueue(Lane lane, const char* action, Enqueue call, Arguments... arguments) {
  Events& unmarked = lanes_[lane].unmarked;
  if (unmarked.size() == mostUnmarkedCommands)
    finish(lane);
  cl::Event event = nullptr;
  cl::check(call(queueOf(lane), arguments..., 0, nullptr, &event), action);
  unmarked.emplace_back(event, cl::Release<cl::Event>{api_.releaseEvent});
}

void OpenClEngine::fill(Lane lane, void* memory, int64_t bytes, unsigned char value) {
  enqueue(lane, "fill device memory", api_.enqueueFillBuffer, handleOf(memory), &value, sizeof value, size_t{0},
          static_cast<size_t>(bytes));
}

// NVIDIA's driver refuses rectangles that the specification allows. It takes flat ones whose rows do not cross a
// multiple of the pitch, and whose last pitch ends within the buffer, so the last row goes by itself.
template <class Plain, class Pitched>
void OpenClEngine::transfer(Lane lane, const char* action, Plain plain, Pitched pitched, DeviceAddress device,
                            const PitchedCopy& copy) {
  constexpr uint32_t blocking = 0;
  cl::Memory memory = handleOf(device.memory);
  const int64_t origin = copy.address - device.offset;
  const auto pitch = static_cast<size_t>(copy.rows.stride);
  const auto rectangle = [&](int64_t address, int64_t width) {
    if (width == 0 || copy.rows.count == 1)
      return;
    const auto offset = static_cast<size_t>(address - origin);
    const std::array<size_t, 3> onDevice{offset % pitch, offset / pitch, 0};
    const std::array<size_t, 3> onHost{};
    const std::array<size_t, 3> extent{static_cast<size_t>(width), static_cast<size_t>(copy.rows.count - 1), 1};
    enqueue(lane, action, pitched, memory, blocking, onDevice.data(), onHost.data(), extent.data(), pitch, size_t{0},
            pitch, size_t{0}, hostPointer(address));
  };
  for (int64_t slice = 0; slice < copy.slices.count; ++slice) {
    const int64_t first = copy.address + (slice * copy.slices.stride);
    const int64_t left = std::min<int64_t>(copy.width, copy.rows.stride - ((first - origin) % copy.rows.stride));
    rectangle(first, left);
    rectangle(first + left, copy.width - left);
    const int64_t last = first + ((copy.rows.count - 1) * copy.rows.stride);
    enqueue(lane, action, plain, memory, blocking, static_cast<size_t>(last - origin), static_cast<size_t>(copy.width),
            hostPointer(last));
  }
}

bool OpenClEngine::copy(Lane lane, Direction direction, DeviceAddress device, const PitchedCopy& shape) {
  if (direction == Direction::ToDevice)
    transfer(lane, "copy to the device", api_.enqueueWriteBuffer, api_.enqueueWriteBufferRect, device, shape);
  else
    transfer(lane, "copy from the device", api_.enqueueReadBuffer, api_.enqueueReadBufferRect, device, shape);
  return false;
}

void OpenClEngine::copyWithin(Lane lane, DeviceAddress to, DeviceAddress from, int64_t bytes) {
  enqueue(lane, "copy within the device", api_.enqueueCopyBuffer, handleOf(from.memory), handleOf(to.memory),
          static_cast<size_t>(from.offset), static_cast<size_t>(to.offset), static_cast<size_t>(bytes));
}

void OpenClEngine::launch(Lane lane, const Call& call, std::span<const DeviceAddress> buffers) {
  for (const mdh_launch& launch : call.launches()) {
    const mdh_kernel& kernel = call.kernels()[launch.kernel];
    cl::Kernel handle = programs_.kernel(call, launch.kernel).handle.get();
    uint32_t position = 0;
    const auto pass = [&](size_t size, const void* value) {
      cl::check(api_.setKernelArg(handle, position++, size, value), "pass an argument to a kernel");
    };
    for (const unsigned buffer : std::span(kernel.buffers, kernel.buffer_count)) {
      pass(sizeof(cl::Memory), static_cast<const void*>(&buffers[buffer].memory));
      pass(sizeof(int64_t), &buffers[buffer].offset);
    }
    for (const mdh_kernel_value& value : std::span(kernel.values, kernel.value_count))
      pass(value.size, &call.values()[value.value]);
    if (kernel.takes_local != 0)
      pass(static_cast<size_t>(std::max(launch.local_bytes, 1LL)), nullptr); // OpenCL refuses zero.
    const auto items = static_cast<size_t>(launch.items);
    const size_t allItems = items * static_cast<size_t>(launch.groups);
    enqueue(lane, "launch a kernel", api_.enqueueNdRangeKernel, handle, 1U, nullptr, &allItems, &items);
  }
}

std::unique_ptr<Marker> OpenClEngine::mark(Lane lane) {
  // Without it the commands need not start, and a queue that waits for them could wait for ever.
  cl::check(api_.flush(queueOf(lane)), "start the device's work");
  return std::make_unique<EventsMarker>(*this, std::exchange(lanes_[lane].unmarked, {}));
}

void OpenClEngine::await(const Events& events) const {
  if (events.empty())
    return;
  std::vector<cl::Event> handles(events.size());
  std::ranges::transform(events, handles.begin(), [](const cl::Owned<cl::Event>& event) { return event.get(); });
  cl::check(api_.waitForEvents(static_cast<uint32_t>(handles.size()), handles.data()), finishing);
}

void OpenClEngine::finish(Lane lane) {
  cl::check(api_.finish(queueOf(lane)), finishing);
  await(lanes_[lane].unmarked);
  lanes_[lane].unmarked.clear();
}

void OpenClEngine::abandon() noexcept {
  for (LaneState& lane : lanes_) {
    if (lane.queue)
      api_.finish(lane.queue.get()); // An error is on its way already.
    lane.unmarked.clear();
  }
}

void OpenClEngine::startClock(Lane lane) {
  finish(lane);
  clockStart_ = nowInNanoseconds();
}

void OpenClEngine::stopClock(Lane lane) {
  finish(lane);
  clockedSeconds_ = secondsSince(clockStart_);
}

} // namespace mdh::runtime

#include "runtime/cuda/engine.h"

#include "runtime/cuda/program_state.h"

#include <cstring>

namespace mdh::runtime {
namespace {

constexpr const char* ordering = "order the device's work";
constexpr const char* timing = "time the kernels";

const char* actionOf(Direction direction) {
  return direction == Direction::ToDevice ? "copy to the device" : "copy from the device";
}

cu::Address addressOf(DeviceAddress address) {
  return reinterpret_cast<uintptr_t>(address.memory) + static_cast<cu::Address>(address.offset);
}

} // namespace

class CudaEngine::EventMarker final : public Marker {
public:
  explicit EventMarker(CudaEngine& engine) : engine_(engine), driver_(engine.driver_) {
    if (engine.spareEvents_.empty()) {
      driver_.check(driver_.eventCreate(&event_, cu::eventDisableTiming), "create an event");
    } else {
      event_ = engine.spareEvents_.back();
      engine.spareEvents_.pop_back();
    }
  }
  ~EventMarker() override { engine_.spareEvents_.push_back(event_); }

  void record(Lane lane) { driver_.check(driver_.eventRecord(event_, engine_.streamOf(lane)), ordering); }
  void await() override { driver_.check(driver_.eventSynchronize(event_), finishing); }
  void holdBack(Lane lane) override {
    driver_.check(driver_.streamWaitEvent(engine_.streamOf(lane), event_, 0), ordering);
  }

private:
  CudaEngine& engine_;
  const cu::Driver& driver_;
  cu::Event event_ = nullptr;
};

CudaEngine::CudaEngine(const cu::Driver& driver, const CudaDescription& device, CudaModules modules)
    : driver_(driver), facts_(device.facts),
      traits_{.memoryBytes = device.memoryBytes, .largestAllocation = std::numeric_limits<int64_t>::max()},
      longestPitch_(device.longestPitch), modules_(std::move(modules)), staging_(driver) {
  const SignalsBlocked blocked; // The driver starts threads here.
  driver.check(driver.devicePrimaryCtxRetain(&context_, device.id), "open the device");
  const Scope scope(*this);
  driver.check(driver.ctxGetId(context_, &contextId_), "open the device");
  for (cu::Event* event : {&start_, &stop_})
    driver.check(driver.eventCreate(event, cu::eventDefault), "create an event");
  driver.check(driver.eventCreate(&joint_, cu::eventDisableTiming), "create an event");
}

CudaEngine::Scope::Scope(CudaEngine& engine) : engine_(engine) {
  const cu::Driver& driver = engine.driver_;
  driver.check(driver.ctxPushCurrent(engine.context_), "enter the device's context");
  engine.isCurrent_ = true;
  // Otherwise an allocation would spoil a graph that the program is capturing. A fault shows in the next call too.
  driver.threadExchangeStreamCaptureMode(&captureMode_);
}

CudaEngine::Scope::~Scope() {
  engine_.driver_.threadExchangeStreamCaptureMode(&captureMode_);
  engine_.isCurrent_ = false;
  cu::Context popped = nullptr;
  engine_.driver_.ctxPopCurrent(&popped);
}

// The handle outlives a reset, but the id does not. On any other failure, opening the device again gives the message.
bool CudaEngine::wasReset() const {
  unsigned long long id = 0;
  return driver_.ctxGetId(context_, &id) != cu::success || id != contextId_;
}

cu::Stream CudaEngine::streamOf(Lane lane) {
  // A blocking stream would wait for the program's own work in the default stream, and hold it up.
  if (streams_[lane] == nullptr)
    driver_.check(driver_.streamCreate(&streams_[lane], cu::streamNonBlocking), "create a stream");
  return streams_[lane];
}

bool CudaEngine::choose(Call& call) {
  return chooseAndBuild(call, facts_, [&](unsigned kernel) { return modules_.kernel(call, kernel).limits; });
}

DeviceMemory CudaEngine::tryToAllocate(int64_t bytes) {
  cu::Address address = 0;
  const cu::Status status = driver_.memAlloc(&address, static_cast<size_t>(bytes));
  if (status == cu::outOfMemory)
    return nullptr;
  driver_.check(status, "allocate device memory");
  return {hostPointer(static_cast<int64_t>(address)), [this, address](void*) {
            if (isCurrent_)
              driver_.memFree(address); // If this fails, there is nothing left to do.
          }};
}

std::optional<BorrowedMemory> CudaEngine::borrow(const Allocation& allocation) {
  const PointerFacts facts = describePointer(driver_, hostPointer(allocation.span.begin));
  if (facts.kind != MemoryKind::Device && facts.kind != MemoryKind::Managed)
    return std::nullopt;
  // Memory from a pool belongs to no context.
  if (facts.kind == MemoryKind::Device && facts.context != nullptr && facts.context != context_)
    throw Error("an array lies in the memory of another CUDA context; allocate it in this device's primary context");
  return BorrowedMemory{.memory = nullptr, .origin = 0, .isHostVisible = facts.kind == MemoryKind::Managed};
}

void CudaEngine::fill(Lane lane, void* memory, int64_t bytes, unsigned char value) {
  driver_.check(driver_.memsetD8Async(addressOf({.memory = memory}), value, static_cast<size_t>(bytes), streamOf(lane)),
                "fill device memory");
}

// Between host and device a pitch needs no alignment, but it has an upper limit.
void CudaEngine::copyRows(Lane lane, Direction direction, const Rows& rows) {
  cu::Stream stream = streamOf(lane);
  const auto width = static_cast<size_t>(rows.width);
  if (rows.count == 1 || rows.devicePitch > longestPitch_) {
    for (int64_t row = 0; row < rows.count; ++row) {
      const cu::Address device = rows.device + static_cast<cu::Address>(row * rows.devicePitch);
      void* host = hostPointer(rows.host + (row * rows.hostPitch));
      driver_.check(direction == Direction::ToDevice ? driver_.memcpyHtoDAsync(device, host, width, stream)
                                                     : driver_.memcpyDtoHAsync(host, device, width, stream),
                    actionOf(direction));
    }
    return;
  }
  cu::Copy2D copy{
      .from = {.memoryType = cu::memoryTypeHost,
               .host = hostPointer(rows.host),
               .pitch = static_cast<size_t>(rows.hostPitch)},
      .to = {.memoryType = cu::memoryTypeDevice, .device = rows.device, .pitch = static_cast<size_t>(rows.devicePitch)},
      .width = width,
      .height = static_cast<size_t>(rows.count)};
  if (direction == Direction::FromDevice)
    std::swap(copy.from, copy.to);
  driver_.check(driver_.memcpy2DAsync(&copy, stream), actionOf(direction));
}

void CudaEngine::uploadThroughStaging(const Rows& rows) {
  for (int64_t column = 0; column < rows.width; column += CudaStaging::chunkBytes) {
    const int64_t width = std::min(rows.width - column, CudaStaging::chunkBytes);
    const int64_t batch = CudaStaging::chunkBytes / width;
    for (int64_t first = 0; first < rows.count; first += batch) {
      const int64_t count = std::min(rows.count - first, batch);
      std::byte* packed = staging_.reserve(count * width, streamOf(uploadLane));
      for (int64_t row = 0; row < count; ++row)
        std::memcpy(packed + (row * width), hostPointer(rows.host + ((first + row) * rows.hostPitch) + column),
                    static_cast<size_t>(width));
      copyRows(uploadLane, Direction::ToDevice,
               {.device = rows.device + static_cast<cu::Address>((first * rows.devicePitch) + column),
                .host = reinterpret_cast<intptr_t>(packed),
                .width = width,
                .count = count,
                .devicePitch = rows.devicePitch,
                .hostPitch = width});
    }
  }
}

bool CudaEngine::copy(Lane lane, Direction direction, DeviceAddress device, const PitchedCopy& shape) {
  mdh_step inner = shape.rows;
  mdh_step outer = shape.slices;
  if (outer.count > inner.count && outer.stride <= longestPitch_)
    std::swap(inner, outer);
  const bool stages = lane == uploadLane &&
                      describePointer(driver_, hostPointer(shape.address)).kind != MemoryKind::Pinned &&
                      staging_.isAvailable();
  for (int64_t offset = 0; offset < outer.count * outer.stride; offset += outer.stride) {
    const Rows rows{.device = addressOf(device) + static_cast<cu::Address>(offset),
                    .host = shape.address + offset,
                    .width = shape.width,
                    .count = inner.count,
                    .devicePitch = inner.stride,
                    .hostPitch = inner.stride};
    if (stages)
      uploadThroughStaging(rows);
    else
      copyRows(lane, direction, rows);
  }
  return stages;
}

void CudaEngine::copyWithin(Lane lane, DeviceAddress to, DeviceAddress from, int64_t bytes) {
  driver_.check(driver_.memcpyDtoDAsync(addressOf(to), addressOf(from), static_cast<size_t>(bytes), streamOf(lane)),
                "copy within the device");
}

void CudaEngine::launch(Lane lane, const Call& call, std::span<const DeviceAddress> buffers) {
  SmallArray<cu::Address, 64> addresses(buffers.size());
  std::ranges::transform(buffers, addresses.data(), addressOf);
  for (const mdh_launch& launch : call.launches()) {
    const mdh_kernel& kernel = call.kernels()[launch.kernel];
    SmallArray<void*, 64> arguments(kernel.buffer_count + kernel.value_count);
    void** next = arguments.data();
    for (const unsigned buffer : std::span(kernel.buffers, kernel.buffer_count))
      *next++ = &addresses.data()[buffer];
    for (const mdh_kernel_value& value : std::span(kernel.values, kernel.value_count))
      *next++ = const_cast<mdh_value*>(&call.values()[value.value]); // The driver only reads it.
    driver_.check(driver_.launchKernel(modules_.kernel(call, launch.kernel).function,
                                       static_cast<unsigned>(launch.groups), 1, 1, static_cast<unsigned>(launch.items),
                                       1, 1, static_cast<unsigned>(launch.local_bytes), streamOf(lane),
                                       arguments.data(), nullptr),
                  "launch a kernel");
  }
}

// A wait holds on to the event as it is now, so one event serves for all.
void CudaEngine::join(cu::Stream follower, cu::Stream leader) {
  constexpr const char* action = "use the program's stream, which must belong to this device's primary context";
  driver_.check(driver_.eventRecord(joint_, leader), action);
  driver_.check(driver_.streamWaitEvent(follower, joint_, 0), action);
}

void CudaEngine::followProgram(Lane lane) { join(streamOf(lane), programStream()); }

bool CudaEngine::leadProgram(Lane lane) {
  join(programStream(), streamOf(lane));
  return programStream() != nullptr;
}

std::unique_ptr<Marker> CudaEngine::mark(Lane lane) {
  auto marker = std::make_unique<EventMarker>(*this);
  marker->record(lane);
  return marker;
}

void CudaEngine::finish(Lane lane) { driver_.check(driver_.streamSynchronize(streamOf(lane)), finishing); }

void CudaEngine::abandon() noexcept {
  for (cu::Stream stream : streams_)
    if (stream != nullptr)
      driver_.streamSynchronize(stream); // An error is on its way already.
}

void CudaEngine::startClock(Lane lane) { driver_.check(driver_.eventRecord(start_, streamOf(lane)), timing); }

void CudaEngine::stopClock(Lane lane) { driver_.check(driver_.eventRecord(stop_, streamOf(lane)), timing); }

double CudaEngine::clockedSeconds() const {
  float milliseconds = 0;
  driver_.check(driver_.eventElapsedTime(&milliseconds, start_, stop_), timing);
  return static_cast<double>(milliseconds) * 1e-3;
}

} // namespace mdh::runtime

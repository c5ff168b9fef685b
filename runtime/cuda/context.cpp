#include "runtime/cuda/context.h"

namespace mdh::runtime {
namespace {

const char* actionOf(Direction direction) {
  return direction == Direction::ToDevice ? "copy to the device" : "copy from the device";
}

} // namespace

CudaContext::CudaContext(const cu::Driver& driver, const CudaDescription& device)
    : driver_(driver), longestPitch_(device.longestPitch) {
  const SignalsBlocked blocked; // The driver starts threads here.
  driver.check(driver.devicePrimaryCtxRetain(&context_, device.id), "open the device");
  const Scope scope(*this);
  driver.check(driver.ctxGetId(context_, &contextId_), "open the device");
  // A blocking stream would wait for the program's own work in the default stream, and hold it up.
  driver.check(driver.streamCreate(&stream_, cu::streamNonBlocking), "create a stream");
  for (cu::Event* event : {&start_, &stop_})
    driver.check(driver.eventCreate(event, cu::eventDefault), "create an event");
}

CudaContext::Scope::Scope(CudaContext& context) : context_(context) {
  const cu::Driver& driver = context.driver_;
  driver.check(driver.ctxPushCurrent(context.context_), "enter the device's context");
  context.isCurrent_ = true;
  // Otherwise an allocation would spoil a graph that the program is capturing. A fault shows in the next call too.
  driver.threadExchangeStreamCaptureMode(&captureMode_);
}

CudaContext::Scope::~Scope() {
  context_.driver_.threadExchangeStreamCaptureMode(&captureMode_);
  context_.isCurrent_ = false;
  cu::Context popped = nullptr;
  context_.driver_.ctxPopCurrent(&popped);
}

// The handle outlives a reset, but the id does not. On any other failure, opening the device again gives the message.
bool CudaContext::wasReset() const {
  unsigned long long id = 0;
  return driver_.ctxGetId(context_, &id) != cu::success || id != contextId_;
}

void CudaContext::Free::operator()(void* address) const {
  if (context->isCurrent_)
    context->driver_.memFree(reinterpret_cast<uintptr_t>(address)); // If this fails, there is nothing left to do.
}

CudaContext::Memory CudaContext::tryToAllocate(int64_t bytes) {
  cu::Address address = 0;
  const cu::Status status = driver_.memAlloc(&address, static_cast<size_t>(bytes));
  if (status == cu::outOfMemory)
    return nullptr;
  driver_.check(status, "allocate device memory");
  return Memory(reinterpret_cast<void*>(address), {this}); // NOLINT(performance-no-int-to-ptr)
}

void CudaContext::fill(cu::Address address, int64_t bytes, unsigned char value) {
  driver_.check(driver_.memsetD8Async(address, value, static_cast<size_t>(bytes), stream_), "fill device memory");
}

void CudaContext::copyBytes(Direction direction, cu::Address device, int64_t host, int64_t bytes) {
  const auto size = static_cast<size_t>(bytes);
  driver_.check(direction == Direction::ToDevice ? driver_.memcpyHtoDAsync(device, hostPointer(host), size, stream_)
                                                 : driver_.memcpyDtoHAsync(hostPointer(host), device, size, stream_),
                actionOf(direction));
}

// Between host and device a pitch needs no alignment, but it has an upper limit.
void CudaContext::copyRows(Direction direction, cu::Address device, int64_t host, int64_t width, mdh_step rows) {
  if (rows.count == 1 || rows.stride > longestPitch_) {
    for (int64_t offset = 0; offset < rows.count * rows.stride; offset += rows.stride)
      copyBytes(direction, device + static_cast<cu::Address>(offset), host + offset, width);
    return;
  }
  const auto pitch = static_cast<size_t>(rows.stride);
  cu::Copy2D copy{.from = {.memoryType = cu::memoryTypeHost, .host = hostPointer(host), .pitch = pitch},
                  .to = {.memoryType = cu::memoryTypeDevice, .device = device, .pitch = pitch},
                  .width = static_cast<size_t>(width),
                  .height = static_cast<size_t>(rows.count)};
  if (direction == Direction::FromDevice)
    std::swap(copy.from, copy.to);
  driver_.check(driver_.memcpy2DAsync(&copy, stream_), actionOf(direction));
}

void CudaContext::copy(Direction direction, cu::Address device, const PitchedCopy& shape) {
  mdh_step inner = shape.rows;
  mdh_step outer = shape.slices;
  if (outer.count > inner.count && outer.stride <= longestPitch_)
    std::swap(inner, outer);
  for (int64_t offset = 0; offset < outer.count * outer.stride; offset += outer.stride)
    copyRows(direction, device + static_cast<cu::Address>(offset), shape.address + offset, shape.width, inner);
}

void CudaContext::launch(cu::Function function, const mdh_launch& launch, void** arguments) {
  driver_.check(driver_.launchKernel(function, static_cast<unsigned>(launch.groups), 1, 1,
                                     static_cast<unsigned>(launch.items), 1, 1,
                                     static_cast<unsigned>(launch.local_bytes), stream_, arguments, nullptr),
                "launch a kernel");
}

void CudaContext::startClock() { driver_.check(driver_.eventRecord(start_, stream_), "time the kernels"); }

void CudaContext::stopClock() { driver_.check(driver_.eventRecord(stop_, stream_), "time the kernels"); }

double CudaContext::clockedSeconds() const {
  float milliseconds = 0;
  driver_.check(driver_.eventElapsedTime(&milliseconds, start_, stop_), "time the kernels");
  return static_cast<double>(milliseconds) * 1e-3;
}

void CudaContext::wait() { driver_.check(driver_.streamSynchronize(stream_), "finish the device's work"); }

void CudaContext::abandon() noexcept { driver_.streamSynchronize(stream_); } // An error is on its way already.

} // namespace mdh::runtime

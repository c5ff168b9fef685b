// The driver's entry points for errors, devices, contexts, streams and events.
#include "tests/emulator/context.h"

#include <array>
#include <cstdio>
#include <utility>

using namespace mdh::emulator;

namespace {

struct Error {
  Status status;
  const char *name, *meaning;
};

constexpr std::array errors{
    Error{Status::Success, "CUDA_SUCCESS", "no error"},
    Error{Status::InvalidValue, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    Error{Status::OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    Error{Status::NotInitialized, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    Error{Status::NoDevice, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    Error{Status::InvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    Error{Status::InvalidImage, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
    Error{Status::InvalidContext, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    Error{Status::NoBinaryForGpu, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available for the device"},
    Error{Status::InvalidHandle, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    Error{Status::NotFound, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    Error{Status::NotReady, "CUDA_ERROR_NOT_READY", "device not ready"},
    Error{Status::IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
    Error{Status::LaunchOutOfResources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
          "too many resources requested for launch"},
    Error{Status::ContextIsDestroyed, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "context is destroyed"},
    Error{Status::LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    Error{Status::Unknown, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

Status describeError(Status status, const char* Error::* part, const char** text) {
  *text = nullptr;
  for (const Error& error : errors)
    if (error.status == status)
      *text = error.*part;
  return *text != nullptr ? Status::Success : Status::InvalidValue;
}

template <class To, class From> Status answer(To* place, From value) {
  if (place == nullptr)
    return Status::InvalidValue;
  *place = static_cast<To>(value);
  return Status::Success;
}

std::optional<std::uint64_t> deviceAttribute(int attribute) {
  const std::pair<int, std::uint64_t> values[] = {
      {1, mostThreads},                 // MAX_THREADS_PER_BLOCK
      {5, settings().maxGrid},          // MAX_GRID_DIM_X
      {8, mostSharedBytes},             // MAX_SHARED_MEMORY_PER_BLOCK
      {10, warpSize},                   // WARP_SIZE
      {11, settings().maxPitch},        // MAX_PITCH
      {12, 65536},                      // MAX_REGISTERS_PER_BLOCK
      {13, 1000000},                    // CLOCK_RATE, in kHz
      {16, settings().multiprocessors}, // MULTIPROCESSOR_COUNT
      {18, 0},                          // INTEGRATED
      {20, 0},                          // COMPUTE_MODE
      {39, 2048},                       // MAX_THREADS_PER_MULTIPROCESSOR
      {75, settings().capability / 10}, // COMPUTE_CAPABILITY_MAJOR
      {76, settings().capability % 10}, // COMPUTE_CAPABILITY_MINOR
      {97, mostSharedBytesOnRequest()}, // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
  };
  for (const auto& [number, value] : values)
    if (number == attribute)
      return value;
  return std::nullopt;
}

Status noSuchHandle() { return refuse(Status::InvalidHandle, "the handle is not of the current context"); }

Status eventCall(const char* function, Event* event, Stream* stream, const std::function<void(Context&)>& body) {
  return contextCall(function, stream, "", [&](Context& context) {
    if (findHandle(context.events, event) == nullptr)
      return noSuchHandle();
    body(context);
    return Status::Success;
  });
}

void reset(Context& context) {
  context.streams.synchronizeAll();
  const unsigned references = context.references;
  context = {};
  context.references = references;
}

} // namespace

MDH_ENTRY_POINT Status cuGetErrorName(Status status, const char** text) {
  return describeError(status, &Error::name, text);
}
MDH_ENTRY_POINT Status cuGetErrorString(Status status, const char** text) {
  return describeError(status, &Error::meaning, text);
}

MDH_ENTRY_POINT Status cuInit(unsigned flags) {
  return anyCall(__func__, [&] { return flags == 0 ? initialize() : Status::InvalidValue; });
}
MDH_ENTRY_POINT Status cuDriverGetVersion(int* version) {
  return anyCall(__func__, [&] { return answer(version, 13000); });
}

MDH_ENTRY_POINT Status cuDeviceGetCount(int* count) {
  return driverCall(__func__, [&] { return answer(count, settings().devices); });
}
MDH_ENTRY_POINT Status cuDeviceGet(int* device, int ordinal) {
  return deviceCall(__func__, ordinal, [&](Context&) { return answer(device, ordinal); });
}
MDH_ENTRY_POINT Status cuDeviceGetName(char* name, int size, int device) {
  return deviceCall(__func__, device, [&](Context&) {
    std::snprintf(name, size, "MDH CUDA emulator %s", MDH_FINGERPRINT);
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  return deviceCall(__func__, device, [&](Context&) { return answer(bytes, settings().memory); });
}
MDH_ENTRY_POINT Status cuDeviceGetAttribute(int* value, int attribute, int device) {
  return deviceCall(__func__, device, [&](Context&) {
    const auto known = deviceAttribute(attribute);
    return known ? answer(value, *known)
                 : refuse(Status::InvalidValue, concat("device attribute ", attribute, " is not emulated"));
  });
}

MDH_ENTRY_POINT Status cuDevicePrimaryCtxRetain(Context** handle, int device) {
  return deviceCall(__func__, device, [&](Context& context) {
    static std::uint64_t ids = 0;
    ++context.references;
    if (context.id == 0)
      context.id = ++ids;
    return answer(handle, &context);
  });
}
MDH_ENTRY_POINT Status cuDevicePrimaryCtxRelease_v2(int device) {
  return deviceCall(__func__, device, [&](Context& context) {
    if (context.references == 0)
      return Status::InvalidContext;
    if (--context.references == 0)
      reset(context);
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuDevicePrimaryCtxReset_v2(int device) {
  return deviceCall(__func__, device, [&](Context& context) {
    reset(context);
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuCtxGetId(const Context* context, unsigned long long* id) {
  return driverCall(__func__, [&] {
    if (context == nullptr && !contextStack().empty())
      context = contextStack().back();
    if (context == nullptr)
      return Status::InvalidContext;
    return context->id != 0 ? answer(id, context->id) : Status::ContextIsDestroyed;
  });
}
MDH_ENTRY_POINT Status cuCtxPushCurrent_v2(Context* handle) {
  return driverCall(__func__, [&] {
    for (Context& context : primaryContexts())
      if (&context == handle) {
        contextStack().push_back(handle);
        return Status::Success;
      }
    return refuse(Status::InvalidContext, "cuCtxPushCurrent: that is no context");
  });
}
MDH_ENTRY_POINT Status cuCtxPopCurrent_v2(Context** handle) {
  return driverCall(__func__, [&] {
    if (contextStack().empty())
      return refuse(Status::InvalidContext, "cuCtxPopCurrent: this thread has no current context");
    answer(handle, contextStack().back());
    contextStack().pop_back();
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuCtxGetCurrent(Context** handle) {
  return driverCall(__func__, [&] { return answer(handle, contextStack().empty() ? nullptr : contextStack().back()); });
}
MDH_ENTRY_POINT Status cuCtxSynchronize() {
  return contextCall(__func__, nullptr, "", [](Context& context) {
    context.streams.synchronizeAll();
    return Status::Success;
  });
}

MDH_ENTRY_POINT Status cuThreadExchangeStreamCaptureMode(int* mode) {
  static thread_local int current = 0;
  return driverCall(__func__, [&] { return answer(mode, std::exchange(current, *mode)); });
}
MDH_ENTRY_POINT Status cuStreamCreate(Stream** stream, unsigned flags) {
  constexpr unsigned nonBlocking = 1;
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    return answer(stream, context.streams.create((flags & nonBlocking) == 0));
  });
}
MDH_ENTRY_POINT Status cuStreamDestroy_v2(Stream* stream) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    return context.streams.destroy(stream) ? Status::Success : noSuchHandle();
  });
}
MDH_ENTRY_POINT Status cuStreamSynchronize(Stream* stream) {
  return contextCall(__func__, stream, "", [&](Context& context) {
    context.streams.synchronize(stream);
    return Status::Success;
  });
}
/// Work that it finds goes on to end, or a loop that polls would not.
MDH_ENTRY_POINT Status cuStreamQuery(Stream* stream) {
  return contextCall(__func__, stream, "", [&](Context& context) {
    const std::shared_ptr<Command> last = context.streams.find(stream)->last;
    const bool wasDone = !last || last->isDone;
    complete(last);
    return wasDone ? Status::Success : Status::NotReady;
  });
}
MDH_ENTRY_POINT Status cuStreamWaitEvent(Stream* stream, Event* event, unsigned /*flags*/) {
  return eventCall(__func__, event, stream,
                   [&](Context& context) { context.streams.enqueue(stream, nullptr, event->record); });
}

MDH_ENTRY_POINT Status cuEventCreate(Event** event, unsigned flags) {
  constexpr unsigned disableTiming = 2;
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    return answer(event, &context.events.emplace_back(Event{(flags & disableTiming) == 0, nullptr}));
  });
}
MDH_ENTRY_POINT Status cuEventDestroy_v2(Event* event) {
  return eventCall(__func__, event, nullptr, [&](Context& context) {
    context.events.remove_if([&](const Event& other) { return &other == event; });
  });
}
MDH_ENTRY_POINT Status cuEventRecord(Event* event, Stream* stream) {
  return eventCall(__func__, event, stream,
                   [&](Context& context) { event->record = context.streams.enqueue(stream, nullptr); });
}
MDH_ENTRY_POINT Status cuEventSynchronize(Event* event) {
  return eventCall(__func__, event, nullptr, [&](Context&) { complete(event->record); });
}
MDH_ENTRY_POINT Status cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    for (const Event* event : {start, end}) {
      if (findHandle(context.events, event) == nullptr || !event->record || !event->isTimed)
        return refuse(Status::InvalidHandle, "cuEventElapsedTime: an event was not timed in the current context");
      if (!event->record->isDone)
        return refuse(Status::NotReady, "cuEventElapsedTime: the host has not waited for an event");
    }
    return answer(milliseconds, end->record->milliseconds - start->record->milliseconds);
  });
}

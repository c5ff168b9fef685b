// The devices, each with its primary context, and the checks that the driver's entry points share.
#pragma once

#include "tests/emulator/memory.h"
#include "tests/emulator/module.h"
#include "tests/emulator/stream.h"
#include "tests/emulator/support.h"

#include <functional>
#include <list>

namespace mdh::emulator {

struct Context {
  unsigned references = 0;
  std::uint64_t id = 0; ///< Zero while it is not active: before it is retained, and after a reset.
  Memory memory;
  std::list<Module> modules;
  Streams streams;
  std::list<Event> events;
};

/// The element of `list` that a handle points to, or null.
template <class T> T* findHandle(std::list<T>& list, const void* handle) {
  for (T& element : list)
    if (&element == handle)
      return &element;
  return nullptr;
}

Status initialize();
std::span<Context> primaryContexts();
/// Of the calling thread. The last is current.
std::vector<Context*>& contextStack();
/// The device whose memory, or pinned or managed memory, holds the address; or null.
Context* ownerOf(const void* address);
/// Empty for pageable memory.
std::optional<MemoryKind> kindOf(const void* address);
bool isDeviceMemory(const void* address);

/// An entry point that works at any time.
Status anyCall(const char* function, const std::function<Status()>& body);
/// One that needs `cuInit`.
Status driverCall(const char* function, const std::function<Status()>& body);
/// One that takes a device.
Status deviceCall(const char* function, int device, const std::function<Status(Context&)>& body);
/// One that needs a current context, and takes a stream of it or null. `detail` goes to the log.
Status contextCall(const char* function, const void* stream, const std::string& detail,
                   const std::function<Status(Context&)>& body);

} // namespace mdh::emulator

// OpenCL's functions, loaded when they are first needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

// The tags of the real headers, so that the types are the very same.
// NOLINTBEGIN(readability-identifier-naming)
struct _cl_platform_id;
struct _cl_device_id;
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_program;
struct _cl_kernel;
struct _cl_event;
// NOLINTEND(readability-identifier-naming)

namespace mdh::runtime::cl {

using Status = int32_t;
using Platform = _cl_platform_id*;
using DeviceId = _cl_device_id*;
using Context = _cl_context*;
using Queue = _cl_command_queue*;
using Memory = _cl_mem*;
using Program = _cl_program*;
using Kernel = _cl_kernel*;
using Event = _cl_event*;

#define MDH_CL_CONSTANT(name, symbol, value) inline constexpr auto name = value;
#include "runtime/opencl/api.def"

struct Api {
#define MDH_CL_FUNCTION(name, symbol, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
#include "runtime/opencl/api.def"
};

/// The functions of the system's OpenCL library, which stays loaded. Null if there is no such library.
const Api* loadApi();

/// The code's name and what it means.
std::string explain(Status status);

/// Throws an Error unless the status is success. `action` completes "cannot ...".
void check(Status status, std::string_view action);

/// A failed release leaves nothing to do, so its status is the one that is ignored.
template <class Handle> struct Release {
  Status (*release)(Handle) = nullptr;
  void operator()(Handle handle) const { release(handle); }
};
template <class Handle> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Handle>>;

/// Calls one of the functions that return a handle and take a pointer to a status last.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(std::string_view action, Status (*release)(Handle), Create function, Arguments... arguments) {
  Status status = success;
  Handle handle = function(arguments..., &status);
  check(status, action);
  return Owned<Handle>(handle, {release});
}

/// Calls one of the clGet...Info functions for a value of fixed size.
template <class T, class Get, class... Arguments> T query(Get function, Arguments... arguments) {
  T value{};
  check(function(arguments..., sizeof value, &value, nullptr), "query the driver");
  return value;
}

template <class Get, class... Arguments> std::string queryBytes(Get function, Arguments... arguments) {
  size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "query the driver");
  std::string bytes(size, '\0');
  if (size != 0)
    check(function(arguments..., size, bytes.data(), nullptr), "query the driver");
  return bytes;
}

template <class Get, class... Arguments> std::string queryText(Get function, Arguments... arguments) {
  const std::string text = queryBytes(function, arguments...);
  return text.substr(0, text.find('\0'));
}

} // namespace mdh::runtime::cl

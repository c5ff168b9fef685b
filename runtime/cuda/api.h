// The functions of the CUDA driver and of NVRTC, loaded when they are first needed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>

// The tags of the real headers, so that the types are the very same.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUstream_st;
struct CUevent_st;
struct CUmod_st;
struct CUfunc_st;
struct _nvrtcProgram;
// NOLINTEND(readability-identifier-naming)

namespace mdh::runtime::cu {

using Enumerator = unsigned; ///< Any of the headers' enumerations.
using Status = Enumerator;
using DeviceId = int;
using Address = unsigned long long;
using Context = CUctx_st*;
using Stream = CUstream_st*;
using Event = CUevent_st*;
using Module = CUmod_st*;
using Function = CUfunc_st*;
using Program = _nvrtcProgram*;

/// CUDA_MEMCPY2D.
struct Copy2D {
  struct Side {
    size_t x = 0, y = 0;
    Enumerator memoryType = 0;
    void* host = nullptr;
    Address device = 0;
    void* array = nullptr;
    size_t pitch = 0;
  };
  Side from, to;
  size_t width = 0, height = 0;
};

#define MDH_CU_CONSTANT(name, symbol, value) inline constexpr Enumerator name = value;
#include "runtime/cuda/api.def"

struct Driver {
#define MDH_CU_FUNCTION(name, symbol, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
#include "runtime/cuda/api.def"

  /// Throws an Error unless the status is success. `action` completes "cannot ...".
  void check(Status status, std::string_view action) const;
};

struct Nvrtc {
#define MDH_NVRTC_FUNCTION(name, symbol, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
#include "runtime/cuda/api.def"

  void check(Status status, std::string_view action) const;
};

/// The system's driver, which stays loaded. Null if there is none; an Error if it is too old.
const Driver* loadDriver();

/// Takes a name or a path, as dlopen does. Gives nothing if there is no such library, or if it is too old.
std::optional<Nvrtc> loadNvrtc(const std::string& file);

} // namespace mdh::runtime::cu

// The functions that generated code calls. No exception and no change to errno gets past them.
#include "mdh/cuda.h"
#include "runtime/mpi/job.h"
#include "runtime/regions/region.h"
#include "runtime/runtime.h"
#include "runtime/threads_own.h"

#include <cerrno>
#include <cstdlib>
#include <new>

namespace mdh::runtime {
namespace {

Runtime& processRuntime() {
  static std::atomic<Runtime*> runtime{nullptr};
  return makeOnce(runtime, [] {
    const CancellationDeferred deferred;
    return std::make_unique<Runtime>(readProcessSettings());
  });
}

template <class Action> void calledFromC(Action action) {
  const int saved = errno;
  try {
    action();
  } catch (const std::bad_alloc&) {
    stopWithError("out of memory");
  } catch (const std::exception& error) {
    stopWithError(error.what());
  }
  errno = saved;
}

/// Only rank 0 may reach `main`. In a bundle the priority puts this before the program's own constructors.
[[gnu::constructor(101)]] void joinMpiJob() {
  if (const char* device = secure_getenv("MDH_DEVICE"); device != nullptr && std::string_view(device) == "mpi")
    calledFromC([] { mpi::joinJob(readProcessSettings()); });
}

struct ThreadsRegion : Region {
  ThreadsRegion() : Region(processRuntime()) {}
};

Region& regionAt(mdh_region* region) { return static_cast<Region&>(*region); } // NOLINT(*-static-cast-downcast)

} // namespace
} // namespace mdh::runtime

using mdh::runtime::calledFromC;
using mdh::runtime::regionAt;
using mdh::runtime::spanAt;

[[gnu::visibility("default")]] int mdh1_begin(mdh_call* call, const mdh_nest* nest, const mdh_value* arguments) {
  bool ran = false;
  calledFromC([&] { ran = mdh::runtime::processRuntime().begin(*call, *nest, arguments); });
  return ran ? 0 : 1;
}

[[gnu::visibility("default")]] void mdh1_end(mdh_call* call) {
  calledFromC([&] { mdh::runtime::processRuntime().end(*call); });
}

[[gnu::visibility("default")]] void mdh1_share(mdh_cpu_kernel* const* kernel, const mdh_value* values,
                                               void* const* buffers, unsigned groups) {
  calledFromC(
      [&] { mdh::runtime::processRuntime().share(kernel, {.values = values, .buffers = buffers, .groups = groups}); });
}

[[gnu::visibility("default")]] mdh_region* mdh1_region() {
  mdh_region* region = nullptr;
  calledFromC([&] { region = &mdh::runtime::ThreadsOwn<mdh::runtime::ThreadsRegion>::shared(); });
  return region;
}

// NOLINTNEXTLINE(readability-identifier-naming): as in the C header
[[gnu::visibility("default")]] int mdh1_begin_in(mdh_region* region, mdh_call* call, unsigned long call_bytes,
                                                 const mdh_region_nest* nest, const mdh_value* arguments) {
  bool ran = false;
  calledFromC([&] { ran = regionAt(region).begin(*call, spanAt(call, call_bytes), *nest, arguments); });
  return ran ? 0 : 1;
}

[[gnu::visibility("default")]] void mdh1_touch(mdh_region* region, const volatile void* address, unsigned long bytes,
                                               int use) {
  if (!regionAt(region).allows(spanAt(address, bytes), static_cast<unsigned>(use)))
    calledFromC([&] { regionAt(region).touch(spanAt(address, bytes), static_cast<unsigned>(use)); });
}

[[gnu::visibility("default")]] void mdh1_touch_string(mdh_region* region, const char* string) {
  calledFromC([&] { regionAt(region).touchString(string); });
}

// NOLINTNEXTLINE(readability-identifier-naming): as in the C header
[[gnu::visibility("default")]] void mdh1_release(mdh_region* region, void* block, int keeps_contents) {
  calledFromC([&] { regionAt(region).release(block, keeps_contents != 0); });
}

[[gnu::visibility("default")]] void mdh1_expire(const mdh_lifetime* variable) {
  if (variable->region->is_busy != 0)
    calledFromC([&] { regionAt(variable->region).forget(spanAt(variable->address, variable->bytes)); });
}

[[gnu::visibility("default")]] void mdh1_wait(mdh_region* region) {
  calledFromC([&] { regionAt(region).wait(); });
}

[[gnu::visibility("default")]] void mdh1_finish(mdh_region* const* region) {
  calledFromC([&] { regionAt(*region).finish(); });
}

[[gnu::visibility("default")]] CUstream_st* mdh1_set_cuda_stream(CUstream_st* stream) {
  return std::exchange(mdh::runtime::programStream(), stream);
}

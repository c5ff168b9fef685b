// The functions that generated code calls. No exception and no change to errno gets past them.
#include "runtime/runtime.h"

#include <cerrno>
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

} // namespace
} // namespace mdh::runtime

[[gnu::visibility("default")]] int mdh1_begin(mdh_call* call, const mdh_nest* nest, const mdh_value* arguments) {
  bool ran = false;
  mdh::runtime::calledFromC([&] { ran = mdh::runtime::processRuntime().begin(*call, *nest, arguments); });
  return ran ? 0 : 1;
}

[[gnu::visibility("default")]] void mdh1_end(mdh_call* call) {
  mdh::runtime::calledFromC([&] { mdh::runtime::processRuntime().end(*call); });
}

[[gnu::visibility("default")]] void mdh1_share(mdh_cpu_kernel* const* kernel, const mdh_value* values,
                                               void* const* buffers, unsigned groups) {
  mdh::runtime::calledFromC(
      [&] { mdh::runtime::processRuntime().share(kernel, {.values = values, .buffers = buffers, .groups = groups}); });
}

#include "runtime/opencl/api.h"

#include "runtime/support.h"

#include <dlfcn.h>

namespace mdh::runtime::cl {
namespace {

template <class Function> void bind(Function*& function, void* library, const char* symbol) {
  function = reinterpret_cast<Function*>(dlsym(library, symbol));
  if (function == nullptr)
    throw Error(std::string("libOpenCL.so.1 lacks ") + symbol + "; install a loader for OpenCL 1.2 or later");
}

} // namespace

const Api* loadApi() {
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    return nullptr;
  static std::atomic<Api*> loaded{nullptr};
  return &makeOnce(loaded, [&] {
    auto api = std::make_unique<Api>();
#define MDH_CL_FUNCTION(name, symbol, ...) bind(api->name, library, #symbol);
#include "runtime/opencl/api.def"
    return api;
  });
}

std::string explain(Status status) {
  switch (status) {
#define MDH_CL_ERROR(symbol, value, meaning)                                                                           \
  case value:                                                                                                          \
    return meaning " (" #symbol ")";
#include "runtime/opencl/api.def"
  default:
    return "the driver gave its own error code " + std::to_string(status);
  }
}

void check(Status status, std::string_view action) {
  if (status != success)
    throw Error("cannot " + std::string(action) + ": " + explain(status));
}

} // namespace mdh::runtime::cl

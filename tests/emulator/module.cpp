#include "tests/emulator/module.h"

#include "tests/emulator/image.h"
#include "tests/emulator/support.h"

#include <dlfcn.h>

namespace mdh::emulator {

std::size_t Kernel::sharedBytes() const {
  std::size_t bytes = 0;
  for (const auto& array : shared)
    bytes += array.size();
  return bytes;
}

Module::Module(std::string_view library, unsigned architecture) {
  // The loader would take a name that it has seen before for the same library.
  static unsigned loads = 0;
  const Scratch scratch;
  handle_ = dlopen(scratch.write(concat("module-", ++loads, ".so"), library).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr)
    die(concat("cannot load a module: ", dlerror()));
  auto* link = static_cast<Link*>(dlsym(handle_, "mdh_emulator_link"));
  Dl_info place{};
  dladdr(link, &place);
  const std::vector<SharedArray> arrays = sharedArraysOf(library);
  for (const auto* entry = static_cast<const KernelEntry*>(dlsym(handle_, "mdh_emulator_kernels"));
       entry->name != nullptr; ++entry) {
    const auto bound = std::min<std::uint64_t>(entry->maxThreads, settings().functionThreads);
    Kernel kernel{entry->name,
                  entry->run,
                  entry->parameterSizes,
                  static_cast<unsigned>(std::min<std::uint64_t>(bound, mostThreads)),
                  {},
                  link,
                  architecture};
    for (const SharedArray& array : arrays)
      if (array.kernel == kernel.name)
        kernel.shared.emplace_back(static_cast<unsigned char*>(place.dli_fbase) + array.offset, array.bytes);
    kernel.mostDynamicSharedBytes = mostSharedBytes - kernel.sharedBytes();
    kernels_.push_back(std::move(kernel));
  }
}

Module::~Module() { dlclose(handle_); }

} // namespace mdh::emulator

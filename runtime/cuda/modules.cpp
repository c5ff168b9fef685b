#include "runtime/cuda/modules.h"

#include "runtime/cuda/exit_guard.h"

namespace mdh::runtime {
namespace {

/// By default NVRTC keeps subnormals, and rounds division and square roots correctly.
std::string optionsFor(const mdh_kernel& kernel) {
  std::string options = "--std=c++17 -w -DMDH_VECTOR_BYTES=16";
  if (kernel.options != nullptr && *kernel.options != '\0')
    options.append(" ").append(kernel.options);
  return options;
}

} // namespace

CudaModules::CudaModules(const cu::Driver& driver, const CudaDescription& device, const CudaCompiler& compiler,
                         KernelCache cache)
    : driver_(driver), compiler_(compiler),
      identity_("CUDA " + std::to_string(device.driverVersion) + "\n" + device.name + "\n" + compiler.identity()),
      cache_(std::move(cache)) {}

const CudaKernel& CudaModules::kernel(const Call& call, unsigned index) {
  const std::pair<const NestState*, unsigned> key{&call.state(), index};
  if (const auto known = kernels_.find(key); known != kernels_.end())
    return known->second;
  const mdh_kernel& described = call.kernels()[index];
  const std::string options = optionsFor(described);
  cu::Module& module = modules_[{&call.state(), options}];
  if (module == nullptr)
    module = build(call.nest().cuda_source, options);

  const std::string action = std::string("load kernel '") + described.name + "'";
  cu::Function function = nullptr;
  driver_.check(driver_.moduleGetFunction(&function, module, described.name), action);
  const auto attribute = [&](cu::Enumerator which) {
    int value = 0;
    driver_.check(driver_.funcGetAttribute(&value, which, function), action);
    return value;
  };
  const KernelLimits limits{.mostItems = attribute(cu::functionMaxThreadsPerBlock),
                            .ownLocalBytes = attribute(cu::functionSharedSizeBytes)};
  return kernels_[key] = {.function = function, .limits = limits};
}

cu::Module CudaModules::build(const char* source, const std::string& options) const {
  const ProgramKey key{.device = identity_, .options = options, .source = source};
  cu::Module module = nullptr;
  if (const std::optional<std::string> cached = cache_.load(key))
    if (driver_.moduleLoadData(&module, cached->c_str()) == cu::success)
      return module;
  ExitGuard::refuseIfExiting();
  const std::string image = compiler_.compile(source, options);
  ExitGuard::watch();
  driver_.check(driver_.moduleLoadData(&module, image.c_str()), "load the built kernels");
  cache_.store(key, image);
  return module;
}

} // namespace mdh::runtime

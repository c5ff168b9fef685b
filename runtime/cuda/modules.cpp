#include "runtime/cuda/modules.h"

#include "runtime/exit_guard.h"

namespace mdh::runtime {
namespace {

/// By default NVRTC keeps subnormals, and rounds division and square roots correctly.
std::string optionsFor(const KernelText& kernel) {
  std::string options = "--std=c++17 -w -DMDH_VECTOR_BYTES=16";
  if (!kernel.options.empty())
    options.append(" ").append(kernel.options);
  return options;
}

} // namespace

CudaModules::CudaModules(const cu::Driver& driver, const CudaDescription& device, const CudaCompiler& compiler,
                         KernelCache cache)
    : driver_(driver), compiler_(compiler), mostSharedBytes_(device.facts.matrix_local_bytes),
      identity_("CUDA " + std::to_string(device.driverVersion) + "\n" + device.name + "\n" + compiler.identity()),
      cache_(std::move(cache)) {}

const CudaKernel& CudaModules::kernel(const Call& call, unsigned index) {
  const CudaKernel* known = find(call.state(), index);
  return known != nullptr ? *known : build({call, index, call.nest().cuda_source});
}

const CudaKernel* CudaModules::find(const NestState& nest, unsigned index) const {
  const auto known = kernels_.find({&nest, index});
  return known != kernels_.end() ? &known->second : nullptr;
}

const CudaKernel& CudaModules::build(const KernelText& text) {
  const std::string options = optionsFor(text);
  cu::Module& module = modules_[{text.nest, options}];
  if (module == nullptr)
    module = buildModule(text.source.c_str(), options);

  const std::string action = "load kernel '" + text.name + "'";
  cu::Function function = nullptr;
  driver_.check(driver_.moduleGetFunction(&function, module, text.name.c_str()), action);
  const auto attribute = [&](cu::Enumerator which) {
    int value = 0;
    driver_.check(driver_.funcGetAttribute(&value, which, function), action);
    return value;
  };
  const KernelLimits limits{.mostItems = attribute(cu::functionMaxThreadsPerBlock),
                            .ownLocalBytes = attribute(cu::functionSharedSizeBytes)};
  if (text.takesLocal && mostSharedBytes_ > 0)
    driver_.check(driver_.funcSetAttribute(function, cu::functionMaxDynamicSharedSizeBytes,
                                           static_cast<int>(mostSharedBytes_ - limits.ownLocalBytes)),
                  action);
  return kernels_[{text.nest, text.index}] = {.function = function, .limits = limits};
}

cu::Module CudaModules::buildModule(const char* source, const std::string& options) const {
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

#pragma once

#include "runtime/cuda/compiler.h"
#include "runtime/driver_device.h"
#include "runtime/kernel_cache.h"

#include <map>

namespace mdh::runtime {

struct CudaKernel {
  cu::Function function = nullptr;
  KernelLimits limits;
};

/// The kernels of one context, built when they are first launched. The context must be current.
class CudaModules {
public:
  CudaModules(const cu::Driver& driver, const CudaDescription& device, const CudaCompiler& compiler, KernelCache cache);

  const CudaKernel& kernel(const Call& call, unsigned index);
  /// Null unless it is built.
  [[nodiscard]] const CudaKernel* find(const NestState& nest, unsigned index) const;
  const CudaKernel& build(const KernelText& text);

private:
  [[nodiscard]] cu::Module buildModule(const char* source, const std::string& options) const;

  const cu::Driver& driver_;
  const CudaCompiler& compiler_;
  int64_t mostSharedBytes_;
  std::string identity_; ///< Changes whenever a built module may no longer fit.
  KernelCache cache_;
  std::map<std::pair<const NestState*, std::string>, cu::Module> modules_;
  std::map<std::pair<const NestState*, unsigned>, CudaKernel> kernels_;
};

} // namespace mdh::runtime

#pragma once

#include "runtime/driver_device.h"
#include "runtime/kernel_cache.h"
#include "runtime/opencl/catalog.h"

#include <map>

namespace mdh::runtime {

struct OpenClKernel {
  cl::Owned<cl::Kernel> handle;
  KernelLimits limits;
};

/// The kernels of one device, built when they are first launched. One thread at a time.
class OpenClPrograms {
public:
  OpenClPrograms(const cl::Api& api, const OpenClDescription& device, cl::Context context, KernelCache cache)
      : api_(api), device_(device), context_(context), cache_(std::move(cache)) {}

  const OpenClKernel& kernel(const Call& call, unsigned index);
  /// Null unless it is built.
  [[nodiscard]] const OpenClKernel* find(const NestState& nest, unsigned index) const;
  const OpenClKernel& build(const KernelText& text);

private:
  cl::Program program(const KernelText& text);
  [[nodiscard]] cl::Owned<cl::Program> buildFromCache(const ProgramKey& key, const std::string& options) const;
  [[nodiscard]] cl::Owned<cl::Program> buildFromSource(const char* source, const std::string& options) const;
  [[nodiscard]] std::string binaryOf(cl::Program program) const;

  const cl::Api& api_;
  const OpenClDescription& device_;
  cl::Context context_;
  KernelCache cache_;
  std::map<std::pair<const NestState*, std::string>, cl::Owned<cl::Program>> programs_;
  std::map<std::pair<const NestState*, unsigned>, OpenClKernel> kernels_;
};

} // namespace mdh::runtime

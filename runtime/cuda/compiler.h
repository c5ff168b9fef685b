#pragma once

#include "runtime/cuda/catalog.h"

namespace mdh::runtime {

using NvrtcLoader = std::function<std::optional<cu::Nvrtc>(const std::string& file)>;

/// An NVRTC that suits one device and its driver.
class CudaCompiler {
public:
  /// Asks the loader first, and then looks in the toolkits. Throws an Error if no library suits.
  CudaCompiler(const CudaDescription& device, const std::vector<std::string>& toolkits, const NvrtcLoader& load);

  /// NVRTC's version and the target, such as "NVRTC 13.0 for sm_90".
  [[nodiscard]] std::string identity() const { return version_ + " for " + target_; }

  /// Gives a cubin, or PTX for a device that NVRTC does not know. `options` are separated by single spaces.
  [[nodiscard]] std::string compile(const char* source, const std::string& options) const;

private:
  std::string adopt(const cu::Nvrtc& nvrtc, const CudaDescription& device);

  cu::Nvrtc nvrtc_;
  std::string version_, target_;
  bool knowsDevice_ = false;
};

} // namespace mdh::runtime

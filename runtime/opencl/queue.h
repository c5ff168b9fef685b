#pragma once

#include "runtime/opencl/catalog.h"
#include "runtime/transfer_plan.h"

namespace mdh::runtime {

/// A device's context and its in-order queue. Commands only start the work; `wait` ends it. One thread at a time.
class OpenClQueue : Pinned {
public:
  OpenClQueue(const cl::Api& api, const OpenClDescription& device);

  [[nodiscard]] cl::Context context() const { return context_.get(); }

  /// Whether the device works directly on host memory that it is given, at any alignment.
  bool probeSharedMemory();

  [[nodiscard]] cl::Owned<cl::Memory> allocate(int64_t bytes) const;
  [[nodiscard]] cl::Owned<cl::Memory> wrapHostMemory(Span span, bool writable) const;

  void fill(cl::Memory memory, int64_t bytes, unsigned char value);
  /// The memory's first byte stands for the host address `origin`.
  void copyToDevice(cl::Memory memory, int64_t origin, const PitchedCopy& copy);
  void copyFromDevice(cl::Memory memory, int64_t origin, const PitchedCopy& copy);
  void launch(cl::Kernel kernel, const mdh_launch& launch);

  /// Throws an Error if any command has failed.
  void wait();
  /// After an error: makes sure that no command touches the host's memory any more.
  void abandon() noexcept;

private:
  template <class Enqueue, class... Arguments> void enqueue(const char* action, Enqueue call, Arguments... arguments);
  template <class Plain, class Pitched>
  void transfer(const char* action, Plain plain, Pitched pitched, cl::Memory memory, int64_t origin,
                const PitchedCopy& copy);

  const cl::Api& api_;
  cl::Owned<cl::Context> context_;
  cl::Owned<cl::Queue> queue_;
  std::vector<cl::Owned<cl::Event>> pending_;
};

} // namespace mdh::runtime

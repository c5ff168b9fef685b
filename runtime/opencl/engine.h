#pragma once

#include "runtime/engine.h"
#include "runtime/opencl/programs.h"

namespace mdh::runtime {

/// A device's context, and an in-order queue for each lane.
class OpenClEngine final : public Engine {
public:
  OpenClEngine(const cl::Api& api, OpenClDescription device, const Settings& settings);

  [[nodiscard]] const OpenClDescription& device() const { return device_; }
  OpenClPrograms& programs() { return programs_; }

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const mdh_device_facts& facts() const override { return device_.facts; }
  bool choose(Call& call) override;
  DeviceMemory tryToAllocate(int64_t bytes) override;
  std::optional<BorrowedMemory> borrow(const Allocation& allocation) override;
  void fill(Lane lane, void* memory, int64_t bytes, unsigned char value) override;
  bool copy(Lane lane, Direction direction, DeviceAddress device, const PitchedCopy& shape) override;
  void copyWithin(Lane lane, DeviceAddress to, DeviceAddress from, int64_t bytes) override;
  void launch(Lane lane, const Call& call, std::span<const DeviceAddress> buffers) override;
  std::unique_ptr<Marker> mark(Lane lane) override;
  void finish(Lane lane) override;
  void abandon() noexcept override;
  void startClock(Lane lane) override;
  void stopClock(Lane lane) override;
  [[nodiscard]] double clockedSeconds() const override { return clockedSeconds_; }

private:
  using Events = std::vector<cl::Owned<cl::Event>>;
  class EventsMarker;
  struct LaneState {
    cl::Owned<cl::Queue> queue;
    Events unmarked; ///< One for each command, since clFinish need not report one that failed.
  };

  /// Whether the device works directly on host memory that it is given, at any alignment.
  bool probeSharedMemory();
  [[nodiscard]] DeviceMemory wrapHostMemory(Span span, bool writable) const;
  cl::Queue queueOf(Lane lane);
  void await(const Events& events) const;
  template <class Enqueue, class... Arguments>
  void enqueue(Lane lane, const char* action, Enqueue call, Arguments... arguments);
  template <class Plain, class Pitched>
  void transfer(Lane lane, const char* action, Plain plain, Pitched pitched, DeviceAddress device,
                const PitchedCopy& copy);

  const cl::Api& api_;
  OpenClDescription device_;
  Traits traits_;
  cl::Owned<cl::Context> context_;
  std::array<LaneState, laneCount> lanes_;
  OpenClPrograms programs_;
  int64_t clockStart_ = 0;
  double clockedSeconds_ = 0;
};

} // namespace mdh::runtime

#pragma once

#include "runtime/cuda/modules.h"
#include "runtime/cuda/staging.h"
#include "runtime/engine.h"

namespace mdh::runtime {

/// A device's primary context, which the program may use too, and streams of our own in it. They live until the
/// process ends or the program resets the device.
class CudaEngine final : public Engine {
public:
  CudaEngine(const cu::Driver& driver, const CudaDescription& device, CudaModules modules);

  /// Makes the context current, as the commands need, and afterwards restores the thread's own CUDA state.
  class Scope : Pinned {
  public:
    explicit Scope(CudaEngine& engine);
    ~Scope();

  private:
    CudaEngine& engine_;
    cu::Enumerator captureMode_ = cu::captureModeRelaxed;
  };

  /// Whether the program has reset the device, which destroys all that was made here. Needs no Scope.
  [[nodiscard]] bool wasReset() const;
  CudaModules& modules() { return modules_; }

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const mdh_device_facts& facts() const override { return facts_; }
  bool choose(Call& call) override;
  /// The memory is freed only within a Scope. Outside of one, the context is gone or about to go.
  DeviceMemory tryToAllocate(int64_t bytes) override;
  std::optional<BorrowedMemory> borrow(const Allocation& allocation) override;
  void fill(Lane lane, void* memory, int64_t bytes, unsigned char value) override;
  bool copy(Lane lane, Direction direction, DeviceAddress device, const PitchedCopy& shape) override;
  void copyWithin(Lane lane, DeviceAddress to, DeviceAddress from, int64_t bytes) override;
  void launch(Lane lane, const Call& call, std::span<const DeviceAddress> buffers) override;
  void followProgram(Lane lane) override;
  bool leadProgram(Lane lane) override;
  std::unique_ptr<Marker> mark(Lane lane) override;
  void finish(Lane lane) override;
  void abandon() noexcept override;
  void startClock(Lane lane) override;
  void stopClock(Lane lane) override;
  [[nodiscard]] double clockedSeconds() const override;

private:
  class EventMarker;
  /// The rows of one copy.
  struct Rows {
    cu::Address device;
    int64_t host, width, count, devicePitch, hostPitch;
  };

  cu::Stream streamOf(Lane lane);
  void join(cu::Stream follower, cu::Stream leader);
  void copyRows(Lane lane, Direction direction, const Rows& rows);
  void uploadThroughStaging(const Rows& rows);

  const cu::Driver& driver_;
  mdh_device_facts facts_;
  Traits traits_;
  int64_t longestPitch_;
  CudaModules modules_;
  cu::Context context_ = nullptr;
  unsigned long long contextId_ = 0;
  bool isCurrent_ = false;
  std::array<cu::Stream, laneCount> streams_{};
  cu::Event start_ = nullptr, stop_ = nullptr, joint_ = nullptr;
  std::vector<cu::Event> spareEvents_;
  CudaStaging staging_;
};

} // namespace mdh::runtime

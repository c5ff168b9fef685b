#pragma once

#include "runtime/cuda/catalog.h"
#include "runtime/transfer_plan.h"

namespace mdh::runtime {

enum class Direction : uint8_t { ToDevice, FromDevice };

/// A device's primary context, which the program may use too, and a stream of our own in it. Both live until the
/// process ends or the program resets the device. Commands only start the work; `wait` ends it. One thread at a time.
class CudaContext : Pinned {
public:
  CudaContext(const cu::Driver& driver, const CudaDescription& device);

  /// Makes the context current, as the functions below need, and afterwards restores the thread's own CUDA state.
  class Scope : Pinned {
  public:
    explicit Scope(CudaContext& context);
    ~Scope();

  private:
    CudaContext& context_;
    cu::Enumerator captureMode_ = cu::captureModeRelaxed;
  };

  /// Whether the program has reset the device, which destroys all that was made here. Needs no Scope.
  [[nodiscard]] bool wasReset() const;

  /// Frees its memory only within a Scope. Outside of one, the context is gone or about to go.
  struct Free {
    const CudaContext* context = nullptr;
    void operator()(void* address) const;
  };
  using Memory = std::unique_ptr<void, Free>;
  static cu::Address addressOf(const Memory& memory) { return reinterpret_cast<uintptr_t>(memory.get()); }

  /// Null if the device is out of memory. The address is aligned to 256 bytes.
  Memory tryToAllocate(int64_t bytes);
  void fill(cu::Address address, int64_t bytes, unsigned char value);
  /// `device` stands for the copy's host address.
  void copy(Direction direction, cu::Address device, const PitchedCopy& shape);
  void launch(cu::Function function, const mdh_launch& launch, void** arguments);

  void startClock();
  void stopClock();
  /// After `wait`: how long the device took for the commands between the two.
  [[nodiscard]] double clockedSeconds() const;

  /// Throws an Error if any command has failed.
  void wait();
  /// After an error: makes sure that no command touches the host's memory any more.
  void abandon() noexcept;

private:
  void copyBytes(Direction direction, cu::Address device, int64_t host, int64_t bytes);
  void copyRows(Direction direction, cu::Address device, int64_t host, int64_t width, mdh_step rows);

  const cu::Driver& driver_;
  int64_t longestPitch_;
  cu::Context context_ = nullptr;
  unsigned long long contextId_ = 0;
  bool isCurrent_ = false;
  cu::Stream stream_ = nullptr;
  cu::Event start_ = nullptr, stop_ = nullptr;
};

} // namespace mdh::runtime

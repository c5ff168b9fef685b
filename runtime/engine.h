// The commands that CUDA and OpenCL have in common. All that decides what to copy, and when, is written above them.
#pragma once

#include "runtime/transfer_plan.h"

namespace mdh::runtime {

/// What failed, where an error shows only while the host waits.
inline constexpr const char* finishing = "finish the device's work";

/// A stream or queue. Its commands run in order, and beside those of other lanes.
using Lane = unsigned;
inline constexpr Lane kernelLanes = 4, uploadLane = kernelLanes, downloadLane = kernelLanes + 1;
inline constexpr Lane laneCount = kernelLanes + 2;

enum class Direction : uint8_t { ToDevice, FromDevice };

/// Frees itself. The device must have finished with it by then.
using DeviceMemory = std::shared_ptr<void>;

struct DeviceAddress {
  void* memory = nullptr;
  int64_t offset = 0; ///< A buffer's address may lie outside the memory.
};

/// The program's memory, where kernels can work on it in place.
struct BorrowedMemory {
  DeviceMemory memory;
  int64_t origin = 0; ///< The address of its first byte.
  bool isHostVisible = true;
};

/// A place in a lane.
class Marker : Pinned {
public:
  virtual ~Marker() = default;
  /// Returns once the lane has come this far. Throws an Error if a command has failed.
  virtual void await() = 0;
  /// In place of `await`, once a later marker of the lane has been awaited.
  virtual void confirm() {}
  /// Holds back another lane's further commands until this one has come this far.
  virtual void holdBack(Lane lane) = 0;
};

/// An open device. Commands only start the work, and throw an Error if they fail. One thread at a time.
class Engine : public Pinned {
public:
  struct Traits {
    int64_t memoryBytes = 0, largestAllocation = 0;
    bool worksInHostMemory = false;
    bool ordersWholeAllocations = false; ///< Lanes must not even share different bytes of one, unless all only read.
  };

  virtual ~Engine() = default;
  [[nodiscard]] virtual const Traits& traits() const = 0;

  [[nodiscard]] virtual const mdh_device_facts& facts() const = 0;

  /// Chooses the call's launches, and builds their kernels. Returns false if no schedule fits.
  virtual bool choose(Call& call) = 0;

  /// Null if the device is out of memory.
  virtual DeviceMemory tryToAllocate(int64_t bytes) = 0;
  /// Empty if these bytes must be copied.
  virtual std::optional<BorrowedMemory> borrow(const Allocation& allocation) = 0;

  virtual void fill(Lane lane, void* memory, int64_t bytes, unsigned char value) = 0;
  /// `device` stands for the copy's host address. Returns whether the command is done with the host's memory already.
  virtual bool copy(Lane lane, Direction direction, DeviceAddress device, const PitchedCopy& shape) = 0;
  virtual void copyWithin(Lane lane, DeviceAddress to, DeviceAddress from, int64_t bytes) = 0;
  /// Starts all of the call's launches, with an address for each buffer.
  virtual void launch(Lane lane, const Call& call, std::span<const DeviceAddress> buffers) = 0;

  /// Commands between these two take their place in the program's own stream, as borrowed memory needs. The second
  /// returns whether the program has named that stream, and so does its own waiting.
  virtual void followProgram(Lane /*lane*/) {}
  virtual bool leadProgram(Lane /*lane*/) { return false; }

  virtual std::unique_ptr<Marker> mark(Lane lane) = 0;
  /// Waits for the lane, and reports a failure of any command since its last marker.
  virtual void finish(Lane lane) = 0;
  /// After an error: makes sure that no command touches the host's memory any more.
  virtual void abandon() noexcept = 0;

  virtual void startClock(Lane lane) = 0;
  virtual void stopClock(Lane lane) = 0;
  /// After `finish`: how long the device took for the commands between the two.
  [[nodiscard]] virtual double clockedSeconds() const = 0;
};

} // namespace mdh::runtime

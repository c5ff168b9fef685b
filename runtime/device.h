#pragma once

#include "runtime/call.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::runtime {

/// What the trace says about a call that a device ran.
struct Report {
  bool timed = false;        ///< Set by the caller. If not, the device need not read the clock.
  bool isRepeatable = false; ///< It ran on `cpu`, as any call of the same sizes will.
  std::string_view device;
  double kernelSeconds = 0;
  int64_t bytesToDevice = 0;
  int64_t bytesFromDevice = 0;
  int64_t bytesBetweenRanks = 0;
  int64_t streamedPieces = 0;
  const char* whyUnsplit = nullptr;           ///< Why one device of several did all the work.
  std::vector<std::string_view> kernels = {}; ///< Where pieces ran, and not the call's own launches.

  /// Adds what a piece has copied and launched.
  void include(const Report& piece, std::span<const std::string_view> launched);
};

inline constexpr const char* noScheduleFits = "no schedule fits the device";

/// Keeps the printable ASCII, without blanks at the ends, so that a tuning file can hold the same text.
void setModel(mdh_device_facts& facts, std::string_view name);

class CpuDevice;
class GpuStage;
class Stage;
class Trace;

/// Any number of threads may use a device at once.
class Device : Pinned {
public:
  virtual ~Device() = default;

  /// Chooses the launches for a prepared call, runs them, and returns null once the results are in the host's memory.
  /// Or it returns the reason why this call cannot run here, or throws an Error. Nothing has then been written, unless
  /// the error is LostResults.
  virtual const char* run(Call& call, Report& report) = 0;

  /// Does now what the first call would do for all nests. Throws an Error.
  virtual void open() {}

  /// Builds the kernels that `run` would have to build for this call; empty if there are none. It may throw an Error,
  /// and may run on any thread, even when the nest's descriptor is gone.
  virtual std::function<void()> buildFor(Call& /*call*/) { return nullptr; }

  /// The reason why `run` would refuse this prepared call, as far as that can be told without building; or null.
  virtual const char* whyUnfit(Call& /*call*/) { return nullptr; }

  /// The last stage of one thread's regions. `trace` may be null.
  virtual std::unique_ptr<Stage> makeStage(CpuDevice& cpu, const Trace* trace);
  /// The same for a GPU that `auto` has found.
  virtual std::unique_ptr<GpuStage> makeGpuStage(CpuDevice& cpu, const Trace* trace);

  /// Its N, if it is `cuda:N`.
  [[nodiscard]] virtual std::optional<unsigned> cudaNumber() const { return std::nullopt; }

  /// Whether it can run a call on arrays in the memory of `cuda:number`.
  [[nodiscard]] virtual bool reaches(unsigned number) const { return cudaNumber() == number; }

  /// For the cost model of `auto`: the scalar operations a second that this nest can expect.
  [[nodiscard]] virtual double operationsPerSecond(const mdh_nest& nest) = 0;
};

inline constexpr const char* otherDeviceAdvice = "Set MDH_DEVICE to another device; mdh-devices lists them.";

/// Its message names the nest and the cure.
class NestError : public Error {
public:
  NestError(const std::string& location, const Error& cause)
      : Error(location + ": " + cause.what() + "\n" + otherDeviceAdvice) {}
};

/// Returns the action's result. An Error from it becomes a NestError.
template <class Action> auto atNest(const mdh_nest& nest, Action action) {
  try {
    return action();
  } catch (const NestError&) {
    throw;
  } catch (const Error& error) {
    throw NestError(nest.location, error);
  }
}

/// Like `device.run`, but an Error names the nest and the cure.
const char* runOn(Device& device, Call& call, Report& report);

} // namespace mdh::runtime

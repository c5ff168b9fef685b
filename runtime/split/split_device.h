// Several devices as one: those of a list, or this process's device and other processes.
#pragma once

#include "runtime/device.h"
#include "runtime/regions/stage.h"
#include "runtime/settings.h"
#include "runtime/split/sharing.h"

namespace mdh::runtime {

/// The members in other processes, as one thread's split calls see them. Their numbers follow those of this process's.
class Remotes : Pinned {
public:
  virtual ~Remotes() = default;
  /// The reason why they take no tasks; or null, and they do until `finish`.
  virtual const char* open() = 0;
  /// Gives the host what this process's tasks need, and starts all others. The host must have what those need, unless
  /// a remote member does.
  virtual void start(const Round& round) = 0;
  /// Adds what has crossed since the last time.
  virtual void report(Report& report) = 0;

  /// As in Stage.
  virtual Span touch(Span bytes, unsigned use) = 0;
  virtual void forget(Span bytes) = 0;
  virtual void wait() = 0;
  virtual void finish() = 0;
  [[nodiscard]] virtual bool isIdle() const = 0;
};

struct Crew {
  std::vector<std::unique_ptr<Device>> devices; ///< Null stands for `cpu`.
  std::vector<int64_t> weights;                 ///< For each of them, and then for each remote member.
  std::function<std::unique_ptr<Remotes>()> makeRemotes = nullptr;
};

std::unique_ptr<Device> makeSplitDevice(Crew crew, CpuDevice& cpu);
/// For the list that `settings` names.
std::unique_ptr<Device> makeDeviceList(const Settings& settings, CpuDevice& cpu);
/// MDH_WEIGHTS, or equal ones. Throws an Error if their number is wrong. `members` says what they are for.
std::vector<int64_t> weightsFor(const Settings& settings, size_t count, const char* members);

} // namespace mdh::runtime

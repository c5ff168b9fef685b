// What the devices behind a vendor's driver have in common.
#pragma once

#include "runtime/device.h"
#include "runtime/settings.h"

#include <functional>
#include <mutex>
#include <vector>

namespace mdh::runtime {

/// A copy of all that it takes to build one kernel.
struct KernelText {
  KernelText(const Call& call, unsigned kernel, const char* nestSource);

  const NestState* nest;
  unsigned index;
  unsigned needs;
  bool takesLocal;
  std::string name, options, source;
};

struct Workplace;
/// Returns the reason for a fallback, or null.
using WorkplaceAction = std::function<const char*(const std::shared_ptr<Workplace>&)>;

/// An open device. One thread at a time.
class Session : Pinned {
public:
  virtual ~Session() = default;
  [[nodiscard]] virtual const mdh_device_facts& facts() const = 0;
  /// The reason why no call of this nest can run here, or null.
  [[nodiscard]] virtual const char* whyUnfit(const mdh_nest& nest) const = 0;
  /// The action may give commands. It gets another workplace once the program has reset the device.
  virtual const char* enter(const WorkplaceAction& action) = 0;
  /// Those that a run would have to build first.
  virtual std::vector<KernelText> missingKernels(Call& call) = 0;
  virtual void build(const KernelText& kernel) = 0;
};

/// A forked child inherits a driver's state but not its threads, so any call could hang. The driver belongs to the
/// first process that asks, and it must ask before it takes a lock.
class DriverOwner {
public:
  bool claim();
  [[nodiscard]] bool isAnotherProcess() const;

private:
  std::atomic<int64_t> owner_{-1};
};

/// Opens its session at the first call, serves one thread at a time, and puts its name in front of errors.
class DriverDevice final : public Device {
public:
  using Open = std::function<std::unique_ptr<Session>()>;
  DriverDevice(DeviceName id, DriverOwner& owner, double operationsPerSecond, Open open);

  const char* run(Call& call, Report& report) override;
  void open() override;
  std::function<void()> buildFor(Call& call) override;
  const char* whyUnfit(Call& call) override;
  std::unique_ptr<Stage> makeStage(CpuDevice& cpu, const Trace* trace) override;
  std::unique_ptr<GpuStage> makeGpuStage(CpuDevice& cpu, const Trace* trace) override;
  double operationsPerSecond(const mdh_nest& nest) override;
  [[nodiscard]] std::optional<unsigned> cudaNumber() const override;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// False until the session is open.
  [[nodiscard]] bool isGpu() const { return isGpu_.load(std::memory_order_relaxed); }
  /// Returns the action's result, or the reason why the driver cannot be used, or not for the nest if there is one.
  const char* use(const mdh_nest* nest, const WorkplaceAction& action);
  /// For an action that gives no command. Returns false in a forked child, where it does not run.
  template <class Action> bool underLock(Action action) {
    if (!owner_.claim())
      return false;
    const std::scoped_lock lock(mutex_);
    action();
    return true;
  }

private:
  const char* withSession(const std::function<const char*(Session&)>& action);

  DeviceName id_;
  std::string name_;
  DriverOwner& owner_;
  double operationsPerSecond_;
  Open open_;
  std::atomic<bool> isGpu_{false};
  std::mutex mutex_;
  std::unique_ptr<Session> session_;
};

/// The position of the GPU for a local rank, given the speed of each device; zero stands for one that is not to be
/// used.
std::optional<unsigned> gpuForRank(std::span<const double> speeds, unsigned localRank);

/// Compares MDH_NEEDS_ flags. Returns the reason for a fallback, or null.
const char* unmetNeed(unsigned needs, unsigned supports);

struct KernelLimits {
  int64_t mostItems = 0;     ///< May be less than the device's limit, as for a kernel with many registers.
  int64_t ownLocalBytes = 0; ///< Beside those that a launch asks for.
};

/// Only a built kernel tells its real limits. Where a launch exceeds them, this chooses again within them.
/// Returns false if no schedule fits.
bool chooseAndBuild(Call& call, const mdh_device_facts& device, const std::function<KernelLimits(unsigned)>& build);

/// The kernels that `chooseAndBuild` would build first. `find` gives null for one that is not built.
std::vector<KernelText> chooseAndList(Call& call, const mdh_device_facts& device, const char* source,
                                      const std::function<const KernelLimits*(unsigned)>& find);

} // namespace mdh::runtime

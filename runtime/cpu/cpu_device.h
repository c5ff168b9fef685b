#pragma once

#include "runtime/cpu/thread_pool.h"
#include "runtime/device.h"
#include "runtime/settings.h"

namespace mdh::runtime {

/// Runs the kernels that were compiled into the program.
class CpuDevice final : public Device {
public:
  explicit CpuDevice(const Settings& settings);
  ~CpuDevice() override;

  const char* run(Call& call, Report& report) override;
  /// Like run, but never looks at the thread pool.
  const char* runOnCaller(Call& call, Report& report);
  /// Runs a job without local memory, with the best code that `kernel` has for this processor.
  void share(mdh_cpu_kernel* const* kernel, Job job);
  double operationsPerSecond(const mdh_nest& nest) override;

  [[nodiscard]] int isa() const { return isa_; }
  unsigned threads() { return team().threads; }

private:
  /// The threads of one process. A forked child has none of them, and gets a new team.
  struct Team {
    Team(unsigned threadCount, unsigned processors);
    unsigned threads;
    unsigned forks;
    ThreadPool pool;
    Team* parents = nullptr; ///< Cannot be destroyed, since its threads cannot be joined.
  };

  Team& team();
  const char* runOn(Team* team, Call& call, Report& report) const;
  [[nodiscard]] mdh_cpu_kernel* codeOf(const mdh_kernel& kernel) const;

  int isa_;
  unsigned wantedThreads_;
  mdh_device_facts facts_;
  std::atomic<Team*> team_{nullptr};
};

} // namespace mdh::runtime

#pragma once

#include "runtime/cpu/thread_pool.h"
#include "runtime/device.h"
#include "runtime/settings.h"

namespace mdh::runtime {

struct CpuLaunch {
  mdh_cpu_kernel* code;
  const char* name;
  size_t localBytes;
  uint32_t groups;
  bool feedsNext;
};

struct CourseShape {
  const mdh_nest* nest;
  size_t localBytes; ///< For each thread.
  size_t bytes;      ///< The caller's local memory, and all scratch buffers.
  double work;
  unsigned workers;
};

/// All that the CPU needs of a call whose launches have been chosen.
struct Course {
  const CourseShape& shape;
  std::span<const CpuLaunch> launches;
  const mdh_value* values;
  void** buffers; ///< Initialised room for an address for each buffer.
};

/// Runs the kernels that were compiled into the program.
class CpuDevice final : public Device {
public:
  explicit CpuDevice(const Settings& settings);
  ~CpuDevice() override;

  const char* run(Call& call, Report& report) override;
  /// Like run, but never looks at the thread pool.
  const char* runOnCaller(Call& call, Report& report);
  /// Needs a call whose launches this device has chosen, and fills in one of `launches` for each.
  CourseShape chart(const Call& call, CpuLaunch* launches) const;
  /// Returns false, with nothing written, if there is not enough memory.
  bool follow(const Course& course, Report& report);
  /// Runs a job without local memory, with the best code that `kernel` has for this processor.
  void share(mdh_cpu_kernel* const* kernel, Job job);
  /// `local` is the caller's local memory.
  void runJob(const Job& job, void* local) { team().pool.run(job, local); }
  double operationsPerSecond(const mdh_nest& nest) override;

  [[nodiscard]] int isa() const { return isa_; }
  /// With one worker.
  [[nodiscard]] const mdh_device_facts& facts() const { return facts_; }
  /// What a slice of a tile through time should touch.
  [[nodiscard]] int64_t tileBytes() const { return tileBytes_ != 0 ? tileBytes_ : facts_.cache_bytes / 2; }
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
  const char* runWith(unsigned workers, Call& call, Report& report);
  void runInTurns(const Course& course, void* local);
  [[nodiscard]] mdh_cpu_kernel* codeOf(const mdh_kernel& kernel) const;

  int isa_;
  unsigned wantedThreads_;
  unsigned sharers_; ///< The ranks that share this machine.
  int64_t tileBytes_;
  mdh_device_facts facts_;
  std::atomic<Team*> team_{nullptr};
};

} // namespace mdh::runtime

#pragma once

#include "runtime/capture/capture.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/cuda/program_arrays.h"
#include "runtime/overlap.h"
#include "runtime/settings.h"
#include "runtime/trace.h"

namespace mdh::runtime {

class Recollection;
class Verification;

/// The device and the trace that the settings ask for. A process has one, which is never destroyed: exit handlers and
/// other threads may run nests until the very end.
class Runtime : Pinned {
public:
  /// Starts no thread and loads no driver. Like the functions below, it throws an Error where the process must stop.
  explicit Runtime(const Settings& settings);

  /// Runs the nest and returns true, or returns false: the caller must then run the original loop and call `end`.
  bool begin(mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments);
  void end(const mdh_call& notes) const;
  void share(mdh_cpu_kernel* const* kernel, const Job& job) { cpu_.share(kernel, job); }

  // What a region needs of a call's course.
  /// False where each call must have run when it returns: for `seq`, MDH_VERIFY and the tuner.
  [[nodiscard]] bool mayDefer() const { return device_ != nullptr && !verifies_ && !capture_; }
  [[nodiscard]] bool mayUseCpu() const { return mayUseCpu_; }
  [[nodiscard]] bool choosesDevices() const { return mayUseCpu_ && device_ != &cpu_; }
  /// No later call will go to another device by choice.
  [[nodiscard]] bool staysOnCpu() const;
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] int64_t startClock() const { return trace_ ? nowInNanoseconds() : 0; }
  std::unique_ptr<Stage> makeStage();
  /// Runs a call that the thread remembers, if it has less work than that.
  bool repeatIfBrief(const mdh_nest& nest, const mdh_value* arguments, double work);
  /// The device that must run a call for the sake of these arrays. Null if they leave the choice free: the host may
  /// then use them.
  Device* deviceFor(const ProgramArrays& arrays);
  /// Leaves the notes for `end`.
  static void fallBack(mdh_call& notes, const mdh_nest& nest, Fallback fallback, int64_t start);

private:
  bool beginBesideCuda(const cu::Driver& driver, mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments);
  bool beginAnywhere(mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments);
  bool beginAfresh(mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments, int64_t start,
                   const Recollection* recollection);
  bool repeat(const Course& course, int64_t start);
  Fallback run(Device& device, const mdh_nest& nest, const mdh_value* arguments, int64_t start,
               const Recollection* recollection = nullptr);
  /// For a call whose guards or epilogue read the program's device memory.
  Fallback runWithShadows(Device& device, const ProgramArrays& arrays, const mdh_nest& nest, const mdh_value* arguments,
                          int64_t start);
  /// Runs the kernels on copies. Without a fallback, `verification` awaits the original loop, or is null if the nest
  /// cannot be verified and has simply run.
  Fallback runVerified(const mdh_nest& nest, const mdh_value* arguments, int64_t start, Verification*& verification);
  void traceRun(const Call& call, const Report& report, int64_t start) const;
  void traceRun(const Course& course, const Report& report, int64_t start) const;

  DeviceName named_;
  CpuDevice cpu_;
  std::unique_ptr<Device> other_;
  Device* device_ = nullptr; ///< Null for `seq`.
  bool mayUseCpu_;
  bool verifies_;
  uint64_t number_ = 0; ///< Unique in the process; zero if calls are not to be remembered.
  std::unique_ptr<Trace> trace_;
  std::unique_ptr<Capture> capture_;
};

} // namespace mdh::runtime

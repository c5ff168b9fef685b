// What one run of a program has left for the tuner.
#pragma once

#include "codegen/schedule/form.h"
#include "codegen/tuner/process.h"
#include "codegen/tuning/tuning.h"
#include "ir/evaluator.h"
#include "runtime/capture/snapshot.h"

namespace mdh::tuner {

/// The calls of one nest with similar sizes, and one of them to stand for all.
struct Workload {
  std::filesystem::path file; ///< Of the snapshot.
  runtime::Snapshot snapshot;
  ir::Nest nest;
  std::vector<codegen::Form> forms;
  std::string hash, device; ///< The device as MDH_DEVICE names it.
  codegen::Sizes sizes;
  std::int64_t calls = 0;
  double work = 0; ///< Of all calls, in the unit of the snapshot's.

  /// That the call's arrays span. Unlike `sizes` and `work`, it grows with the loops that run in order.
  std::int64_t bytes() const;
  bool hasKeyOf(const Workload& other) const {
    return hash == other.hash && sizes == other.sizes && device == other.device;
  }
  /// Gives the nest's uniform values those of the call.
  void bindUniforms(ir::Evaluator& evaluator) const;
};

/// Runs the program, which keeps the terminal. The workloads come with the most work first.
/// Throws a std::runtime_error if there are none, or the user interrupts.
std::vector<Workload> captureWorkloads(const std::vector<std::string>& program, const std::filesystem::path& folder);

} // namespace mdh::tuner

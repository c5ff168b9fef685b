// A captured call, made to run again with other kernels.
#pragma once

#include "codegen/tuner/nests/workload.h"
#include "runtime/verify/pages.h"

#include <deque>

namespace mdh::tuner {

/// The call's memory as it was before the call. Load it once, before the candidates' processes fork.
class Inputs {
public:
  explicit Inputs(const Workload& workload);
  const runtime::Copy& operator[](std::size_t area) const { return areas_[area]; }

private:
  std::deque<runtime::Copy> areas_;
};

/// Belongs to one candidate's process: it makes the inputs read-only, and works on a copy of what the call writes.
class Replica {
public:
  /// `descriptor` comes from `generateTrial`.
  Replica(const Workload& workload, const Inputs& inputs, const mdh_nest& descriptor);

  runtime::Call& call() { return *call_; }
  void restore() const;
  /// Whether the call may follow itself without `restore`, since what it writes has no bearing on what it does.
  bool isRepeatable() const { return isRepeatable_; }

  void saveResults(const std::filesystem::path& file) const;
  /// Says where the results differ from the saved ones by more than another order of operations explains. It may
  /// change them.
  std::optional<std::string> compareResults(const std::filesystem::path& file) const;

private:
  const runtime::Copy& memoryOf(std::size_t area) const { return written_[area] ? *written_[area] : inputs_[area]; }
  std::optional<std::string> compareArea(std::size_t area, const std::byte* expected) const;

  const Workload& workload_;
  const Inputs& inputs_;
  std::deque<std::optional<runtime::Copy>> written_;
  mdh_nest descriptor_;
  std::optional<runtime::Call> call_;
  bool isRepeatable_ = true;
};

} // namespace mdh::tuner

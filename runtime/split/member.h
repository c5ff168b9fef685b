// One device of several, as one thread's split calls see it.
#pragma once

#include "runtime/regions/gpu_stage.h"
#include "runtime/split/piece.h"
#include "runtime/trace.h"

namespace mdh::runtime {

/// A device with its own memory keeps its copies as in a region.
class Member : Pinned {
public:
  /// A device that the user has named must not fail. From any other `cpu` takes over, as under `auto`.
  enum class Origin : uint8_t { Named, Found };

  Member(Device& device, CpuDevice& cpu, Origin origin = Origin::Found);

  [[nodiscard]] Device& device() const { return device_; }
  /// Null for `cpu`.
  [[nodiscard]] GpuStage* stage() const { return stage_.get(); }
  [[nodiscard]] bool isIdle() const { return !stage_ || stage_->isIdle(); }

  /// It may return before the piece has run. `cpu` takes a piece that the device refuses.
  void start(const Piece& piece);
  /// Adds what it has launched and copied since the last time. Returns its name, or nothing if there was none of that.
  std::string_view report(Report& report);

private:
  /// Another thread's call may evict from here at any time, so write-backs have a count of their own.
  class Tally final : public Trace {
  public:
    void append(const TraceLine& line) const override;

    mutable Report pieces;
    mutable std::atomic<int64_t> writtenBack{0};
  };

  bool tryOnDevice(Step& step);

  Device& device_;
  CpuDevice& cpu_;
  Origin origin_;
  bool hasWarned_ = false;
  Tally tally_;
  std::string_view name_;
  std::unique_ptr<GpuStage> stage_;
};

} // namespace mdh::runtime

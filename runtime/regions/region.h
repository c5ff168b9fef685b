// A thread's regions: checks the guards of each call on current data, and hands the call to the stages.
#pragma once

#include "runtime/inspection.h"
#include "runtime/overlap.h"
#include "runtime/regions/stage.h"

namespace mdh::runtime {

class Device;
class ProgramArrays;
class Runtime;

/// Regions within regions share it. It holds work and copies only while `is_busy`, and code without hooks runs only
/// while it does not.
class Region : public mdh_region, Pinned {
public:
  explicit Region(Runtime& runtime) : mdh_region{.is_busy = 0}, runtime_(runtime) {}

  /// As Runtime::begin. `results` are the caller's variables that the nest may set.
  bool begin(mdh_call& notes, Span results, const mdh_region_nest& nest, const mdh_value* arguments);

  /// Whether `touch` would have nothing to do. Inline, since a host loop may ask for each element.
  [[nodiscard]] bool allows(Span bytes, unsigned use) const {
    return std::ranges::any_of(allowed_[use == MDH_READ ? 0 : 1], [&](const Span& span) { return span.holds(bytes); });
  }
  /// Returns a span around the bytes that the host may use likewise.
  Span touch(Span bytes, unsigned use);
  void touchString(const char* string);
  /// Before a block from `malloc` is freed or moved.
  void release(void* block, bool keepsContents);
  void forget(Span bytes);
  void wait();
  void finish();

private:
  Fallback prepare(Call& call, const mdh_region_nest& nest, const ProgramArrays& arrays, Device& device);
  /// Runs one of the descriptor's functions, MDH_PREPARE_READS or the like, on current data.
  template <class Action>
  void onHost(const ProgramArrays& arrays, unsigned reader, mdh_inspect* inspect, mdh_value* values, Action action);
  void touchInspected(mdh_inspect* inspect, const mdh_value* values);
  /// Before the original loop runs, since its arrays overlap.
  void handToLoop(const Call& call, const mdh_region_nest& nest);
  void submit(const mdh_region_nest& nest, std::unique_ptr<Call> call, const ProgramArrays& arrays, Span results);
  template <class Action> void withStages(Action action);

  static constexpr size_t rememberedSpans = 6;

  Runtime& runtime_;
  std::unique_ptr<Stage> stages_;
  std::array<std::array<Span, rememberedSpans>, 2> allowed_{}; ///< For reading, and for writing.
  std::array<size_t, 2> oldest_{};
};

} // namespace mdh::runtime

// Programs repeat their small calls with equal sizes, and the guards and the choice of a schedule take longer than such
// a kernel. So each thread remembers the outcome, which leaves one comparison for each argument and overlap check.
#pragma once

#include "runtime/cpu/cpu_device.h"
#include "runtime/threads_own.h"

#include <bit>
#include <vector>

namespace mdh::runtime {

/// A call that has run on the CPU, and that serves for any other whose deciding arguments are equal.
class RecentCall {
public:
  RecentCall(uint64_t runtime, const Call& call, const CpuDevice& cpu);

  /// If the deciding arguments are equal, takes over the others and returns true.
  bool adopt(uint64_t runtime, const mdh_nest& nest, const mdh_value* arguments) {
    if (runtime != runtime_ || std::atomic_ref<void*>(*nest.state).load(std::memory_order_relaxed) != nestState_)
      return false;
    const uint64_t* const masks = masks_.data();
    mdh_value* const values = values_.data();
    for (size_t i = 0, count = masks_.size(); i < count; ++i) {
      // Even an equal store would take the line out of the workers' caches.
      if (const uint64_t bits = bitsOf(arguments[i], masks[i]); bits != values[i].u64) [[unlikely]] {
        if ((nest.argument_roles[i] & MDH_DECIDES) != 0)
          return false;
        values[i].u64 = bits;
      }
    }
    return true;
  }

  /// False where only the full test can tell.
  [[nodiscard]] bool passesOverlapChecks() const {
    bool passes = true;
    for (const Distance& distance : distances_) {
      const uint64_t bytes = measure(distance);
      passes &= bytes - distance.nearest >= distance.count || bytes == distance.trusted;
    }
    return passes;
  }
  /// After the adopted arguments have passed the full test.
  void trustDistances();

  [[nodiscard]] Course course() { return {shape_, launches_, values_.data(), buffers_.data()}; }

  /// The bytes beyond an argument's size hold anything. It is read in halves, since a load that is wider than the
  /// caller's store would wait until that has reached the cache.
  static uint64_t bitsOf(const mdh_value& argument, uint64_t mask) {
    using Half [[gnu::may_alias]] = uint32_t;
    const auto* halves = reinterpret_cast<const volatile Half*>(&argument);
    return std::bit_cast<uint64_t>(std::array<uint32_t, 2>{halves[0], halves[1]}) & mask;
  }

private:
  /// An overlap check depends only on how far its second buffer lies behind its first.
  struct Distance {
    unsigned first, second;  ///< Positions in the values.
    uint64_t nearest, count; ///< The buffers' spans meet at these distances, modulo 2^64.
    uint64_t trusted;        ///< The check has passed at this one.
  };

  [[nodiscard]] uint64_t measure(const Distance& distance) const {
    return reinterpret_cast<uintptr_t>(values_[distance.second].pointer) -
           reinterpret_cast<uintptr_t>(values_[distance.first].pointer);
  }

  uint64_t runtime_;
  const void* nestState_;
  CourseShape shape_{};
  std::vector<uint64_t> masks_; ///< One for each argument.
  std::vector<mdh_value> values_;
  std::vector<Distance> distances_;
  std::vector<CpuLaunch> launches_;
  std::vector<void*> buffers_;
};

/// Looks for a call among the calling thread's recent ones.
class Recollection : Pinned {
public:
  static bool isRepeatable(const mdh_nest& nest) {
    return nest.size >= offsetof(mdh_nest, argument_roles) + sizeof nest.argument_roles &&
           nest.argument_roles != nullptr;
  }

  /// A call with equal deciding arguments, which now holds this one's others too; or null. Needs a nest that
  /// `isRepeatable`. `runtime` tells the runtimes of a process apart.
  RecentCall* find(uint64_t runtime, const mdh_nest& nest, const mdh_value* arguments) {
    hash_ = (reinterpret_cast<uintptr_t>(&nest) + runtime) * multiplier;
    uint8_t& latest = table_->latest[hash_ >> hashShift];
    found_ = table_->places[latest].call.get();
    if (found_ == nullptr || !found_->adopt(runtime, nest, arguments)) [[unlikely]]
      latest = search(runtime, nest, arguments);
    if (found_ != nullptr)
      table_->places[latest].lastMissed = 0;
    return found_;
  }

  /// After the call that was looked for has passed its guards and run on `cpu`.
  void remember(uint64_t runtime, const Call& call, const CpuDevice& cpu) const;

private:
  static constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
  static constexpr unsigned hashShift = 56;
  static constexpr size_t placeCount = 256;

  struct Place {
    std::unique_ptr<RecentCall> call;
    /// A call is kept when it comes here twice in a row, so those that never return cost little and displace nothing.
    uint64_t lastMissed = 0;
  };
  struct Table {
    std::array<Place, placeCount> places;     ///< By the hash of the nest and its deciding arguments.
    std::array<uint8_t, placeCount> latest{}; ///< By the hash of the nest alone: the place of its last call.
  };

  /// Returns the call's place.
  uint8_t search(uint64_t runtime, const mdh_nest& nest, const mdh_value* arguments);

  ThreadsOwn<Table> table_;
  uint64_t hash_ = 0;
  RecentCall* found_ = nullptr;
};

} // namespace mdh::runtime

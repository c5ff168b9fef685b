// One execution of a nest: its descriptor, and the values that the descriptor's functions compute.
#pragma once

#include "mdh/abi.h"
#include "runtime/support.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace mdh::runtime {

/// An array of descriptor structs, which a newer compiler may have made larger than T.
template <class T> class Records {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;

public:
  class Iterator {
  public:
    Iterator(Byte* position, size_t stride) : position_(position), stride_(stride) {}
    T& operator*() const { return *reinterpret_cast<T*>(position_); }
    void operator++() { position_ += stride_; }
    bool operator==(const Iterator& other) const { return position_ == other.position_; }

  private:
    Byte* position_;
    size_t stride_;
  };

  Records(T* first, unsigned count, unsigned stride)
      : first_(reinterpret_cast<Byte*>(first)), count_(count), stride_(stride) {}
  T& operator[](size_t index) const { return *reinterpret_cast<T*>(first_ + (index * stride_)); }
  [[nodiscard]] unsigned size() const { return count_; }
  [[nodiscard]] Iterator begin() const { return {first_, stride_}; }
  [[nodiscard]] Iterator end() const { return {first_ + (size_t{count_} * stride_), stride_}; }

private:
  Byte* first_;
  unsigned count_, stride_;
};

inline Records<const mdh_buffer> buffersOf(const mdh_nest& nest) {
  return {nest.buffers, nest.buffer_count, nest.buffer_size};
}

/// None for a nest from a compiler that knew no pieces.
inline Records<const mdh_hom> homsOf(const mdh_nest& nest) {
  if (nest.size < offsetof(mdh_nest, homs) + sizeof(void*) || nest.footprint_size != sizeof(mdh_footprint))
    return {nullptr, 0, 0};
  return {nest.homs, nest.hom_count, nest.hom_size};
}

/// Needs an active footprint.
inline std::span<const mdh_step> stepsOf(const mdh_footprint& footprint) {
  return {footprint.steps, static_cast<size_t>(footprint.step_count)};
}

/// An uninitialised array that lies on the stack unless it is long.
template <class T, size_t InlineCount> class SmallArray : Pinned {
public:
  explicit SmallArray(size_t count) {
    if (count > InlineCount) [[unlikely]]
      heap_ = std::make_unique_for_overwrite<T[]>(count);
  }
  T* data() { return heap_ ? heap_.get() : inline_.data(); }
  [[nodiscard]] const T* data() const { return heap_ ? heap_.get() : inline_.data(); }

private:
  std::unique_ptr<T[]> heap_;
  std::array<T, InlineCount> inline_;
};

/// What the runtime remembers about a nest. It is never freed, so its address identifies the nest even where a
/// library is unloaded and another takes its place.
struct NestState {
  std::atomic<double> missedSeconds{0}; ///< What `auto` thinks that a GPU would have saved so far.
  std::atomic<bool> keptOnCpu{false};   ///< The GPU of `auto` has refused or failed this nest.
  std::atomic<bool> warnedOfNoReplay{false};
};

class Call : Pinned {
public:
  /// Throws an Error if the descriptor is smaller than any version of the ABI allows.
  Call(const mdh_nest& nest, const mdh_value* arguments);

  /// Evaluates the guards and the footprints. Returns the reason why a guard fails, or null.
  const char* prepare() { return nest_.prepare(values_.data(), footprints_.data(), &work_); }
  /// Allows `prepare` footprints that are too large, which only suit a device that works in the host's memory and
  /// touches nothing ahead; any other must `makeExact`. Returns false if the nest has no such form.
  bool allowRoughness() {
    isRough_ = mayBeRough();
    if (isRough_)
      values_.data()[nest_.roughness - 1].i32 = 1;
    return isRough_;
  }
  [[nodiscard]] bool mayBeRough() const {
    return nest_.size >= offsetof(mdh_nest, roughness) + sizeof nest_.roughness && nest_.roughness != 0;
  }
  /// Returns whether roughness was allowed until now. If so, `prepare` must run again.
  bool forbidRoughness() {
    if (isRough_)
      values_.data()[nest_.roughness - 1].i32 = 0;
    return std::exchange(isRough_, false);
  }
  /// For a call that has passed its guards. They hold again, since they did for larger footprints.
  void makeExact() {
    if (forbidRoughness())
      prepare();
  }
  [[nodiscard]] bool isRough() const { return isRough_; }
  /// Picks the launches for a device. Returns false if no schedule fits it.
  bool choose(const mdh_device_facts& facts);
  void runEpilogue() const;
  /// Before `prepare`: puts the buffer's row r at `origin + r * pitch`.
  void placeRows(const mdh_row_buffer& rows, void* origin, int64_t pitch) {
    values_.data()[buffers()[rows.buffer].value].pointer = origin;
    values_.data()[rows.pitch].i64 = pitch / rows.unit;
  }
  /// In place of `prepare`, for a call whose arguments are all of its values.
  void adopt(std::span<const mdh_footprint> footprints, double work) {
    std::ranges::copy(footprints, footprints_.data());
    work_ = work;
  }
  void moveBuffer(const mdh_buffer& buffer, void* address) { values_.data()[buffer.value].pointer = address; }

  [[nodiscard]] const mdh_nest& nest() const { return nest_; }
  [[nodiscard]] NestState& state() const;
  [[nodiscard]] double work() const { return work_; }
  /// Of the device for which `choose` last ran.
  [[nodiscard]] unsigned workers() const { return workers_; }
  mdh_value* values() { return values_.data(); }
  [[nodiscard]] const mdh_value* values() const { return values_.data(); }
  [[nodiscard]] void* pointerOf(const mdh_buffer& buffer) const { return values()[buffer.value].pointer; }
  [[nodiscard]] int64_t scratchBytesOf(const mdh_buffer& buffer) const { return values()[buffer.value].i64; }
  [[nodiscard]] bool isWaived(const mdh_overlap_check& check) const {
    return check.waiver >= 0 && values()[check.waiver].u8 != 0;
  }

  [[nodiscard]] Records<const mdh_buffer> buffers() const { return buffersOf(nest_); }
  [[nodiscard]] Records<const mdh_row_buffer> rowBuffers() const {
    if (nest_.size < offsetof(mdh_nest, survey) + sizeof nest_.survey)
      return {nullptr, 0, 0};
    return {nest_.row_buffers, nest_.row_buffer_count, nest_.row_buffer_size};
  }
  [[nodiscard]] Records<const mdh_access> accesses() const {
    return {nest_.accesses, nest_.access_count, nest_.access_size};
  }
  /// One for each access.
  [[nodiscard]] Records<const mdh_footprint> footprints() const {
    return {footprints_.data(), nest_.access_count, nest_.footprint_size};
  }
  [[nodiscard]] Records<const mdh_overlap_check> overlapChecks() const {
    return {nest_.overlap_checks, nest_.overlap_check_count, nest_.overlap_check_size};
  }
  [[nodiscard]] Records<const mdh_kernel> kernels() const {
    return {nest_.kernels, nest_.kernel_count, nest_.kernel_size};
  }
  [[nodiscard]] bool feedsNext(const mdh_launch& launch) const {
    return nest_.launch_size > offsetof(mdh_launch, feeds_next) && launch.feeds_next != 0;
  }
  [[nodiscard]] Records<const mdh_launch> launches() const {
    return {launches_.data(), launchCount_, nest_.launch_size};
  }

private:
  const mdh_nest& nest_;
  double work_ = 0;
  unsigned launchCount_ = 0;
  unsigned workers_ = 0;
  bool isRough_ = false;
  SmallArray<mdh_value, 256> values_;
  SmallArray<mdh_launch, 16> launches_;
  SmallArray<mdh_footprint, 32> footprints_;
};

} // namespace mdh::runtime

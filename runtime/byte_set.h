// Sets of bytes that footprints describe, and exact operations on them.
#pragma once

#include "runtime/addresses.h"
#include "runtime/call.h"

#include <algorithm>
#include <cstdlib>

namespace mdh::runtime {

/// The bytes at `base + w + n0*stride0 + n1*stride1 + ...`, with 0 <= w < width and 0 <= n < count.
/// Strides are positive and ascend.
class ByteSet {
public:
  int64_t base = 0;
  int64_t width = 1;

  [[nodiscard]] std::span<const mdh_step> steps() const { return {steps_.data(), stepCount_}; }
  [[nodiscard]] Span span() const;
  /// Counts a byte as often as the steps reach it.
  [[nodiscard]] int64_t size() const;

  /// Takes a stride of any sign. A step with one element is kept: it still tells the pitch.
  void addStep(mdh_step step);
  /// Merges the steps that overlap or continue one another, and drops those with one element. The set stays the
  /// same. Afterwards every stride exceeds the width.
  void simplify();
  /// Like simplify, but a step that merely continues another stays apart, so rows and planes can still be told.
  void mergeOverlappingSteps();

private:
  void mergeSteps(int64_t slack);
  bool mergeIntoEarlier(size_t position, int64_t slack);

  std::array<mdh_step, size_t{2} * MDH_MAX_STEPS> steps_{};
  size_t stepCount_ = 0;
};

/// Calls `visit` with each address that the steps reach from `address`. The first step varies fastest.
template <class Visit> void forEachRun(std::span<const mdh_step> steps, int64_t address, const Visit& visit) {
  if (steps.empty()) {
    visit(address);
    return;
  }
  for (int64_t n = 0; n < steps.back().count; ++n)
    forEachRun(steps.first(steps.size() - 1), address + (n * steps.back().stride), visit);
}

/// A footprint at a glance: it lies within rows of `width` bytes that start `pitch` apart from the span's start.
struct Outline {
  Span span;
  int64_t pitch; ///< Zero for one row.
  int64_t width;
};

/// Needs an active footprint. Returns false if it leaves the address space. Inline, since each call pays for it.
inline bool findOutline(const mdh_footprint& footprint, const void* pointer, int64_t elementSize, Outline& outline) {
  // No machine addresses more, and sums of a few such distances still fit.
  constexpr int64_t farthest = int64_t{1} << 58;
  const auto address = reinterpret_cast<intptr_t>(pointer);
  int64_t low = footprint.first, high = footprint.first;
  int64_t pitch = 0, rowsReach = 0;
  if (address < 0 || address > 16 * farthest || low < -farthest || high > farthest)
    return false;
  for (const mdh_step& step : stepsOf(footprint)) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(step.count - 1, step.stride, &reach) || reach < -farthest - low ||
        reach > farthest - high)
      return false;
    low += std::min<int64_t>(reach, 0);
    high += std::max<int64_t>(reach, 0);
    if (reach != 0 && std::abs(step.stride) > pitch) {
      pitch = std::abs(step.stride);
      rowsReach = std::abs(reach);
    }
  }
  outline = {.span = {.begin = address + low, .end = address + high + elementSize},
             .pitch = pitch,
             .width = high - low + elementSize - rowsReach};
  return true;
}

/// Fills in the span of each buffer's footprints. Returns false if one leaves the address space, which no access of a
/// valid program does. Sets may be taken only from a call that passes: their arithmetic then cannot overflow.
bool findBufferSpans(const Call& call, Span* spans);

inline constexpr const char* extentTooLarge = "an access reaches beyond the address space";

/// Needs an active footprint.
ByteSet byteSetOf(const Call& call, unsigned access);
ByteSet byteSetOf(const mdh_footprint& footprint, const void* pointer, int64_t elementSize);

/// Never wrongly says no. It says yes for disjoint sets only where a bounded search cannot settle the question.
bool mayIntersect(const ByteSet& first, const ByteSet& second);

} // namespace mdh::runtime

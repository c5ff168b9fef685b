// The host's addresses as signed integers: pointer arithmetic is undefined outside an array.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace mdh::runtime {

/// The addresses from `begin` up to, but without, `end`.
struct Span {
  int64_t begin;
  int64_t end;

  static Span none() {
    return {.begin = std::numeric_limits<int64_t>::max(), .end = std::numeric_limits<int64_t>::min()};
  }
  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] int64_t size() const { return empty() ? 0 : end - begin; }
  [[nodiscard]] bool meets(const Span& other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] bool holds(const Span& other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] Span within(const Span& other) const {
    return {.begin = std::max(begin, other.begin), .end = std::min(end, other.end)};
  }
  void include(const Span& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
  /// Shrinks a span around an address to the side of the obstacle on which that address lies.
  void avoid(const Span& obstacle, int64_t address) {
    if (obstacle.end <= address)
      begin = std::max(begin, obstacle.end);
    else
      end = std::min(end, obstacle.begin);
  }
};

inline void* hostPointer(int64_t address) {
  return reinterpret_cast<void*>(static_cast<intptr_t>(address)); // NOLINT(performance-no-int-to-ptr)
}

/// Rounds down if the divisor is positive.
inline int64_t divideDown(int64_t value, int64_t divisor) { return (value / divisor) - (value % divisor < 0 ? 1 : 0); }

} // namespace mdh::runtime

#include "runtime/regions/foresight.h"

namespace mdh::runtime {
namespace {

constexpr int64_t firstReach = 64, firstRows = 8;
/// Closer rows cross more quickly with their gaps.
constexpr int64_t shortestPitch = 1024;

} // namespace

bool Foresight::isInColumn(int64_t address) const {
  return pitch_ != 0 && std::ranges::any_of(misses_, [&](int64_t miss) { return (address - miss) % pitch_ == 0; });
}

AddressSet Foresight::windowFor(Span bytes, Span array) {
  // Every other miss, since a loop often serves the left and the right edge in turns.
  const int64_t distance = bytes.begin - misses_[1];
  if (pitch_ == 0 && misses_[2] != 0 && distance == misses_[0] - misses_[2] && std::abs(distance) >= shortestPitch) {
    pitch_ = std::abs(distance);
    rows_ = firstRows;
    reach_ = 0;
  } else if (isInColumn(bytes.begin) && rows_ * pitch_ < array.size()) {
    rows_ *= 4;
  } else if (misses_[0] != 0) {
    reach_ = std::min(std::max(2 * reach_, firstReach), array.size());
  }
  misses_ = {bytes.begin, misses_[0], misses_[1]};

  ByteSet window;
  window.base = bytes.begin - reach_ - (rows_ * pitch_);
  window.width = bytes.size() + (2 * reach_);
  window.addStep({.count = (2 * rows_) + 1, .stride = pitch_});
  return AddressSet(window).within(array);
}

} // namespace mdh::runtime

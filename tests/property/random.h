// Random choices that are the same with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace mdh::property {

/// SplitMix64 (Steele, Lea and Flood 2014).
class Random {
public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  int between(int low, int high) { return low + static_cast<int>(bits() % (high - low + 1)); } ///< Inclusive.
  bool percent(int chance) { return between(0, 99) < chance; }
  template <class T> T oneOf(std::initializer_list<T> choices) { return choices.begin()[bits() % choices.size()]; }
  template <class T> T oneOf(const std::vector<T>& choices) { return choices[bits() % choices.size()]; }

  template <class T> std::vector<T> shuffled(std::vector<T> items) {
    for (std::size_t count = items.size(); count > 1; --count)
      std::swap(items[count - 1], items[bits() % count]);
    return items;
  }

private:
  std::uint64_t state_;
};

} // namespace mdh::property

// Reordering short lists.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace mdh::codegen {

/// Keeps the order of equal keys. Not `std::stable_sort`, which warns of a deprecation inside libstdc++ 12.
template <class T, class Key> void sortBy(std::vector<T>& values, Key key) {
  for (auto next = values.begin(); next != values.end(); ++next)
    std::rotate(std::ranges::upper_bound(values.begin(), next, std::invoke(key, *next), {}, key), next, next + 1);
}

template <class T, class Test> void moveToBackIf(std::vector<T>& values, Test test) {
  sortBy(values, [&](const T& value) -> bool { return test(value); });
}

template <class T> void moveToBack(std::vector<T>& values, const T& last) {
  moveToBackIf(values, [&](const T& value) { return value == last; });
}

template <class T> bool contains(const std::vector<T>& values, const T& wanted) {
  return std::ranges::find(values, wanted) != values.end();
}

template <class T> std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

} // namespace mdh::codegen

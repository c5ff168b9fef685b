// The accesses that the host's code announces, as spans.
#pragma once

#include "runtime/byte_set.h"

namespace mdh::runtime {

/// Saturates, since a size may come from a call that is about to fail.
inline Span spanAt(const volatile void* address, uint64_t bytes) {
  constexpr uint64_t highest = std::numeric_limits<int64_t>::max();
  const uint64_t begin = std::min<uint64_t>(reinterpret_cast<uintptr_t>(address), highest);
  return {.begin = static_cast<int64_t>(begin), .end = static_cast<int64_t>(begin + std::min(bytes, highest - begin))};
}

/// Calls `visit(bytes, use)` for each access that the function reports.
template <class Visit> void forEachInspected(mdh_inspect* inspect, const mdh_value* values, Visit visit) {
  const auto report = [](void* state, const void* address, long long /*row*/, long long first, long long bytes,
                         long long use) {
    if (bytes > 0)
      (*static_cast<Visit*>(state))(spanAt(static_cast<const char*>(address) + first, static_cast<uint64_t>(bytes)),
                                    static_cast<unsigned>(use));
  };
  inspect(values, report, &visit);
}

} // namespace mdh::runtime

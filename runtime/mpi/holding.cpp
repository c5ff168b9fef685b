#include "runtime/mpi/holding.h"

namespace mdh::runtime::mpi {

void Holding::cover(Span span) {
  auto old = arrays.upper_bound(span.begin);
  if (old != arrays.end() && old->second.span.holds(span)) {
    old->second = {.span = old->second.span};
    return;
  }
  for (; old != arrays.end() && old->second.span.meets(span); old = arrays.erase(old))
    span.include(old->second.span);
  arrays.emplace(span.end, Array{.span = span});
  next.covers.push_back(span);
}

void Holding::dropEmpty(Span span) {
  for (auto array = arrays.upper_bound(span.begin); array != arrays.end() && array->second.span.begin < span.end;) {
    if (valid.meets(array->second.span)) {
      ++array;
      continue;
    }
    next.drops.push_back(array->second.span);
    array = arrays.erase(array);
  }
}

} // namespace mdh::runtime::mpi

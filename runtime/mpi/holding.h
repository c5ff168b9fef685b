// What rank 0 knows of another rank's copies.
#pragma once

#include "runtime/mpi/order.h"
#include "runtime/regions/foresight.h"

#include <map>

namespace mdh::runtime::mpi {

struct Holding {
  /// A range of rank 0's addresses that the rank holds in one piece.
  struct Array {
    Span span;
    Foresight reads{}, writes{};
  };

  /// Makes one array hold the span.
  void cover(Span span);
  /// Drops the arrays in the span that hold nothing valid.
  void dropEmpty(Span span);
  /// Visits the arrays that meet the span.
  template <class Visit> void forEachArray(Span span, Visit visit) {
    for (auto next = arrays.upper_bound(span.begin); next != arrays.end() && next->second.span.begin < span.end; ++next)
      visit(next->second);
  }

  std::map<int64_t, Array> arrays; ///< By the end of the span.
  AddressSet valid;
  AddressSet dirty; ///< What only this rank is sure to have. Other ranks may have got it from there.
  Order next;       ///< What it has yet to be told.
  bool hasSpace = false;
  bool mayBeWorking = false;
  int unconfirmed = 0; ///< Orders that it may not have taken yet.
};

} // namespace mdh::runtime::mpi

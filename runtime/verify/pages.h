// Room for copies of the program's memory.
#pragma once

#include "runtime/addresses.h"
#include "runtime/support.h"

#include <cstddef>

namespace mdh::runtime {

/// Zeroed memory that costs nothing until it is touched, so a sparse footprint may span much more than there is.
class Pages : Pinned {
public:
  explicit Pages(int64_t bytes); ///< Throws std::bad_alloc.
  ~Pages();
  [[nodiscard]] std::byte* data() const { return data_; }

private:
  size_t size_;
  std::byte* data_;
};

/// Room for the bytes of a span, aligned as they are.
class Copy {
public:
  explicit Copy(Span span) : origin_(span.begin - (span.begin % alignment)), pages_(span.end - origin_) {}
  [[nodiscard]] std::byte* at(int64_t address) const;

private:
  static constexpr int64_t alignment = 4096;
  int64_t origin_;
  Pages pages_;
};

} // namespace mdh::runtime

// The register machine that abi.h describes. It writes only to shadows.
#pragma once

#include "runtime/verify/shadow.h"

#include <optional>
#include <vector>

namespace mdh::runtime {

/// What the replay sees of one buffer.
struct ReplayArray {
  int64_t address = 0;
  Span span = Span::none(); ///< Of its footprints.
  Shadow* shadow = nullptr; ///< Null if nothing in its span is written: it is then read where it lies.
};

/// An access that breaks what a clause has asserted. The replay ends there.
struct Violation {
  enum class Kind : uint8_t { Conflict, OutOfBounds };
  Kind kind;
  unsigned buffer;
  int64_t address;
};

/// `buffers` has an entry for each of the call's.
std::optional<Violation> replay(const Call& call, std::vector<ReplayArray> buffers);

} // namespace mdh::runtime

// A nest that does the work of several, if they are called one after the other on the arrays that it expects.
#pragma once

#include "ir/nest.h"

namespace mdh::ir {

struct Fusion {
  /// An argument of a member's call: parameters first, then the addresses of `Argument` buffers.
  struct Source {
    std::size_t member = 0, argument = 0;
  };

  std::vector<std::size_t> members; ///< Positions among the file's nests, in the order of their calls.
  Nest nest;                        ///< Has no epilogue.
  std::vector<Source> arguments;    ///< One for each of the nest's.
};

} // namespace mdh::ir

// A nest that does the work of several, if they are called one after the other on the arrays that it expects.
#pragma once

#include "ir/nest.h"

namespace mdh::ir {

/// It stands for calls of its members that have passed their own guards, if the ties hold, its nest's guards hold, and
/// the omissions are dead and lie apart.
struct Fusion {
  /// An entry in one of a member's lists.
  struct Place {
    std::size_t member = 0, position = 0;
    bool operator==(const Place&) const = default;
  };
  /// Two of the members' buffers that must have one address.
  struct Tie {
    Place first, second;
    bool operator==(const Tie&) const = default;
  };
  /// A footprint that a member writes and the fused nest does not. It may share no byte with a footprint of that nest,
  /// nor with an omission of another array.
  struct Omission {
    Place footprint;
    std::size_t array = 0;
  };

  std::vector<std::size_t> members = {}; ///< Positions among the file's nests, in the order of their calls.
  Nest nest = {};                        ///< Has no epilogue, and its setup reads no memory.
  /// One for each of the nest's, among a member's values: its parameters, the addresses of its `Argument` buffers, and
  /// then the variables at the top level of its setup.
  std::vector<Place> arguments = {};
  std::vector<Tie> ties = {};
  std::vector<Omission> omissions = {};
  bool suitsCpu = true, suitsGpu = true; ///< By the kind of schedules that a device gets.
  bool outgrowsFirst = false;            ///< A later member has more loops than the first.
  std::vector<std::string> joins = {};   ///< What was done, in a few words each.
};

} // namespace mdh::ir

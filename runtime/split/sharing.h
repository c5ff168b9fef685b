// Shares one hom out among devices. The plan follows from the call's sizes and the weights alone, so results repeat.
#pragma once

#include "runtime/split/cutter.h"

#include <functional>

namespace mdh::runtime {

struct Assignment {
  static constexpr size_t onHost = std::numeric_limits<size_t>::max(); ///< The first process's `cpu`.

  Assignment(size_t taker, Piece own)
      : member(taker), piece(std::move(own)), needed(piece.needed()), written(piece.written()) {}

  size_t member;
  Piece piece;
  AddressSet needed, written;
};

/// Assignments that may run at once. No two write the same byte, and no member has two.
using Round = std::vector<Assignment>;

struct Sharing {
  std::vector<Round> rounds;
  const char* whyUnsplit = nullptr; ///< There are no rounds then.
};

/// Whether a member has a schedule for a piece with a role.
using Accepts = std::function<bool(size_t member, const Piece& piece)>;

/// There is a weight for each member, and at least two are positive.
Sharing shareOut(const Cutter& cutter, std::span<const int64_t> weights, const Accepts& accepts, HostArrays& memory);

} // namespace mdh::runtime

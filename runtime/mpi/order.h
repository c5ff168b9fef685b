// What rank 0 tells another rank. All addresses are rank 0's. Both run the same build, so the text needs no version.
#pragma once

#include "runtime/mpi/link.h"
#include "runtime/mpi/modules.h"
#include "runtime/split/piece.h"

namespace mdh::runtime::mpi {

struct Transfer {
  int peer = 0;
  int wave = 0; ///< A rank completes one wave before it starts the next, so it may pass on what it has received.
  bool isSend = false;
  ByteSet bytes; ///< They lie in one array.
};

/// Its parts are carried out in this order.
struct Order {
  uint64_t space = 0;              ///< Each thread of rank 0 has its own copies.
  std::vector<Span> drops;         ///< Arrays that are no longer needed.
  std::vector<Span> covers;        ///< New arrays. Each takes in those that lie in it.
  std::vector<Transfer> transfers; ///< By wave.
  bool hasPiece = false;
  NestName nest;
  Piece piece;          ///< Without its `nest`.
  bool replies = false; ///< With an empty text, once all pieces have run.
  bool endsSpace = false;
  int exitStatus = -1; ///< If not negative, the job ends.
};

std::string textOf(const Order& order);
Order orderFrom(std::string_view text);

/// Carries out transfers, and completes all that the link has started.
void runTransfers(Link& link, std::span<const Transfer> transfers);

} // namespace mdh::runtime::mpi

// The replay's memory: a copy of some bytes, with notes on each element.
#pragma once

#include "runtime/byte_set.h"
#include "runtime/verify/number.h"
#include "runtime/verify/pages.h"

namespace mdh::runtime {

/// The iteration that is running. Points and their terms are numbered in one sequence, through all loops.
struct Iteration {
  uint64_t loop = 1; ///< The first number of the parallel loop.
  uint64_t point = 0;
  uint64_t first = 0; ///< This one and later ones are in order with the running iteration, as is `point`.
  uint64_t last = 0;
};

class Shadow {
public:
  /// Each element starts and ends at a multiple of `granule` bytes from the span's start.
  Shadow(Span span, int64_t granule);

  [[nodiscard]] std::byte* at(int64_t address) const { return bytes_.at(address); }
  [[nodiscard]] Number load(int64_t address, unsigned type) const;
  void store(int64_t address, unsigned type, const Number& number);
  void doubt(int64_t address, unsigned type);
  void doubtAll(bool doubts) { doubtsAll_ = doubts; }
  [[nodiscard]] bool doubtsAll() const { return doubtsAll_; }

  /// These come before the access, and return false if it conflicts with one of another iteration.
  bool noteRead(int64_t address, unsigned type, const Iteration& iteration);
  bool noteWrite(int64_t address, unsigned type, const Number& number, const Iteration& iteration);

  enum class State : uint8_t {
    Untouched,
    Written,      ///< Or doubted.
    OtherElement, ///< Some of its bytes were written as another type, such as a neighbouring member.
  };
  [[nodiscard]] State stateOf(int64_t address, unsigned type) const;

private:
  /// All zero until it is first used.
  struct Cell {
    Slack slack;
    uint64_t user : 52; ///< The first iteration of its loop that touched it.
    uint64_t type : 8;
    uint64_t isWritten : 1, isTail : 1;
    uint64_t isReadInLoop : 1, isWrittenInLoop : 1;
  };

  [[nodiscard]] std::span<Cell> cellsOf(int64_t address, unsigned type) const;
  /// Whether the iteration is the only one so far to touch the cell.
  static bool claim(Cell& cell, const Iteration& iteration);

  Span span_;
  int granuleBits_;
  Copy bytes_;
  Pages cells_;
  bool doubtsAll_ = false;
};

} // namespace mdh::runtime

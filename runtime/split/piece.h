// A call as plain data, which can be cut, or sent to another process.
#pragma once

#include "runtime/address_set.h"
#include "runtime/cpu/memory.h"

#include <deque>

namespace mdh::runtime {

struct Piece {
  /// Its gaps are never filled: that has been done.
  struct Access {
    unsigned buffer, use;
    ByteSet bytes;
  };

  const mdh_nest* nest = nullptr;
  std::vector<mdh_value> values;
  std::vector<int64_t> addresses; ///< For each buffer. Zero for scratch that the device provides.
  std::vector<Access> accesses;
  double work = 0;

  [[nodiscard]] AddressSet needed() const; ///< What must be current before it runs.
  [[nodiscard]] AddressSet written() const;
};

/// For a call that has passed its guards, with exact footprints.
Piece wholeOf(const Call& call);

/// The host's memory for what passes between the pieces of one call.
class HostArrays : Pinned {
public:
  /// Throws an Error if there is none.
  Span allocate(int64_t bytes);
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }

private:
  std::deque<Block> blocks_;
  std::vector<Span> spans_;
};

/// Moves the scratch that passes from hom to hom to the host. `call` must have chosen its launches, for any device.
void provideTemporaries(Piece& whole, const Call& call, HostArrays& memory);

/// A piece as any device takes it. The call must not outlive this.
class PieceCall : Pinned {
public:
  explicit PieceCall(const Piece& piece);

  std::unique_ptr<Call> call;

private:
  std::vector<mdh_buffer> buffers_;
  std::vector<mdh_access> accesses_;
  mdh_nest nest_{};
};

} // namespace mdh::runtime

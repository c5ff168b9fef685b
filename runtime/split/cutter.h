// Cuts the pieces of one hom, each with exactly its own share of the call's footprints.
#pragma once

#include "runtime/split/piece.h"

namespace mdh::runtime {

/// For each axis of a hom, the positions from `begin` up to `end`.
using IndexBox = std::vector<Span>;

/// What a piece does beyond its box. The spans have one entry for each of the hom's handovers.
struct Role {
  int64_t flags = 0;
  std::vector<Span> carried = {};
  std::vector<Span> parts = {}; ///< For MDH_ONLY_COMBINES.
  int64_t partCount = 0;
};

class Cutter {
public:
  /// `whole` may be a piece itself, and must outlive this. Its temporaries must have been provided.
  Cutter(const Piece& whole, unsigned hom);

  [[nodiscard]] const mdh_hom& hom() const { return hom_; }
  [[nodiscard]] double work() const { return work_; } ///< Zero if the hom does nothing in this call.
  [[nodiscard]] const IndexBox& box() const { return box_; }
  [[nodiscard]] const Role& role() const { return role_; } ///< That of the whole.
  [[nodiscard]] bool isReduced(size_t axis) const { return hom_.axes[axis].is_reduced != 0; }
  /// Not where some other reduced loop is empty: pieces without terms have no results to hand over.
  [[nodiscard]] bool mayCut(size_t axis) const { return !isReduced(axis) || work_ > 1; }

  [[nodiscard]] Piece cut(const IndexBox& box, const Role& role) const;
  /// The sum of the arrays' spans. Much cheaper than `cut`.
  [[nodiscard]] int64_t roomFor(const IndexBox& box) const;
  /// For each handover.
  [[nodiscard]] std::vector<int64_t> carriedBytesOf(const IndexBox& box) const;

private:
  /// The whole's footprints in one buffer.
  struct Array {
    AddressSet read, written, overwritten, all;
    Span span = Span::none();
  };
  /// A piece without accesses, and its bounds.
  struct Bounded {
    Piece piece;
    std::vector<mdh_footprint> footprints;
  };

  [[nodiscard]] Bounded bound(const IndexBox& box) const;
  /// None if the reach may lie anywhere.
  [[nodiscard]] std::optional<ByteSet> bytesOf(const Bounded& bounded, size_t reach) const;
  [[nodiscard]] AddressSet within(const AddressSet& allowed, const Bounded& bounded, size_t reach) const;
  void removeWritesOutside(const IndexBox& box, std::vector<AddressSet>& overwritten) const;

  const Piece& whole_;
  unsigned position_;
  const mdh_hom& hom_;
  IndexBox box_;
  Role role_;
  double work_ = 0;
  std::vector<Array> arrays_;
};

} // namespace mdh::runtime

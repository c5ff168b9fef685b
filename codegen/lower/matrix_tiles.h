// The tiles of one factor of a matrix product, on their way through shared memory into a warp's fragments.
#pragma once

#include "codegen/lower/tiling.h"
#include "codegen/schedule/matrix_product.h"

namespace mdh::codegen {

/// A tile lies as the factor does in memory: in rows along its *inner* axis. Each row's chunks are permuted, so that
/// the rows which a warp reads together lie in different banks.
class MatrixTiles {
public:
  /// `side` is 0 for the left factor. The ranges are those inside the steps of all concatenated axes.
  MatrixTiles(Tiling& tiling, const MatrixProduct& product, std::size_t side, Ranges ranges);

  /// Uniform: whether each chunk is contiguous, aligned, and wholly inside or outside.
  Expr canCopyChunks() const;
  /// Declares what `copyChunks` needs, and all tiles share.
  Block prepareChunks();
  /// Starts to copy the tile whose first term is `first`. This is one of several calls that share the work out.
  Block copyChunks(const Expr& first, const Expr& stage, const Expr& share, const Expr& shares) const;
  Block copyElements(const Expr& first, const Expr& stage) const;

  /// For each 16 positions of the warp, the registers that the instructions take.
  Buffer allocateFragments(std::string_view suffix, Block& block) const;
  Block loadFragment(const Buffer& into, const Expr& block, const Expr& stage, const Expr& step) const;

private:
  /// Where an item copies in one turn. Its row is `base + row`. The base is the same for all items and does not change
  /// the swizzle, so turns share their addresses.
  struct Place {
    Expr base, row, column, exists;
  };
  /// Of the four parts of a fragment: which half of the positions, and which half of the terms, one has.
  struct Halves {
    Expr own, term;
  };

  Expr chunkElements() const { return number(chunkBytes / factor_.bytes()); }
  bool hasMatrixLoads() const;
  Expr slot(const Expr& stage, const Expr& row, const Expr& column, const Expr& keyRow) const;
  Expr slotOf(const Expr& stage, const Place& place) const;
  Expr turnsFor(const Expr& unit) const;
  Place placeOf(const Expr& turn, const Expr& unit, Block& block) const;
  Expr ownPosition(const Place& place, const Expr& unit) const;
  Expr bindTerms(const Expr& first, const Place& place, Block& block) const;
  Block loadElements(const Buffer& into, const Expr& block, const Expr& first, const Expr& stage,
                     const Expr& step) const;
  Block loadMatrices(const Buffer& into, const Expr& block, const Expr& first, const Expr& stage,
                     const Expr& step) const;
  Block loadPairs(const Buffer& into, const Expr& block, const Expr& first, const Expr& stage, const Expr& step) const;
  Halves halvesOf(const Expr& part) const;

  Tiling& tiling_;
  const Factor& factor_;
  std::size_t side_, ownAxis_, termAxis_;
  Ranges ranges_;
  std::string name_;
  Expr rows_, columns_, lane_;
  Buffer buffer_, digits_;
};

} // namespace mdh::codegen

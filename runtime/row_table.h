// The rows that one call reaches through one table of pointers, as an array with a pitch.
#pragma once

#include "runtime/byte_set.h"

#include <cstdlib>
#include <deque>
#include <optional>
#include <vector>

namespace mdh::runtime {

/// Some bytes of the user's.
struct Claim {
  Span span;
  bool written;
};

int64_t rowAddressIn(const void* table, int64_t index);

class RowTable {
public:
  explicit RowTable(const void* pointers) : pointers_(static_cast<const std::byte*>(pointers)) {}

  [[nodiscard]] const void* pointers() const { return pointers_; }
  [[nodiscard]] bool isUsed() const { return !rows_.empty(); }
  /// The pitch must be a multiple of this.
  void addUnit(int64_t unit);
  void touch(int64_t index, Span columns, int64_t use);

  /// Succeeds if the rows are evenly spaced and used alike, and apart if written: an array as they lie.
  bool placeWhereTheyLie(bool allowsGaps);
  /// Asks for less: the rows may be used in different ways, so a footprint may reach outside them.
  bool placeIfEvenlySpaced();
  /// Whether a footprint in the placed array lies within the touched parts of rows, and will cross without the gaps.
  [[nodiscard]] bool holds(const Outline& footprint) const;
  /// Copies the touched part of each row into a new array. Returns the reason why it cannot, or null.
  const char* gather();
  /// Undoes `gather` for the written elements.
  void scatter() const;

  [[nodiscard]] int64_t origin() const { return origin_; }
  [[nodiscard]] int64_t pitch() const { return pitch_; }
  [[nodiscard]] bool hasGaps() const { return hasGaps_; }
  [[nodiscard]] bool isGathered() const { return copy_ != nullptr; }
  /// The bytes that any row has in use.
  [[nodiscard]] Span columns() const;
  /// Where a byte of the gathered array came from. Gives nothing for any other address.
  [[nodiscard]] std::optional<int64_t> sourceOf(int64_t address) const;
  /// Adds the touched part of each row.
  void addClaims(std::vector<Claim>& claims) const;
  /// Holds the pointers that were followed.
  [[nodiscard]] ByteSet pointerBytes() const;

private:
  /// In bytes from the row's pointer.
  struct Row {
    Span touched = Span::none(), written = Span::none();
    bool isWrittenWhole = true; ///< No byte of `written` is left alone.
  };
  struct Free {
    void operator()(void* memory) const { std::free(memory); } // NOLINT(cppcoreguidelines-no-malloc)
  };

  [[nodiscard]] int64_t addressOf(int64_t index) const { return rowAddressIn(pointers_, index); }
  /// Sets the origin and the pitch, if there are any that give each touched row its address.
  bool findSpacing();
  /// Calls `visit(index, row)` for each touched row, in order.
  template <class Visit> void forEachRow(Visit visit) const;

  const std::byte* pointers_;
  int64_t unit_ = 1;
  int64_t firstIndex_ = 0;
  std::deque<Row> rows_; ///< From `firstIndex_` on. The first and the last are touched.
  int64_t origin_ = 0, pitch_ = 0;
  bool hasGaps_ = false;
  std::unique_ptr<void, Free> copy_;
  std::vector<std::byte> oldValues_; ///< Of the rows that are not written whole, one after the other.
};

} // namespace mdh::runtime

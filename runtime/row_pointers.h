// Turns a call's tables of row pointers into arrays with a pitch, which is all that kernels and devices know.
//
// The nest's own guards see only those arrays. So what a copy would hide from them is checked here, on the real
// addresses: rows that overlap each other, the tables, or another buffer.
#pragma once

#include "runtime/row_table.h"

#include <functional>

namespace mdh::runtime {

class RowPointers : Pinned {
public:
  explicit RowPointers(Call& call) : call_(call) {}

  /// Comes before `prepare`. With `mayUseCpu`, rows may stay where no other device could take them.
  /// Returns the reason why the original loop must run, or null.
  const char* place(bool mayUseCpu);
  /// For a call that is to run later: leaves all rows where they lie, or returns false. Announces each read of a table.
  bool placeWithoutCopies(const std::function<void(Span)>& beforeReading);
  /// After that and `prepare`: whether any device can take the footprints.
  [[nodiscard]] bool footprintsLieInRows() const;
  /// After `prepare`. Returns the reason why the original loop must run, or null.
  [[nodiscard]] const char* checkFootprints() const;
  [[nodiscard]] bool needCpu() const { return std::ranges::any_of(tables_, &RowTable::hasGaps); }
  void writeBack() const;
  /// The user's address for one that the kernels see.
  [[nodiscard]] int64_t sourceOf(int64_t address) const;
  /// The lowest byte touched in any row of the array that starts at `origin`.
  [[nodiscard]] int64_t firstColumnAt(int64_t origin) const;

private:
  static void touch(void* state, const void* table, long long row, long long first, long long bytes, long long use);
  /// Buffers with one table share its array, so the nest's guards see how they overlap.
  RowTable& tableAt(const void* pointers);
  const char* survey();
  const char* layOut(bool mayUseCpu);
  void tellCall();
  [[nodiscard]] bool meetsClaim(const ByteSet& set, bool written) const;

  Call& call_;
  std::deque<RowTable> tables_;
  std::vector<std::pair<unsigned, const RowTable*>> tableOfBuffer_;
  std::vector<Claim> claims_; ///< Of all rows, by address; only if some are copied.
  bool lacksMemory_ = false;
};

} // namespace mdh::runtime

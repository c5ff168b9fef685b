#pragma once

#include "runtime/byte_set.h"

#include <vector>

namespace mdh::runtime {

/// Any set of addresses, exactly. Unlike a ByteSet it is closed under union and difference. Those take time for each
/// irregularity, but none for each row, as long as one operand's pitches divide the other's.
class AddressSet {
public:
  AddressSet() = default;
  explicit AddressSet(Span span);
  explicit AddressSet(ByteSet set);

  [[nodiscard]] bool empty() const { return bands_.empty(); }
  [[nodiscard]] int64_t size() const;
  /// From the first member to the last.
  [[nodiscard]] Span span() const;
  /// The lowest member from this address on, or the highest number.
  [[nodiscard]] int64_t firstFrom(int64_t address) const;
  /// One more than the highest member below this address, or the lowest number.
  [[nodiscard]] int64_t endBefore(int64_t address) const;
  /// From the last member below this address to the first one from it on.
  [[nodiscard]] Span gapAt(int64_t address) const { return {.begin = endBefore(address), .end = firstFrom(address)}; }
  [[nodiscard]] bool meets(Span span) const { return firstFrom(span.begin) < span.end; }

  [[nodiscard]] AddressSet within(Span span) const;
  [[nodiscard]] AddressSet within(const AddressSet& other) const { return without(without(other)); }
  [[nodiscard]] AddressSet without(const AddressSet& other) const;
  void add(const AddressSet& other);
  void remove(const AddressSet& other);

  /// Few simplified sets that hold each member once.
  [[nodiscard]] std::vector<ByteSet> pieces() const;

private:
  /// The addresses in `span`: all if there is no pattern, and else those whose distance from `origin` is in the
  /// pattern, modulo `period`. A pattern is neither empty nor full, and the span holds it at least twice.
  struct Band {
    Span span;
    int64_t origin = 0, period = 0;
    std::shared_ptr<const AddressSet> pattern = nullptr;

    [[nodiscard]] int64_t periodStartAt(int64_t address) const;
    [[nodiscard]] Band clipped(Span window) const;
    /// Spells out the repetitions in a window, which may reach beyond the span.
    [[nodiscard]] AddressSet unrolled(Span window) const;
    [[nodiscard]] bool isContinuedBy(const Band& next) const;
  };
  using Bands = std::span<const Band>;
  enum class Operation : uint8_t { Union, Difference };

  static AddressSet combine(Bands first, Bands second, Operation operation);
  [[nodiscard]] Bands bandsMeeting(Span span) const;
  /// These take addresses above all members.
  void append(Band band);
  void append(const AddressSet& set, int64_t shift = 0);
  void appendCombined(const Band& first, const Band& second, Operation operation);
  void replace(Bands old, AddressSet fresh);
  void collectPieces(const ByteSet& repetitions, std::vector<ByteSet>& pieces) const;

  std::vector<Band> bands_; ///< Disjoint and ascending.
};

} // namespace mdh::runtime

// One call under MDH_VERIFY=1.
//
// Only the original loop works on the program's memory. Before it the kernels run on a copy of what the nest may write,
// and the replay on another. The replay tells which elements to compare and how closely, and it sees conflicts between
// iterations that a device shows only by chance.
#pragma once

#include "runtime/row_pointers.h"
#include "runtime/verify/replay.h"
#include "runtime/verify/spelling.h"

#include <deque>

namespace mdh::runtime {

class Verification : Pinned {
public:
  static bool isPossible(const mdh_nest& nest);
  Verification(const mdh_nest& nest, const mdh_value* arguments);

  Call& call() { return call_; }
  RowPointers* rows() { return rows_ ? &*rows_ : nullptr; }

  /// After the guards: runs the replay, and points the call at copies. Returns the reason why the original loop must
  /// run alone, or null.
  const char* moveToCopies();
  /// After the kernels.
  void runEpilogue(std::string_view device);
  /// After the original loop: throws an Error on a difference, and otherwise gives the program the kernels' results.
  void compare() const;

private:
  /// Buffers whose spans overlap, one of them written.
  struct Area {
    Area(Span span, int64_t granule) : replayed(span, granule), computed(span) {}
    Shadow replayed;
    Copy computed;
  };
  struct Buffer {
    int64_t address = 0;
    Span span = Span::none();
    std::vector<ByteSet> touched, written;
    Area* area = nullptr;
  };

  void findByteSets();
  void makeAreas();
  void makeArea(std::span<Buffer* const> members, Span span);
  [[nodiscard]] const mdh_shape& shapeOf(unsigned buffer) const { return call_.nest().replay->shapes[buffer]; }
  [[nodiscard]] void* inProgram(int64_t address) const;
  void compareElement(unsigned buffer, int64_t address, bool adopts) const;
  [[nodiscard]] Spelling spellingAt(unsigned buffer, int64_t address) const;
  [[nodiscard]] std::string elementAt(unsigned buffer, int64_t address) const;
  /// As the user sees it: the bits of a half are a number.
  [[nodiscard]] unsigned typeAt(unsigned buffer, int64_t address) const;
  [[nodiscard]] std::string valuesAt(unsigned buffer, int64_t address) const;
  [[noreturn]] void stop(const std::string& message) const;

  Call call_;
  std::optional<RowPointers> rows_;
  std::vector<Buffer> buffers_;
  std::deque<Area> areas_;
  std::optional<Violation> violation_;
  std::string device_;
};

} // namespace mdh::runtime

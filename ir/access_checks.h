// What the interpreter knows about the memory of one call: footprints, overlaps, and which point touched what.
#pragma once

#include "ir/evaluator.h"
#include "ir/interpreter.h"

#include <unordered_map>
#include <unordered_set>

namespace mdh::ir {

class AccessChecks {
public:
  /// Lists the footprints that it needs, so the setup must have run.
  AccessChecks(const Nest& nest, Evaluator& state, const InterpreterOptions& options);

  bool passes(const OverlapCheck& check);

  /// The terms of one point may share the targets of the hom's scatters.
  void enterHom(const Hom& hom);
  /// Accesses come from this point of the concatenated dimensions, until the next call.
  void enterPoint(std::size_t hom) { current_ = {hom + 1, current_.outer + 1, 0}; }
  void enterBody() { current_.inner = ++bodies_; }
  void leaveBody() { current_.inner = 0; }
  void record(const Buffer& buffer, std::int64_t position, bool writes);
  void checkOverwritten() const;

private:
  struct Point {
    std::size_t hom = 0, outer = 0;
    std::size_t inner = 0; ///< Zero outside the body.
  };
  /// Who touched an element, among the points that must be independent of each other.
  struct Touches {
    std::size_t first = 0;
    bool shared = false, written = false;

    bool conflictsWith(std::size_t point, bool writes);
  };
  struct Cell {
    bool readable = false, writable = false, awaitsWrite = false;
    std::size_t hom = 0; ///< The latest one that touched it, to which the rest refers.
    Touches outer, inner;
  };
  using Cells = std::unordered_map<std::int64_t, Cell>;

  void list(const Footprint& footprint);
  bool areOneView(const Buffer& first, const Buffer& second);

  Evaluator& state_;
  InterpreterOptions options_;
  std::unordered_map<Buffer, Cells> cells_;
  std::unordered_set<Buffer> scattered_;
  Point current_;
  std::size_t bodies_ = 0;
};

} // namespace mdh::ir

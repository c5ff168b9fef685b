#include "runtime/verify/shadow.h"

#include <bit>
#include <cstring>

namespace mdh::runtime {

Shadow::Shadow(Span span, int64_t granule)
    : span_(span), granuleBits_(std::countr_zero(static_cast<uint64_t>(granule))), bytes_(span),
      cells_((span.size() >> granuleBits_) * int64_t{sizeof(Cell)}) {}

std::span<Shadow::Cell> Shadow::cellsOf(int64_t address, unsigned type) const {
  return {reinterpret_cast<Cell*>(cells_.data()) + ((address - span_.begin) >> granuleBits_),
          static_cast<size_t>(scalarTypes[type].size >> granuleBits_)};
}

Shadow::State Shadow::stateOf(int64_t address, unsigned type) const {
  const std::span<Cell> cells = cellsOf(address, type);
  for (const Cell& cell : cells)
    if (cell.isWritten != 0 && (cell.type != type || (cell.isTail == 0) != (&cell == cells.data())))
      return State::OtherElement;
  return cells[0].isWritten != 0 ? State::Written : State::Untouched;
}

Number Shadow::load(int64_t address, unsigned type) const {
  const std::span<Cell> cells = cellsOf(address, type);
  Number number = decode(type, at(address));
  if (stateOf(address, type) != State::OtherElement)
    number.slack = cells[0].slack;
  else if (std::ranges::any_of(cells, [](const Cell& cell) { return !cell.slack.isExact(); }))
    number.slack.radius = unbounded;
  if (doubtsAll_)
    number.slack.radius = unbounded;
  return number;
}

void Shadow::store(int64_t address, unsigned type, const Number& number) {
  const Slack slack = encode(type, number, at(address));
  const std::span<Cell> cells = cellsOf(address, type);
  for (Cell& cell : cells) {
    cell.slack = slack;
    cell.type = type;
    cell.isWritten = 1;
    cell.isTail = &cell != cells.data() ? 1 : 0;
  }
}

void Shadow::doubt(int64_t address, unsigned type) {
  Number number = decode(type, at(address));
  number.slack.radius = unbounded;
  store(address, type, number);
}

bool Shadow::claim(Cell& cell, const Iteration& iteration) {
  if (cell.user >= iteration.loop)
    return cell.user >= iteration.first || cell.user == iteration.point;
  cell.user = iteration.last;
  cell.isReadInLoop = cell.isWrittenInLoop = 0;
  return true;
}

bool Shadow::noteRead(int64_t address, unsigned type, const Iteration& iteration) {
  for (Cell& cell : cellsOf(address, type)) {
    if (!claim(cell, iteration) && cell.isWrittenInLoop != 0)
      return false;
    cell.isReadInLoop = 1;
  }
  return true;
}

bool Shadow::noteWrite(int64_t address, unsigned type, const Number& number, const Iteration& iteration) {
  // Iterations that only store the same value agree in any order.
  const auto keepsValue = [&] {
    uint64_t bits = 0;
    encode(type, number, &bits);
    return std::memcmp(&bits, at(address), static_cast<size_t>(scalarTypes[type].size)) == 0;
  };
  for (Cell& cell : cellsOf(address, type)) {
    if (!claim(cell, iteration) && (cell.isReadInLoop != 0 || !keepsValue()))
      return false;
    cell.isWrittenInLoop = 1;
  }
  return true;
}

} // namespace mdh::runtime

#include "ir/access_checks.h"

#include <algorithm>

namespace mdh::ir {
namespace {

[[noreturn]] void faultAt(const Buffer& buffer, std::int64_t position, const char* problem) {
  fault("element " + std::to_string(position) + " of '" + buffer->name + "' " + problem);
}

} // namespace

AccessChecks::AccessChecks(const Nest& nest, Evaluator& state, const InterpreterOptions& options)
    : state_(state), options_(options) {
  for (const Footprint& footprint : nest.footprints) {
    const auto concerns = [&](const OverlapCheck& check) {
      return check.first == footprint.buffer || check.second == footprint.buffer;
    };
    if (options.checkFootprints || std::ranges::any_of(nest.overlapChecks, concerns))
      list(footprint);
  }
}

void AccessChecks::list(const Footprint& footprint) {
  const auto isEmpty = [&](const Footprint::Step& step) { return state_.integer(step.count) <= 0; };
  if (!state_.holds(footprint.when) || std::ranges::any_of(footprint.steps, isEmpty))
    return;
  std::vector<std::int64_t> positions{footprint.first ? state_.integer(footprint.first) : 0};
  for (const Footprint::Step& step : footprint.steps) {
    const std::uint64_t stride = state_.integer(step.stride);
    const std::uint64_t count = stride == 0 ? 1 : state_.integer(step.count);
    const std::size_t period = positions.size();
    if (count > maxListedElements / period)
      fault("a footprint of '" + footprint.buffer->name + "' is too large to list");
    while (positions.size() < count * period)
      positions.push_back(static_cast<std::int64_t>(positions[positions.size() - period] + stride));
  }
  Cells& cells = cells_[footprint.buffer];
  for (const std::int64_t position : positions) {
    Cell& cell = cells[position];
    cell.readable |= footprint.use != Footprint::Use::Overwrite;
    cell.writable |= footprint.use != Footprint::Use::Read;
    cell.awaitsWrite |= footprint.use == Footprint::Use::Overwrite;
  }
}

bool AccessChecks::areOneView(const Buffer& first, const Buffer& second) {
  const auto origin = [&](const Buffer& buffer) {
    return state_.addressOf(buffer, buffer->offset ? state_.integer(buffer->offset) : 0);
  };
  const auto areEqual = [&](const Expr& lhs, const Expr& rhs) { return state_.integer(lhs) == state_.integer(rhs); };
  return sizeOf(first->element.scalar) == sizeOf(second->element.scalar) && origin(first) == origin(second) &&
         std::ranges::equal(first->strides, second->strides, areEqual);
}

bool AccessChecks::passes(const OverlapCheck& check) {
  if (check.mayCoincide && areOneView(check.first, check.second))
    return true;
  std::unordered_map<std::uintptr_t, bool> isWritten;
  for (const auto& [position, cell] : cells_[check.first])
    for (int byte = 0; byte < sizeOf(check.first->element.scalar); ++byte)
      isWritten[state_.addressOf(check.first, position) + byte] = cell.writable;
  for (const auto& [position, cell] : cells_[check.second])
    for (int byte = 0; byte < sizeOf(check.second->element.scalar); ++byte) {
      const auto shared = isWritten.find(state_.addressOf(check.second, position) + byte);
      if (shared != isWritten.end() && (shared->second || cell.writable))
        return false;
    }
  return true;
}

bool AccessChecks::Touches::conflictsWith(std::size_t point, bool writes) {
  first = first == 0 ? point : first;
  shared |= first != point;
  written |= writes;
  return shared && written;
}

void AccessChecks::enterHom(const Hom& hom) {
  scattered_.clear();
  for (const Accumulator& result : hom.results)
    for (const Element& target : result.bins ? result.targets() : std::vector<Element>())
      scattered_.insert(target.buffer);
}

void AccessChecks::record(const Buffer& buffer, std::int64_t position, bool writes) {
  Cell& cell = cells_[buffer][position];
  if (options_.checkFootprints && buffer->memory == Memory::Argument) {
    if (writes ? !cell.writable : !cell.readable)
      faultAt(buffer, position, writes ? "is written outside its footprints" : "is read outside its footprints");
    cell.readable = true; // A device has what was written, even where it got no old value.
    cell.awaitsWrite &= !writes;
  }
  if (!options_.checkIndependence)
    return;
  if (cell.hom != current_.hom) {
    cell.hom = current_.hom;
    cell.outer = cell.inner = {};
  }
  if (cell.outer.conflictsWith(current_.outer, writes) ||
      (current_.inner != 0 && !scattered_.contains(buffer) && cell.inner.conflictsWith(current_.inner, writes)))
    faultAt(buffer, position, "is written by one point and touched by another");
}

void AccessChecks::checkOverwritten() const {
  if (!options_.checkFootprints)
    return;
  for (const auto& [buffer, cells] : cells_)
    for (const auto& [position, cell] : cells)
      if (cell.awaitsWrite)
        faultAt(buffer, position, "is not written, though its footprint says so");
}

} // namespace mdh::ir

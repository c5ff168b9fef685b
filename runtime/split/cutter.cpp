// The compiler bounds a piece's accesses without regard to their conditions, and the call's footprints bound them
// without regard to the piece. What lies in both exists, and is seldom more than the piece needs.
#include "runtime/split/cutter.h"

#include "runtime/transfer_plan.h"

namespace mdh::runtime {
namespace {

bool happens(const mdh_reach& reach, int64_t flags) {
  if (reach.finishes != 0)
    return (flags & MDH_KEEPS) == 0;
  // A user's operator may read a table wherever it combines.
  return reach.use == MDH_READ || (flags & (MDH_ONLY_TOTALS | MDH_ONLY_COMBINES)) == 0;
}

void addAccesses(Piece& piece, unsigned buffer, unsigned use, const AddressSet& bytes) {
  for (const ByteSet& set : bytes.pieces())
    piece.accesses.push_back({buffer, use, set});
}

void addArray(Piece& piece, unsigned buffer, unsigned use, Span bytes) {
  piece.addresses[buffer] = bytes.begin;
  addAccesses(piece, buffer, use, AddressSet(bytes));
}

} // namespace

Cutter::Cutter(const Piece& whole, unsigned hom)
    : whole_(whole), position_(hom), hom_(homsOf(*whole.nest)[hom]), arrays_(whole.addresses.size()) {
  for (const mdh_axis& axis : std::span(hom_.axes, hom_.axis_count))
    box_.push_back({.begin = 0, .end = whole.values[axis.count].i64});
  role_.flags = whole.values[hom_.role].i64;
  if ((role_.flags & MDH_IS_SKIPPED) != 0)
    return;
  work_ = bound(box_).piece.work;
  if (work_ == 0)
    return;
  for (const auto& [buffer, use, bytes] : whole.accesses) {
    Array& array = arrays_[buffer];
    const AddressSet set(bytes);
    array.span.include(bytes.span());
    array.all.add(set);
    if (use != MDH_OVERWRITE)
      array.read.add(set);
    if (use != MDH_READ)
      array.written.add(set);
    if (use == MDH_OVERWRITE)
      array.overwritten.add(set);
  }
  for (const mdh_handover& handover : std::span(hom_.handovers, role_.flags != 0 ? hom_.handover_count : 0))
    role_.carried.push_back(arrays_[handover.carried].span);
}

Cutter::Bounded Cutter::bound(const IndexBox& box) const {
  Bounded bounded{
      .piece = {.nest = whole_.nest, .values = whole_.values, .addresses = whole_.addresses, .accesses = {}, .work = 0},
      .footprints = std::vector<mdh_footprint>(hom_.reach_count + hom_.handover_count)};
  Piece& piece = bounded.piece;
  std::vector<long long> shifts(piece.addresses.size());
  for (unsigned axis = 0; axis < box.size(); ++axis) {
    piece.values[hom_.axes[axis].count].i64 = box[axis].size();
    if (box[axis].begin != 0)
      hom_.advance(piece.values.data(), axis, box[axis].begin, shifts.data());
  }
  for (size_t buffer = 0; buffer < shifts.size(); ++buffer)
    if (!arrays_[buffer].span.empty())
      piece.addresses[buffer] += shifts[buffer];
  piece.work = hom_.bound(piece.values.data(), bounded.footprints.data());
  return bounded;
}

std::optional<ByteSet> Cutter::bytesOf(const Bounded& bounded, size_t reach) const {
  const mdh_footprint& footprint = bounded.footprints[reach];
  const unsigned buffer = hom_.reaches[reach].buffer;
  const void* address = hostPointer(bounded.piece.addresses[buffer]);
  const int64_t elementSize = buffersOf(*whole_.nest)[buffer].element_size;
  if (Outline outline{}; footprint.active == MDH_ANYWHERE || !findOutline(footprint, address, elementSize, outline))
    return std::nullopt;
  return byteSetOf(footprint, address, elementSize);
}

AddressSet Cutter::within(const AddressSet& allowed, const Bounded& bounded, size_t reach) const {
  if (bounded.footprints[reach].active == 0 || allowed.empty())
    return {};
  std::optional<ByteSet> bytes = bytesOf(bounded, reach);
  if (!bytes)
    return allowed;
  fillStridedRow(*bytes);
  return allowed.within(bytes->span()).within(AddressSet(*bytes));
}

/// What the whole overwrites, and no other piece could, this one must.
void Cutter::removeWritesOutside(const IndexBox& box, std::vector<AddressSet>& overwritten) const {
  for (size_t axis = 0; axis < box.size(); ++axis)
    for (const Span side : {Span{.begin = 0, .end = box[axis].begin}, Span{box[axis].end, box_[axis].end}}) {
      if (side.empty())
        continue;
      IndexBox others = box_;
      others[axis] = side;
      const Bounded bounded = bound(others);
      for (size_t at = 0; at < hom_.reach_count && bounded.piece.work != 0; ++at)
        if (const mdh_reach& reach = hom_.reaches[at];
            reach.use != MDH_READ && (reach.finishes == 0 || !isReduced(axis)))
          overwritten[reach.buffer].remove(within(overwritten[reach.buffer], bounded, at));
    }
}

Piece Cutter::cut(const IndexBox& box, const Role& role) const {
  Bounded bounded = bound(box);
  std::vector<AddressSet> read(arrays_.size()), written(arrays_.size()), overwritten(arrays_.size());
  for (size_t at = 0; at < hom_.reach_count && bounded.piece.work != 0; ++at) {
    const mdh_reach& reach = hom_.reaches[at];
    const Array& array = arrays_[reach.buffer];
    if (!happens(reach, role.flags))
      continue;
    if (reach.use == MDH_READ) { // The footprints need not name what is read after it has been overwritten.
      read[reach.buffer].add(within(reach.has_other_writer != 0 ? array.all : array.read, bounded, at));
      continue;
    }
    written[reach.buffer].add(within(array.written, bounded, at));
    if (reach.has_other_writer == 0)
      overwritten[reach.buffer].add(within(array.overwritten, bounded, at));
  }
  if (!std::ranges::all_of(overwritten, &AddressSet::empty))
    removeWritesOutside(box, overwritten);

  Piece& piece = bounded.piece;
  for (unsigned buffer = 0; buffer < arrays_.size(); ++buffer) {
    const AddressSet updated = written[buffer].without(overwritten[buffer]);
    addAccesses(piece, buffer, MDH_READ, read[buffer].without(updated));
    addAccesses(piece, buffer, MDH_WRITE, updated);
    addAccesses(piece, buffer, MDH_OVERWRITE, overwritten[buffer]);
  }
  const bool resumes = (role.flags & MDH_RESUMES) != 0, keeps = (role.flags & MDH_KEEPS) != 0;
  for (size_t at = 0; at < role.carried.size(); ++at)
    addArray(piece, hom_.handovers[at].carried,
             !keeps    ? MDH_READ
             : resumes ? MDH_WRITE
                       : MDH_OVERWRITE,
             role.carried[at]);
  for (size_t at = 0; at < role.parts.size(); ++at)
    addArray(piece, hom_.handovers[at].parts, MDH_READ, role.parts[at]);
  for (unsigned at = 0; at < homsOf(*piece.nest).size(); ++at)
    piece.values[homsOf(*piece.nest)[at].role].i64 = at == position_ ? role.flags : int64_t{MDH_IS_SKIPPED};
  piece.values[hom_.parts].i64 = role.partCount;
  return std::move(piece);
}

int64_t Cutter::roomFor(const IndexBox& box) const {
  const Bounded bounded = bound(box);
  std::vector<Span> spans(arrays_.size(), Span::none());
  for (size_t at = 0; at < hom_.reach_count && bounded.piece.work != 0; ++at) {
    const unsigned buffer = hom_.reaches[at].buffer;
    if (bounded.footprints[at].active == 0)
      continue;
    const std::optional<ByteSet> bytes = bytesOf(bounded, at);
    spans[buffer].include(bytes ? bytes->span() : arrays_[buffer].span);
  }
  int64_t room = 0;
  for (size_t buffer = 0; buffer < spans.size(); ++buffer)
    room += spans[buffer].within(arrays_[buffer].span).size();
  return room;
}

std::vector<int64_t> Cutter::carriedBytesOf(const IndexBox& box) const {
  const Bounded bounded = bound(box);
  std::vector<int64_t> bytes;
  for (const mdh_footprint& footprint : std::span(bounded.footprints).subspan(hom_.reach_count))
    bytes.push_back(footprint.active != 0 ? footprint.steps[0].count * footprint.steps[0].stride : 0);
  return bytes;
}

} // namespace mdh::runtime

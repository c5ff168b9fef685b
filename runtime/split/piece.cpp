#include "runtime/split/piece.h"

#include "runtime/transfer_plan.h"

#include <cstring>

namespace mdh::runtime {
namespace {

AddressSet bytesExcept(const Piece& piece, unsigned use) {
  AddressSet all;
  for (const Piece::Access& access : piece.accesses)
    if (access.use != use)
      all.add(AddressSet(access.bytes));
  return all;
}

/// The first step goes from one element to the next, which tells a device that the gaps lie between rows.
void appendFootprints(const ByteSet& set, int64_t address, int64_t elementSize,
                      std::vector<mdh_footprint>& footprints) {
  const size_t kept = std::min<size_t>(set.steps().size(), MDH_MAX_STEPS - 1);
  mdh_footprint footprint{.first = 0,
                          .active = 1,
                          .step_count = static_cast<int>(kept + 1),
                          .steps = {{.count = set.width / elementSize, .stride = elementSize}}};
  std::ranges::copy(set.steps().first(kept), &footprint.steps[1]);
  forEachRun(set.steps().subspan(kept), set.base - address, [&](int64_t first) {
    footprint.first = first;
    footprints.push_back(footprint);
  });
}

} // namespace

AddressSet Piece::needed() const { return bytesExcept(*this, MDH_OVERWRITE); }

AddressSet Piece::written() const { return bytesExcept(*this, MDH_READ); }

Piece wholeOf(const Call& call) {
  Piece whole{.nest = &call.nest(),
              .values = {call.values(), call.values() + call.nest().value_count},
              .addresses = {},
              .accesses = {},
              .work = call.work()};
  for (const mdh_buffer& buffer : call.buffers())
    whole.addresses.push_back(buffer.is_scratch != 0 ? 0 : reinterpret_cast<intptr_t>(call.pointerOf(buffer)));
  for (unsigned i = 0; i < call.accesses().size(); ++i) {
    const auto [buffer, use] = call.accesses()[i];
    if (call.footprints()[i].active == 0 || call.buffers()[buffer].is_scratch != 0)
      continue;
    ByteSet bytes = byteSetOf(call, i);
    const bool hasGaps = fillStridedRow(bytes);
    bytes.simplify();
    whole.accesses.push_back({buffer, hasGaps && use == MDH_OVERWRITE ? unsigned{MDH_WRITE} : use, bytes});
  }
  return whole;
}

Span HostArrays::allocate(int64_t bytes) {
  Block& block = blocks_.emplace_back();
  if (!block.reserve(static_cast<size_t>(std::max<int64_t>(bytes, 1))))
    throw Error("the host has no " + std::to_string(bytes) + " bytes for what passes between the pieces of the nest");
  const auto address = reinterpret_cast<intptr_t>(block.data());
  return spans_.emplace_back(Span{.begin = address, .end = address + bytes});
}

void provideTemporaries(Piece& whole, const Call& call, HostArrays& memory) {
  for (const mdh_hom& hom : homsOf(call.nest()))
    for (const mdh_reach& reach : std::span(hom.reaches, hom.reach_count)) {
      const mdh_buffer& buffer = call.buffers()[reach.buffer];
      if (buffer.is_scratch == 0 || whole.addresses[reach.buffer] != 0 || call.scratchBytesOf(buffer) <= 0)
        continue;
      ByteSet bytes;
      bytes.width = call.scratchBytesOf(buffer);
      whole.addresses[reach.buffer] = bytes.base = memory.allocate(bytes.width).begin;
      whole.accesses.insert(whole.accesses.end(),
                            {{reach.buffer, MDH_OVERWRITE, bytes}, {reach.buffer, MDH_READ, bytes}});
    }
}

PieceCall::PieceCall(const Piece& piece) {
  std::vector<mdh_value> values = piece.values;
  for (const mdh_buffer& original : buffersOf(*piece.nest)) {
    const int64_t address = piece.addresses[buffers_.size()];
    mdh_buffer& buffer = buffers_.emplace_back(original);
    if (buffer.is_scratch != 0 && address != 0) { // `choose` still puts a size in its own value.
      buffer.is_scratch = 0;
      buffer.value = static_cast<unsigned>(values.size());
      values.emplace_back();
    }
    if (buffer.is_scratch == 0)
      values[buffer.value].pointer = hostPointer(address);
  }
  std::vector<mdh_footprint> footprints;
  for (const auto& [buffer, use, bytes] : piece.accesses) {
    appendFootprints(bytes, piece.addresses[buffer], buffers_[buffer].element_size, footprints);
    accesses_.resize(footprints.size(), {.buffer = buffer, .use = use});
  }

  std::memcpy(&nest_, piece.nest, std::min<size_t>(piece.nest->size, sizeof nest_));
  nest_.argument_count = nest_.value_count = static_cast<unsigned>(values.size());
  nest_.buffers = buffers_.data();
  nest_.buffer_size = sizeof(mdh_buffer);
  nest_.accesses = accesses_.data();
  nest_.access_count = static_cast<unsigned>(accesses_.size());
  nest_.access_size = sizeof(mdh_access);
  nest_.footprint_size = sizeof(mdh_footprint);
  nest_.row_buffer_count = nest_.roughness = 0;
  call = std::make_unique<Call>(nest_, values.data());
  call->adopt(footprints, piece.work);
}

} // namespace mdh::runtime

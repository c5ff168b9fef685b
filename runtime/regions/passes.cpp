#include "runtime/regions/passes.h"

#include "runtime/address_set.h"

namespace mdh::runtime {
namespace {

/// About what is worth waking a second thread for.
constexpr double mostUncutWork = 1 << 17;
/// Slices are this many times smaller than a tile's share of the cache, since each step lags by a whole one.
constexpr int64_t slicesInTile = 32;
/// No array is this large, and positions in a chain are multiples of such sizes.
constexpr int64_t farthest = int64_t{1} << 46;

/// Around what the call may read of a buffer, or write.
Span footprintsOf(const Call& call, unsigned buffer, bool writes) {
  Span span = Span::none();
  for (unsigned i = 0; i < call.accesses().size(); ++i) {
    const mdh_access& access = call.accesses()[i];
    if (access.buffer == buffer && call.footprints()[i].active != 0 && (!writes || access.use != MDH_READ))
      span.include(byteSetOf(call, i).span());
  }
  return span;
}

void addEnvelope(Pass& pass, const Call& call, const mdh_envelope& found) {
  const bool writes = found.use != MDH_READ;
  const Span limit = footprintsOf(call, found.buffer, writes);
  Envelope envelope{.first = limit, .stride = 0, .whole = limit, .writes = writes};
  if (found.end - found.first < farthest && std::abs(found.stride) < farthest / pass.slices) {
    const auto address = reinterpret_cast<intptr_t>(pass.buffers[found.buffer]);
    const int64_t reach = (pass.slices - 1) * found.stride;
    envelope.first = {.begin = address + found.first, .end = address + found.end};
    envelope.stride = pass.slices > 1 ? found.stride : 0;
    envelope.whole = limit.within({.begin = envelope.first.begin + std::min<int64_t>(reach, 0),
                                   .end = envelope.first.end + std::max<int64_t>(reach, 0)});
  }
  if (!envelope.whole.empty())
    pass.envelopes.push_back(envelope);
}

void orderByAddress(Pass& pass) {
  const int64_t pitch = pass.pitch();
  pass.isReversed = std::ranges::count(pass.envelopes, pitch, &Envelope::stride) == 0;
  if (!pass.isReversed)
    return;
  for (Envelope& envelope : pass.envelopes) {
    const int64_t reach = (pass.slices - 1) * envelope.stride;
    envelope.first = {.begin = envelope.first.begin + reach, .end = envelope.first.end + reach};
    envelope.stride = -envelope.stride;
  }
}

/// Returns false if the nest cannot cut this launch.
bool cut(Pass& pass, const Step& step, mdh_launch launch, const CpuDevice& cpu, int64_t grains) {
  const mdh_slices* slices = step.nest->slices;
  if (slices == nullptr)
    return false;
  std::vector<mdh_envelope> envelopes(slices->most_envelopes);
  const int count = slices->cut(pass.values.data(), &cpu.facts(), &launch, grains, envelopes.data());
  if (count < 0)
    return false;
  pass.launch.groups = 1;
  pass.slices = launch.groups;
  pass.envelopes.clear();
  for (const mdh_envelope& envelope : std::span(envelopes).first(static_cast<size_t>(count)))
    addEnvelope(pass, *step.call, envelope);
  orderByAddress(pass);
  return true;
}

void leaveWhole(Pass& pass, const Call& call) {
  for (unsigned i = 0; i < call.accesses().size(); ++i)
    if (call.footprints()[i].active != 0) {
      const Span span = byteSetOf(call, i).span();
      pass.envelopes.push_back(
          {.first = span, .stride = 0, .whole = span, .writes = call.accesses()[i].use != MDH_READ});
    }
}

} // namespace

void Pass::run(int64_t slice, void* local) const {
  const int64_t first = isReversed ? slices - 1 - slice : slice;
  for (uint32_t group = 0; group < launch.groups; ++group)
    launch.code(values.data(), buffers.data(), first + group, local);
}

int64_t Pass::pitch() const {
  int64_t longest = 0;
  for (const Envelope& envelope : envelopes)
    longest = std::max(longest, std::abs(envelope.stride));
  return longest;
}

std::optional<std::vector<Pass>> passesOf(Step& step, CpuDevice& cpu) {
  Call& call = *step.call;
  if (!call.choose(cpu.facts()))
    return std::nullopt;
  std::vector<void*> buffers;
  for (const mdh_buffer& buffer : call.buffers()) {
    if (buffer.is_scratch != 0 && call.scratchBytesOf(buffer) != 0)
      return std::nullopt;
    buffers.push_back(buffer.is_scratch != 0 ? nullptr : call.pointerOf(buffer));
  }
  std::vector<CpuLaunch> launches(call.launches().size());
  cpu.chart(call, launches.data());
  std::vector<Pass> passes;
  for (size_t at = 0; at < launches.size(); ++at) {
    Pass pass{
        .launch = launches[at], .values = {call.values(), call.values() + call.nest().value_count}, .buffers = buffers};
    if (cut(pass, step, call.launches()[at], cpu, 1)) {
      if (const int64_t grains = cpu.tileBytes() / slicesInTile / std::max<int64_t>(pass.pitch(), 1); grains > 1)
        cut(pass, step, call.launches()[at], cpu, grains);
    } else if (call.work() <= mostUncutWork) {
      leaveWhole(pass, call);
    } else {
      return std::nullopt;
    }
    AddressSet accessed;
    for (const Envelope& envelope : pass.envelopes)
      accessed.add(AddressSet(envelope.whole));
    pass.bytes = accessed.size();
    passes.push_back(std::move(pass));
  }
  return passes;
}

} // namespace mdh::runtime

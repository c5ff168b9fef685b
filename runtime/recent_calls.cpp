#include "runtime/recent_calls.h"

#include "runtime/byte_set.h"

namespace mdh::runtime {
namespace {

uint64_t maskOf(unsigned role) {
  const unsigned unusedBits = 64 - (8 * (role & ~unsigned{MDH_DECIDES}));
  return std::endian::native == std::endian::little ? ~uint64_t{0} >> unusedBits : ~uint64_t{0} << unusedBits;
}

} // namespace

RecentCall::RecentCall(uint64_t runtime, const Call& call, const CpuDevice& cpu)
    : runtime_(runtime), nestState_(&call.state()), values_(call.values(), call.values() + call.nest().value_count),
      launches_(call.launches().size()), buffers_(call.buffers().size()) {
  const mdh_nest& nest = call.nest();
  shape_ = cpu.chart(call, launches_.data());
  for (unsigned i = 0; i < nest.argument_count; ++i)
    values_[i].u64 = bitsOf(values_[i], masks_.emplace_back(maskOf(nest.argument_roles[i])));

  if (call.overlapChecks().size() == 0)
    return;
  std::vector<Span> spans(call.buffers().size());
  findBufferSpans(call, spans.data()); // It cannot fail: the overlap checks have passed.
  for (const mdh_overlap_check& check : call.overlapChecks()) {
    const Span& first = spans[check.first];
    const Span& second = spans[check.second];
    if (first.empty() || second.empty())
      continue;
    Distance distance{.first = call.buffers()[check.first].value,
                      .second = call.buffers()[check.second].value,
                      .nearest = 0,
                      .count = static_cast<uint64_t>(first.size() + second.size() - 1),
                      .trusted = 0};
    distance.trusted = measure(distance);
    distance.nearest = distance.trusted + static_cast<uint64_t>(first.begin - second.end + 1);
    distances_.push_back(distance);
  }
}

void RecentCall::trustDistances() {
  for (Distance& distance : distances_)
    if (const uint64_t bytes = measure(distance); bytes - distance.nearest < distance.count)
      distance.trusted = bytes;
}

uint8_t Recollection::search(uint64_t runtime, const mdh_nest& nest, const mdh_value* arguments) {
  for (unsigned i = 0; i < nest.argument_count; ++i)
    if (const unsigned role = nest.argument_roles[i]; (role & MDH_DECIDES) != 0)
      hash_ = (std::rotl(hash_, 32) + RecentCall::bitsOf(arguments[i], maskOf(role))) * multiplier;
  Place& place = table_->places[hash_ >> hashShift];
  found_ = place.call && place.call->adopt(runtime, nest, arguments) ? place.call.get() : nullptr;
  return static_cast<uint8_t>(hash_ >> hashShift);
}

void Recollection::remember(uint64_t runtime, const Call& call, const CpuDevice& cpu) const {
  if (found_ != nullptr) {
    found_->trustDistances();
    return;
  }
  Place& place = table_->places[hash_ >> hashShift];
  if (std::exchange(place.lastMissed, hash_) == hash_)
    place.call = std::make_unique<RecentCall>(runtime, call, cpu);
}

} // namespace mdh::runtime

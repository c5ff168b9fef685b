#include "runtime/cuda/shadows.h"

#include "runtime/inspection.h"
#include "runtime/transfer_plan.h"

#include <sys/mman.h>

namespace mdh::runtime {
namespace {

/// Copying less takes no less time.
constexpr int64_t firstShadowBytes = 4096;

} // namespace

DeviceShadows::~DeviceShadows() {
  for (const auto& [position, pointer] : moved_)
    values_[position].pointer = pointer;
  for (const Shadow& shadow : shadows_)
    munmap(hostPointer(shadow.mapping.begin), static_cast<size_t>(shadow.mapping.size()));
}

void DeviceShadows::add(const PointerFacts& facts) {
  const Span allocation = facts.allocation;
  if (std::ranges::any_of(shadows_, [&](const Shadow& shadow) { return shadow.facts.allocation.meets(allocation); }))
    return;
  // Only the pages that are copied to take memory.
  const int64_t origin = allocation.begin & -keptAlignment;
  const int64_t bytes = allocation.end - origin;
  void* mapping = mmap(nullptr, static_cast<size_t>(bytes), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    throw std::bad_alloc();
  const auto address = reinterpret_cast<intptr_t>(mapping);
  shadows_.push_back({facts, {.begin = address, .end = address + bytes}, address - origin, {}, firstShadowBytes});
  for (const mdh_buffer& buffer : buffers_) {
    void*& pointer = values_[buffer.value].pointer;
    const auto old = reinterpret_cast<intptr_t>(pointer);
    if (buffer.is_scratch == 0 && allocation.holds({.begin = old, .end = old + 1}))
      moved_.emplace_back(buffer.value, std::exchange(pointer, hostPointer(old + address - origin)));
  }
}

void DeviceShadows::fetch(Shadow& shadow, Span bytes, const Announce& announce) const {
  if (bytes.empty() || AddressSet(bytes).without(shadow.copied).empty())
    return;
  const Span window =
      Span{.begin = bytes.begin - shadow.reach, .end = bytes.end + shadow.reach}.within(shadow.facts.allocation);
  shadow.reach = std::min(2 * shadow.reach, shadow.facts.allocation.size());
  const Span missing = AddressSet(window).without(shadow.copied).span();
  announce(missing, MDH_READ);
  inProgramsStream(driver_, shadow.facts, [&](cu::Stream stream) {
    return driver_.memcpyDtoHAsync(hostPointer(missing.begin + shadow.shift), static_cast<cu::Address>(missing.begin),
                                   static_cast<size_t>(missing.size()), stream);
  });
  shadow.copied.add(AddressSet(window));
}

void DeviceShadows::fill(mdh_inspect* inspect, const Announce& announce) {
  if (inspect == nullptr) {
    for (Shadow& shadow : shadows_)
      fetch(shadow, shadow.facts.allocation, announce);
    return;
  }
  forEachInspected(inspect, values_, [&](Span bytes, unsigned use) {
    const auto shadow = std::ranges::find_if(shadows_, [&](const Shadow& one) { return one.mapping.meets(bytes); });
    if (shadow == shadows_.end())
      announce(bytes, use);
    else
      fetch(*shadow, Span{bytes.begin - shadow->shift, bytes.end - shadow->shift}.within(shadow->facts.allocation),
            announce);
  });
}

} // namespace mdh::runtime

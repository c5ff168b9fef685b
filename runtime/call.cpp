#include "runtime/call.h"

#include <algorithm>

namespace mdh::runtime {
namespace {

const mdh_nest* checked(const mdh_nest& nest) {
  // These are the sizes that the structs first had.
  if (nest.size < offsetof(mdh_nest, row_buffer_size) || nest.buffer_size < sizeof(mdh_buffer) ||
      nest.access_size < sizeof(mdh_access) || nest.overlap_check_size < sizeof(mdh_overlap_check) ||
      nest.kernel_size < sizeof(mdh_kernel) || nest.footprint_size < sizeof(mdh_footprint) ||
      nest.launch_size < offsetof(mdh_launch, feeds_next)) [[unlikely]]
    throw Error("a nest's descriptor does not fit version 1 of the runtime's ABI; rebuild the program with the mdhcc "
                "that belongs to this runtime");
  return &nest;
}

/// How many of our own structs hold `count` of the descriptor's.
template <class T> size_t roomFor(unsigned count, unsigned size) {
  return size == sizeof(T) ? count : ((size_t{count} * size) + sizeof(T) - 1) / sizeof(T);
}

} // namespace

Call::Call(const mdh_nest& nest, const mdh_value* arguments)
    : nest_(*checked(nest)), values_(nest.value_count),
      launches_(roomFor<mdh_launch>(nest.most_launches, nest.launch_size)),
      footprints_(roomFor<mdh_footprint>(nest.access_count, nest.footprint_size)) {
  std::copy_n(arguments, nest.argument_count, values_.data());
}

bool Call::choose(const mdh_device_facts& facts) {
  const int count = nest_.choose(values_.data(), &facts, launches_.data());
  launchCount_ = static_cast<unsigned>(std::max(count, 0));
  workers_ = static_cast<unsigned>(facts.workers);
  return count >= 0;
}

void Call::runEpilogue() const {
  if (nest_.epilogue != nullptr)
    nest_.epilogue(values());
}

NestState& Call::state() const {
  const std::atomic_ref<void*> slot(*nest_.state);
  void* existing = slot.load(std::memory_order_acquire);
  if (existing != nullptr)
    return *static_cast<NestState*>(existing);
  auto fresh = std::make_unique<NestState>();
  if (slot.compare_exchange_strong(existing, fresh.get(), std::memory_order_acq_rel))
    return *fresh.release();
  return *static_cast<NestState*>(existing);
}

} // namespace mdh::runtime

#include "runtime/driver_device.h"

#include <algorithm>

namespace mdh::runtime {

bool DriverOwner::claim() {
  const int64_t self = forkCount();
  int64_t found = -1;
  return owner_.compare_exchange_strong(found, self) || found == self;
}

const char* DriverDevice::run(Call& call, Report& report) {
  if (!owner_.claim())
    return "the process was forked after the driver had started, and cannot use it";
  const CancellationDeferred deferred;
  const std::scoped_lock lock(mutex_);
  report.device = name_;
  try {
    if (!session_)
      session_ = open_();
    return session_->run(call, report);
  } catch (const LostResults& error) {
    throw LostResults(name_ + ": " + error.what());
  } catch (const DriverGone&) {
    return "the process is exiting, and the driver may have shut down";
  } catch (const Error& error) {
    throw Error(name_ + ": " + error.what());
  }
}

double DriverDevice::operationsPerSecond(const mdh_nest& nest) {
  // Most GPUs have few double-precision units.
  return operationsPerSecond_ / ((nest.needs & MDH_NEEDS_DOUBLE) != 0 ? 32 : 1);
}

const char* unmetNeed(unsigned needs, unsigned supports) {
  const unsigned unmet = needs & ~supports;
  if ((unmet & MDH_NEEDS_DOUBLE) != 0)
    return "the device lacks double";
  if ((unmet & MDH_NEEDS_FLOAT) != 0)
    return "the device's float lacks subnormals, infinities or NaN";
  if ((unmet & MDH_NEEDS_EXACT_FLOAT_DIVISION) != 0)
    return "the device cannot round float division and square roots correctly";
  return unmet != 0 ? "the nest needs a feature that this version of the runtime does not know" : nullptr;
}

bool chooseAndBuild(Call& call, const mdh_device_facts& device, const std::function<KernelLimits(unsigned)>& build) {
  for (mdh_device_facts facts = device; call.choose(facts);) {
    const mdh_device_facts offered = facts;
    bool fits = true;
    for (const mdh_launch& launch : call.launches()) {
      const KernelLimits kernel = build(launch.kernel);
      const long long mostItems = std::min<long long>(kernel.mostItems, device.group_items);
      const long long excess = kernel.ownLocalBytes + launch.local_bytes - device.local_bytes;
      if (launch.items > mostItems)
        facts.group_items = std::min(facts.group_items, mostItems);
      if (excess > 0)
        facts.local_bytes = std::min(facts.local_bytes, std::max(0LL, offered.local_bytes - excess));
      fits = fits && launch.items <= mostItems && excess <= 0;
    }
    if (fits || (facts.group_items == offered.group_items && facts.local_bytes == offered.local_bytes))
      return fits;
  }
  return false;
}

} // namespace mdh::runtime

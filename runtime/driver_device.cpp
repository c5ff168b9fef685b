#include "runtime/driver_device.h"

#include "runtime/background.h"
#include "runtime/lone_call.h"
#include "runtime/regions/gpu_stage.h"

#include <algorithm>

namespace mdh::runtime {

KernelText::KernelText(const Call& call, unsigned kernel, const char* nestSource)
    : nest(&call.state()), index(kernel), needs(call.nest().needs), takesLocal(call.kernels()[kernel].takes_local != 0),
      name(call.kernels()[kernel].name), source(nestSource) {
  if (const char* own = call.kernels()[kernel].options)
    options = own;
}

bool DriverOwner::claim() {
  const int64_t self = forkCount();
  int64_t found = owner_.load();
  return (found == -1 && owner_.compare_exchange_strong(found, self)) || found == self;
}

bool DriverOwner::isAnotherProcess() const {
  const int64_t owner = owner_.load();
  return owner != -1 && owner != forkCount();
}

DriverDevice::DriverDevice(DeviceName id, DriverOwner& owner, double operationsPerSecond, Open open)
    : id_(id), name_((id.kind == DeviceKind::Cuda ? "cuda:" : "opencl:") + std::to_string(id.index)), owner_(owner),
      operationsPerSecond_(operationsPerSecond), open_(std::move(open)) {}

std::optional<unsigned> DriverDevice::cudaNumber() const {
  return id_.kind == DeviceKind::Cuda ? std::optional(id_.index) : std::nullopt;
}

const char* DriverDevice::run(Call& call, Report& report) {
  report.device = name_;
  return use(&call.nest(), [&](const std::shared_ptr<Workplace>& place) { return runAlone(*place, call, report); });
}

const char* DriverDevice::use(const mdh_nest* nest, const WorkplaceAction& action) {
  return withSession([&](Session& session) {
    const char* reason = nest != nullptr ? session.whyUnfit(*nest) : nullptr;
    return reason != nullptr ? reason : session.enter(action);
  });
}

const char* DriverDevice::whyUnfit(Call& call) {
  return atNest(call.nest(), [&] {
    return withSession([&](Session& session) {
      const char* reason = session.whyUnfit(call.nest());
      return reason != nullptr || call.choose(session.facts()) ? reason : noScheduleFits;
    });
  });
}

std::unique_ptr<Stage> DriverDevice::makeStage(CpuDevice& cpu, const Trace* trace) { return makeGpuStage(cpu, trace); }

std::unique_ptr<GpuStage> DriverDevice::makeGpuStage(CpuDevice& cpu, const Trace* trace) {
  return makeDriverStage(*this, cpu, trace);
}

void DriverDevice::open() {
  withSession([](Session&) { return nullptr; });
}

std::function<void()> DriverDevice::buildFor(Call& call) {
  std::vector<KernelText> kernels;
  withSession([&](Session& session) {
    if (session.whyUnfit(call.nest()) == nullptr)
      kernels = session.missingKernels(call);
    return nullptr;
  });
  if (kernels.empty())
    return nullptr;
  return [this, kernels = std::move(kernels)] {
    for (const KernelText& kernel : kernels)
      withSession([&](Session& session) {
        if (!isExiting())
          session.build(kernel);
        return nullptr;
      });
  };
}

/// Returns the action's result, or the reason why the driver cannot be used.
const char* DriverDevice::withSession(const std::function<const char*(Session&)>& action) {
  if (!owner_.claim())
    return "the process was forked after the driver had started, and cannot use it";
  const CancellationDeferred deferred;
  const std::scoped_lock lock(mutex_);
  try {
    if (!session_) {
      session_ = open_();
      isGpu_.store(session_->facts().is_gpu != 0, std::memory_order_relaxed);
    }
    return action(*session_);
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

std::optional<unsigned> gpuForRank(std::span<const double> speeds, unsigned localRank) {
  std::vector<unsigned> order;
  for (unsigned at = 0; at < speeds.size(); ++at)
    if (speeds[at] > 0)
      order.push_back(at);
  std::ranges::sort(order, {}, [&](unsigned at) { return std::pair(-speeds[at], at); });
  return order.empty() ? std::nullopt : std::optional(order[localRank % order.size()]);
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
      const bool hasOptedIn = call.kernels()[launch.kernel].takes_local != 0 && device.matrix_local_bytes > 0;
      const auto room = hasOptedIn ? &mdh_device_facts::matrix_local_bytes : &mdh_device_facts::local_bytes;
      const long long excess = kernel.ownLocalBytes + launch.local_bytes - device.*room;
      if (launch.items > mostItems)
        facts.group_items = std::min(facts.group_items, mostItems);
      if (excess > 0)
        facts.*room = std::min(facts.*room, std::max(0LL, offered.*room - excess));
      fits = fits && launch.items <= mostItems && excess <= 0;
    }
    if (fits || (facts.group_items == offered.group_items && facts.local_bytes == offered.local_bytes &&
                 facts.matrix_local_bytes == offered.matrix_local_bytes))
      return fits;
  }
  return false;
}

std::vector<KernelText> chooseAndList(Call& call, const mdh_device_facts& device, const char* source,
                                      const std::function<const KernelLimits*(unsigned)>& find) {
  std::vector<KernelText> missing;
  chooseAndBuild(call, device, [&](unsigned kernel) {
    const KernelLimits* limits = find(kernel);
    if (limits == nullptr && std::ranges::count(missing, kernel, &KernelText::index) == 0)
      missing.emplace_back(call, kernel, source);
    return limits != nullptr ? *limits : KernelLimits{.mostItems = device.group_items};
  });
  return missing;
}

} // namespace mdh::runtime

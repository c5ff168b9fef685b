// Loading a driver and building a kernel cost far more than most calls, and no one knows how many calls will follow.
// So `auto` rents before it buys: it adds up what a GPU would have saved, and pays each cost once the sum covers it.
#include "runtime/auto_device.h"

#include "runtime/region.h"

namespace mdh::runtime {
namespace {

/// Below this a call takes a few microseconds, and waking a worker gains nothing.
constexpr double tinyWork = 32768;

constexpr double driverSeconds = 0.3;
constexpr double buildSeconds = 0.1;
constexpr double launchSeconds = 50e-6;
constexpr double copyBytesPerSecond = 10e9;
constexpr double hostBytesPerSecond = 20e9;
constexpr double plausibleGpuOperationsPerSecond = 10e12;

double bytesOf(const mdh_footprint& footprint, unsigned elementSize) {
  double bytes = elementSize;
  for (const mdh_step& step : std::span(footprint.steps, static_cast<size_t>(footprint.step_count)))
    bytes *= step.stride != 0 ? static_cast<double>(step.count) : 1;
  return bytes;
}

/// Estimates the bytes that would cross to a GPU and back: each buffer's footprints, but no more than their span.
double trafficOf(const Call& call) {
  SmallArray<Span, 64> spans(call.buffers().size());
  if (!findBufferSpans(call, spans.data()))
    return std::numeric_limits<double>::max();
  double total = 0;
  for (unsigned buffer = 0; buffer < call.buffers().size(); ++buffer) {
    double in = 0;
    double out = 0;
    for (unsigned i = 0; i < call.accesses().size(); ++i) {
      const mdh_access& access = call.accesses()[i];
      if (access.buffer != buffer || call.footprints()[i].active == 0)
        continue;
      const double bytes = bytesOf(call.footprints()[i], call.buffers()[buffer].element_size);
      in += access.use != MDH_OVERWRITE ? bytes : 0;
      out += access.use != MDH_READ ? bytes : 0;
    }
    const auto span = static_cast<double>(spans.data()[buffer].size());
    total += std::min(in, span) + std::min(out, span);
  }
  return total;
}

/// Adds a saving to a sum, and returns whether the sum now covers the cost.
bool covers(std::atomic<double>& sum, double saving, double cost) {
  return saving > 0 && sum.fetch_add(saving, std::memory_order_relaxed) + saving >= cost;
}

} // namespace

const char* AutoDevice::run(Call& call, Report& report) {
  if (call.work() < tinyWork)
    return cpu_.runOnCaller(call, report);
  if (call.work() < launchSeconds * cpu_.operationsPerSecond(call.nest()))
    return cpu_.run(call, report);
  if (Device* gpu = gpuFor(call); gpu != nullptr && tryToRun(*gpu, call, report))
    return nullptr;
  const char* reason = cpu_.run(call, report);
  report.isRepeatable = false;
  return reason;
}

Device* AutoDevice::gpuFor(const Call& call) {
  const auto searched = [&] { return search_.load(std::memory_order_acquire) == Search::Done; };
  const double computeSeconds = call.work() / cpu_.operationsPerSecond(call.nest());
  if (searched() && !gpu_)
    return nullptr;

  const double traffic = trafficOf(call);
  const double cpuSeconds = std::max(computeSeconds, traffic / hostBytesPerSecond);
  const auto savingAt = [&](double operationsPerSecond) {
    return cpuSeconds - (launchSeconds + (traffic / copyBytesPerSecond) + (call.work() / operationsPerSecond));
  };
  if (!searched() && covers(missedSeconds_, savingAt(plausibleGpuOperationsPerSecond), driverSeconds))
    searchOnce();
  if (!searched() || !gpu_)
    return nullptr;

  NestState& state = call.state();
  const double saving = savingAt(gpu_->operationsPerSecond(call.nest()));
  return !state.keptOnCpu.load() && covers(state.missedSeconds, saving, buildSeconds) ? gpu_.get() : nullptr;
}

/// Other threads, and a child forked meanwhile, go on with the CPU instead of waiting.
void AutoDevice::searchOnce() {
  Search expected = Search::NotBegun;
  if (!search_.compare_exchange_strong(expected, Search::Running))
    return;
  try {
    gpu_ = openGpu_();
  } catch (const Error& error) {
    warn(std::string(error.what()) + "\nThe CPU takes over.");
  }
  search_.store(Search::Done, std::memory_order_release);
}

bool AutoDevice::tryToRun(Device& gpu, Call& call, Report& report) {
  if (call.forbidRoughness())
    call.prepare(); // The guards hold, since they did for larger footprints.
  try {
    Report attempt = report;
    if (gpu.run(call, attempt) == nullptr) {
      report = attempt;
      return true;
    }
  } catch (const LostResults&) {
    throw;
  } catch (const Error& error) {
    warn(std::string(call.nest().location) + ": " + error.what() + "\nThe CPU takes over this nest.");
  }
  call.state().keptOnCpu.store(true);
  return false;
}

} // namespace mdh::runtime

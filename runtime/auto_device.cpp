// Loading a driver and building a kernel cost far more than most calls, and no one knows how many calls will follow.
// So `auto` rents before it buys: it adds up what a GPU would have saved, and pays each cost once the sum covers it.
// It pays in the background, while the CPU goes on answering.
#include "runtime/auto_device.h"

#include "runtime/background.h"
#include "runtime/byte_set.h"

namespace mdh::runtime {
namespace {

/// No schedule shares so little work, and a process with only such calls need not count its processors.
constexpr double tinyWork = 8192;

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

/// How long a call should wait for the background: not at all, unless it would gain much more than the wait costs.
double patienceFor(double saving, double cost) { return saving / 4 >= cost ? saving / 4 : 0; }

void keepOnCpu(NestState& nest, const std::string& location, const std::exception& error) {
  warn(location + ": " + error.what() + "\nThe CPU takes over this nest.");
  nest.keptOnCpu.store(true);
}

} // namespace

AutoDevice::~AutoDevice() { awaitBackground(std::numeric_limits<double>::infinity()); }

const char* AutoDevice::run(Call& call, Report& report) {
  if (call.work() < tinyWork)
    return cpu_.runOnCaller(call, report);
  if (call.work() < launchSeconds * cpu_.operationsPerSecond(call.nest()) || (searched_.load() && !gpu_))
    return cpu_.run(call, report);
  if (const std::optional<double> saving = savingOnGpu(call); saving && tryOnGpu(call, report, *saving))
    return nullptr;
  const char* reason = cpu_.run(call, report);
  report.isRepeatable = false;
  return reason;
}

std::optional<double> AutoDevice::savingOnGpu(const Call& call) {
  const double traffic = trafficOf(call);
  const double cpuSeconds = std::max(call.work() / cpu_.operationsPerSecond(call.nest()), traffic / hostBytesPerSecond);
  const auto savingAt = [&](double operationsPerSecond) {
    return cpuSeconds - (launchSeconds + (traffic / copyBytesPerSecond) + (call.work() / operationsPerSecond));
  };
  if (const double hope = savingAt(plausibleGpuOperationsPerSecond);
      !searched_.load() && covers(missedSeconds_, hope, driverSeconds)) {
    startInBackground([this] { search(); });
    awaitBackground(patienceFor(hope, driverSeconds + buildSeconds));
  }
  if (!searched_.load() || !gpu_)
    return std::nullopt;

  NestState& state = call.state();
  const double saving = savingAt(gpu_->operationsPerSecond(call.nest()));
  return !state.keptOnCpu.load() && covers(state.missedSeconds, saving, buildSeconds) ? std::optional(saving)
                                                                                      : std::nullopt;
}

void AutoDevice::search() {
  if (searched_.load()) // Another caller's task has ended since this one's caller looked.
    return;
  try {
    std::unique_ptr<Device> gpu = openGpu_();
    if (gpu && !isExiting())
      gpu->open();
    gpu_ = std::move(gpu);
  } catch (const std::exception& error) {
    warn(std::string(error.what()) + "\nThe CPU takes over.");
  }
  searched_.store(true);
}

/// Starts the builds that the call lacks. The GPU is locked during any build, even for a nest that needs none.
bool AutoDevice::isBuilt(Call& call, double saving) {
  NestState& state = call.state();
  constexpr int mostRounds = 4; // A built kernel's limits may lead to another schedule.
  for (int round = 0; round < mostRounds; ++round) {
    if (!awaitBackground(patienceFor(saving, buildSeconds)) || state.keptOnCpu.load())
      break;
    call.makeExact();
    std::function<void()> build = gpu_->buildFor(call);
    if (!build)
      return true;
    const bool started =
        startInBackground([build = std::move(build), &state, location = std::string(call.nest().location)] {
          try {
            build();
          } catch (const std::exception& error) {
            keepOnCpu(state, location, error);
          }
        });
    if (!started || patienceFor(saving, buildSeconds) == 0)
      break;
  }
  return false;
}

bool AutoDevice::tryOnGpu(Call& call, Report& report, double saving) {
  try {
    if (!isBuilt(call, saving))
      return false;
    Report attempt = report;
    if (gpu_->run(call, attempt) == nullptr) {
      report = attempt;
      return true;
    }
    call.state().keptOnCpu.store(true);
  } catch (const LostResults&) {
    throw;
  } catch (const Error& error) {
    keepOnCpu(call.state(), call.nest().location, error);
  }
  return false;
}

} // namespace mdh::runtime

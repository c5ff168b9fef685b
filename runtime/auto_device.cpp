// Loading a driver and building a kernel cost far more than most calls, and no one knows how many calls will follow.
// So `auto` rents before it buys: it adds up what a GPU would have saved, and pays each cost once the sum covers it.
// It pays in the background, while the CPU goes on answering.
#include "runtime/auto_device.h"

#include "runtime/background.h"
#include "runtime/costs.h"
#include "runtime/regions/auto_stage.h"

namespace mdh::runtime {
namespace {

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

AutoDevice::~AutoDevice() {
  awaitBackground(std::numeric_limits<double>::infinity());
  for (const std::atomic<Device*>& device : cudaDevices_)
    delete device.load();
}

const char* AutoDevice::run(Call& call, Report& report) {
  if (call.work() < cost::tinyWork)
    return cpu_.runOnCaller(call, report);
  if (call.work() < cost::launchSeconds * cpu_.operationsPerSecond(call.nest()) || lacksGpu())
    return cpu_.run(call, report);
  if (tryAlone(call, report))
    return nullptr;
  const char* reason = cpu_.run(call, report);
  report.isRepeatable = false;
  return reason;
}

std::unique_ptr<Stage> AutoDevice::makeStage(CpuDevice& cpu, const Trace* trace) {
  return makeAutoStage(*this, cpu, trace);
}

bool AutoDevice::tryAlone(Call& call, Report& report) {
  const double traffic = cost::trafficOf(call);
  const double cpuSeconds = cost::onCpu(call, cpu_.operationsPerSecond(call.nest()), traffic);
  const auto savingAt = [&](double operationsPerSecond) {
    return cpuSeconds -
           (cost::launchSeconds + (traffic / cost::copyBytesPerSecond) + (call.work() / operationsPerSecond));
  };
  const double hope = savingAt(cost::plausibleGpuOperationsPerSecond);
  hopeFor(hope, hope);
  if (gpu() == nullptr)
    return false;
  const double saving = savingAt(gpu_->operationsPerSecond(call.nest()));
  Report attempt = report;
  if (!tryOnGpu(call, saving, saving, [&] { return gpu_->run(call, attempt); }))
    return false;
  report = attempt;
  return true;
}

void AutoDevice::hopeFor(double saving, double atStake) {
  if (!searched_.load() && covers(missedSeconds_, saving, cost::driverSeconds)) {
    startInBackground([this] { search(); });
    awaitBackground(patienceFor(atStake, cost::driverSeconds + cost::buildSeconds));
  }
}

void AutoDevice::search() {
  if (searched_.load()) // Another caller's task has ended since this one's caller looked.
    return;
  try {
    std::unique_ptr<Device> gpu = openGpu_();
    if (gpu && !isExiting())
      gpu->open();
    if (const std::optional<unsigned> number = gpu ? gpu->cudaNumber() : std::nullopt) {
      gpu_ = &makeOnce(cudaDevices_.at(*number), [&] { return std::move(gpu); });
    } else {
      otherGpu_ = std::move(gpu);
      gpu_ = otherGpu_.get();
    }
  } catch (const std::exception& error) {
    warn(std::string(error.what()) + "\nThe CPU takes over.");
  }
  searched_.store(true);
}

Device& AutoDevice::cudaDevice(unsigned number) {
  return makeOnce(cudaDevices_.at(number), [&] { return openCuda_(number); });
}

/// Starts the builds that the call lacks. The GPU is locked during any build, even for a nest that needs none.
bool AutoDevice::isBuilt(Call& call, double atStake) {
  NestState& state = call.state();
  const double patience = patienceFor(atStake, cost::buildSeconds);
  constexpr int mostRounds = 4; // A built kernel's limits may lead to another schedule.
  for (int round = 0; round < mostRounds; ++round) {
    if (!awaitBackground(patience) || state.keptOnCpu.load())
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
    if (!started || patience == 0)
      break;
  }
  return false;
}

bool AutoDevice::tryOnGpu(Call& call, double saving, std::optional<double> atStake,
                          const std::function<const char*()>& run) {
  NestState& state = call.state();
  if (state.keptOnCpu.load() || !covers(state.missedSeconds, saving, cost::buildSeconds))
    return false;
  try {
    if (atStake && !isBuilt(call, *atStake))
      return false;
    if (run() == nullptr)
      return true;
    state.keptOnCpu.store(true);
  } catch (const LostResults&) {
    throw;
  } catch (const Error& error) {
    keepOnCpu(state, call.nest().location, error);
  }
  return false;
}

} // namespace mdh::runtime

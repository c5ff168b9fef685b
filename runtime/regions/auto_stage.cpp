// In a region one copy serves for many steps, but no one knows for how many. So this rents before it buys, too: a nest
// stays on the CPU until what it has missed there would have paid for moving its arrays. If the host takes them back
// before they have earned that price, the nest must miss twice as much the next time.
#include "runtime/regions/auto_stage.h"

#include "runtime/costs.h"
#include "runtime/cuda/program_arrays.h"
#include "runtime/regions/gpu_stage.h"
#include "runtime/regions/time_tiles.h"

#include <unordered_map>

namespace mdh::runtime {
namespace {

/// In seconds.
struct Quote {
  double saving; ///< On the GPU, if the arrays were there.
  double price;  ///< Of getting them there, and the results back in the end.
};

struct Account {
  double rent = 0; ///< What the nest has missed since it last bought, or since the region last gave all back.
  double debt = 0; ///< What its last purchase has yet to earn.
  double caution = 1;

  [[nodiscard]] bool isWorthIt(const Quote& quote) const {
    return quote.saving > 0 && (quote.saving >= quote.price || rent + quote.saving >= caution * quote.price);
  }
  void settle(const Quote& quote) {
    if (quote.saving >= quote.price) {
      debt -= quote.saving - quote.price;
      return;
    }
    caution = debt > 0 ? 2 * caution : 1;
    debt = quote.price - quote.saving;
    rent = 0;
  }
};

double secondsToCopy(double bytes) { return bytes > 0 ? cost::copySeconds + (bytes / cost::copyBytesPerSecond) : 0; }

class AutoStage final : public Stage {
public:
  AutoStage(AutoDevice& device, CpuDevice& cpu, const Trace* trace)
      : device_(device), cpu_(cpu), trace_(trace), cpuStage_(makeCpuStage(cpu, trace)) {}

  void submit(Step step) override {
    Stage* stage = cpuStage_.get();
    if (const std::optional<unsigned> owner = ProgramArrays(*step.call).device())
      stage = &stageOf(device_.cudaDevice(*owner));
    else if (mayGain(*step.call) && tryOnGpu(step))
      return;
    handOver(*stage, *step.call);
    stage->submit(std::move(step));
  }

  Span touch(Span bytes, unsigned use) override {
    Span free = allAddresses;
    forEachStage([&](Stage& stage) { free = free.within(stage.touch(bytes, use)); });
    return free;
  }
  void forget(Span bytes) override {
    forEachStage([&](Stage& stage) { stage.forget(bytes); });
  }
  void wait() override {
    forEachStage([](Stage& stage) { stage.wait(); });
  }
  void finish() override {
    forEachStage([](Stage& stage) { stage.finish(); });
    ++finishes_;
  }
  [[nodiscard]] bool isIdle() const override { return cpuStage_->isIdle() && !isAnyGpuBusy(); }

  bool wouldUseGpu(Call& call) override {
    if (ProgramArrays(call).device())
      return true;
    return device_.gpu() != nullptr && mayGain(call) && accountOf(call).isWorthIt(quoteFor(call));
  }

private:
  template <class Visit> void forEachStage(Visit visit) {
    visit(*cpuStage_);
    for (const auto& [device, stage] : gpuStages_)
      visit(*stage);
  }

  [[nodiscard]] bool isAnyGpuBusy() const {
    return std::ranges::any_of(gpuStages_, [](const auto& entry) { return !entry.second->isIdle(); });
  }

  GpuStage& stageOf(Device& gpu) {
    for (const auto& [device, stage] : gpuStages_)
      if (device == &gpu)
        return *stage;
    return *gpuStages_.emplace_back(&gpu, gpu.makeGpuStage(cpu_, trace_)).second;
  }

  /// To the other stages, a step is like the host.
  void handOver(const Stage& taker, const Call& call) {
    try {
      forEachStage([&](Stage& stage) {
        if (&stage != &taker && !stage.isIdle())
          touchFootprints(stage, call);
      });
    } catch (const Error& error) { // It is an earlier step's, so no other device can make up for it.
      throw LostResults(error.what());
    }
  }

  /// Even a tiny step is best run where its arrays are.
  [[nodiscard]] bool mayGain(const Call& call) const {
    return !device_.lacksGpu() && (call.work() >= cost::tinyWork || isAnyGpuBusy()) && !call.state().keptOnCpu.load();
  }

  Account& accountOf(const Call& call) {
    auto& [account, finishes] = accounts_[&call.state()];
    if (std::exchange(finishes, finishes_) != finishes_)
      account.rent = 0;
    return account;
  }

  Quote quoteFor(const Call& call) {
    Device* const gpu = device_.gpu();
    const double bytes = cost::trafficOf(call);
    const double rate = gpu != nullptr ? gpu->operationsPerSecond(call.nest()) : cost::plausibleGpuOperationsPerSecond;
    const double gain = cost::onCpu(call, cpu_.operationsPerSecond(call.nest()), bytes) - cost::queuedLaunchSeconds -
                        std::max(call.work() / rate, bytes / cost::gpuBytesPerSecond);
    if (gpu == nullptr || stageOf(*gpu).isIdle())
      return {.saving = gain, .price = secondsToCopy(bytes)};
    const Traffic traffic = stageOf(*gpu).trafficOf(call);
    return {.saving = gain + secondsToCopy(static_cast<double>(traffic.onHost)),
            .price = secondsToCopy(static_cast<double>(traffic.onDevice))};
  }

  bool tryOnGpu(Step& step) {
    Call& call = *step.call;
    const Quote quote = quoteFor(call);
    if (quote.saving <= 0)
      return false;
    Account& account = accountOf(call);
    if (account.isWorthIt(quote)) {
      // Only a step that pays for its own copies is sure to gain from waiting for a driver or a build.
      const double sure = std::max(quote.saving - quote.price, 0.0);
      device_.hopeFor(quote.saving, sure);
      if (Device* const gpu = device_.gpu()) {
        GpuStage& stage = stageOf(*gpu);
        // A build locks the device, so with arrays there the CPU could not go on meanwhile.
        const std::optional<double> atStake = stage.isIdle() ? std::optional(sure) : std::nullopt;
        if (device_.tryOnGpu(call, quote.saving, atStake, [&] {
              handOver(stage, call);
              return stage.tryToSubmit(step);
            })) {
          account.settle(quote);
          return true;
        }
      }
    }
    account.rent += quote.saving;
    return false;
  }

  AutoDevice& device_;
  CpuDevice& cpu_;
  const Trace* trace_;
  std::unique_ptr<Stage> cpuStage_;
  std::vector<std::pair<const Device*, std::unique_ptr<GpuStage>>> gpuStages_;
  std::unordered_map<const NestState*, std::pair<Account, uint64_t>> accounts_; ///< With `finishes_` at its last use.
  uint64_t finishes_ = 0;
};

} // namespace

std::unique_ptr<Stage> makeAutoStage(AutoDevice& device, CpuDevice& cpu, const Trace* trace) {
  return std::make_unique<AutoStage>(device, cpu, trace);
}

} // namespace mdh::runtime

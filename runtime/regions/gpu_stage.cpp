#include "runtime/regions/gpu_stage.h"

#include "runtime/cuda/program_arrays.h"
#include "runtime/driver_device.h"
#include "runtime/exit_guard.h"
#include "runtime/lone_call.h"
#include "runtime/regions/at_once.h"

namespace mdh::runtime {
namespace {

/// It has a Residency only while it is not idle. So an idle stage takes no lock, and survives a fork or a reset.
class DriverStage final : public GpuStage {
public:
  DriverStage(DriverDevice& device, CpuDevice& cpu, const Trace* trace) : device_(device), cpu_(cpu), trace_(trace) {}
  ~DriverStage() override {
    // Only an error leaves one. The pool still knows it, and may be in another thread's hands.
    if (residency_ && !device_.underLock([&] { residency_ = nullptr; })) [[maybe_unused]]
      const Residency* leaked = residency_.release();
  }

  void submit(Step step) override {
    const char* reason = atNest(step.call->nest(), [&] { return tryToSubmit(step); });
    if (reason == nullptr)
      return;
    ProgramArrays(*step.call).requireHostForLoop(reason);
    touchFootprints(*this, *step.call);
    runAtOnce(step, cpu_, cpu_, trace_);
  }

  const char* tryToSubmit(Step& step) override {
    const int64_t start = trace_ != nullptr ? nowInNanoseconds() : 0;
    if (ExitGuard::isAwaited())
      finish();
    Report report{.timed = trace_ != nullptr, .device = device_.name()};
    location_ = step.call->nest().location;
    if (const char* reason = device_.use(&step.call->nest(), [&](const std::shared_ptr<Workplace>& place) {
          if (place->engine->traits().worksInHostMemory)
            return runAlone(*place, *step.call, report);
          const char* refusal = residencyIn(place).start(*step.call, report);
          dropIfIdle();
          return refusal;
        }))
      return reason;
    if (trace_ != nullptr)
      traceStep(*trace_, step, report, start);
    return nullptr;
  }

  Traffic trafficOf(const Call& call) override {
    return ask(Traffic(), [&](Residency& residency) { return residency.trafficOf(call); });
  }
  bool hasRoomFor(Call& call) override {
    return ask(true, [&](Residency& residency) { return residency.hasRoomFor(call); });
  }

  Span touch(Span bytes, unsigned use) override {
    if (!residency_)
      return allAddresses;
    // A host loop between the device's rows comes here for each element, and entering the driver would take longer.
    std::optional<Span> free;
    device_.underLock([&] { free = residency_->freeAround(bytes, use); });
    if (!free)
      unlessIdle([&] { free = residency_->touch(bytes, use); });
    return free.value_or(bytes);
  }
  void share(const AddressSet& bytes) override {
    unlessIdle([&] { residency_->share(bytes); });
  }
  void discard(const AddressSet& bytes) override {
    unlessIdle([&] { residency_->discard(bytes); });
  }
  void forget(Span bytes) override {
    unlessIdle([&] { residency_->forget(bytes); });
  }
  void wait() override {
    unlessIdle([&] { residency_->wait(); });
  }
  void finish() override {
    unlessIdle([&] { residency_->finish(); });
  }
  [[nodiscard]] bool isIdle() const override { return !residency_; }
  bool wouldUseGpu(Call& /*call*/) override { return device_.isGpu(); }

private:
  Residency& residencyIn(const std::shared_ptr<Workplace>& place) {
    if (residency_ && &residency_->place() != place.get())
      throw LostResults("the device was reset while a region kept arrays there");
    if (!residency_) {
      guard_.emplace();
      residency_ = std::make_unique<Residency>(place, [this](int64_t bytes, int64_t start) {
        if (trace_ != nullptr)
          trace_->append({.nests = {},
                          .fallback = std::nullopt,
                          .seconds = secondsSince(start),
                          .report = {.device = device_.name(), .bytesFromDevice = bytes},
                          .kernels = {}});
      });
    }
    return *residency_;
  }

  void dropIfIdle() {
    if (!residency_->isIdle())
      return;
    residency_ = nullptr;
    guard_.reset();
  }

  /// The given answer stands if the device cannot be used.
  template <class Answer, class Question> Answer ask(Answer answer, Question question) {
    device_.use(nullptr, [&](const std::shared_ptr<Workplace>& place) {
      answer = question(residencyIn(place));
      dropIfIdle();
      return nullptr;
    });
    return answer;
  }

  template <class Action> void unlessIdle(Action action) {
    if (!residency_)
      return;
    try {
      if (const char* reason = device_.use(nullptr, [&](const std::shared_ptr<Workplace>& place) {
            residencyIn(place);
            action();
            dropIfIdle();
            return nullptr;
          }))
        throw Error(reason);
    } catch (const Error& error) {
      throw LostResults(location_ + ", or an earlier nest of its region: " + error.what() + "\n" + otherDeviceAdvice);
    }
  }

  DriverDevice& device_;
  CpuDevice& cpu_;
  const Trace* trace_;
  std::string location_;           ///< Of the latest step.
  std::optional<ExitGuard> guard_; ///< The driver must outlive the results that it holds.
  std::unique_ptr<Residency> residency_;
};

} // namespace

std::unique_ptr<GpuStage> makeDriverStage(DriverDevice& device, CpuDevice& cpu, const Trace* trace) {
  return std::make_unique<DriverStage>(device, cpu, trace);
}

} // namespace mdh::runtime

#include "runtime/regions/at_once.h"

namespace mdh::runtime {
namespace {

class AtOnce final : public Stage {
public:
  AtOnce(Device& device, CpuDevice& cpu, const Trace* trace) : device_(device), cpu_(cpu), trace_(trace) {}

  void submit(Step step) override { runAtOnce(step, device_, cpu_, trace_); }
  Span touch(Span /*bytes*/, unsigned /*use*/) override { return allAddresses; }
  void forget(Span /*bytes*/) override {}
  void wait() override {}
  void finish() override {}
  [[nodiscard]] bool isIdle() const override { return true; }

private:
  Device& device_;
  CpuDevice& cpu_;
  const Trace* trace_;
};

} // namespace

void runAtOnce(Step& step, Device& device, CpuDevice& cpu, const Trace* trace) {
  const int64_t start = trace != nullptr ? nowInNanoseconds() : 0;
  Report report;
  report.timed = trace != nullptr;
  if (runOn(device, *step.call, report) != nullptr)
    if (const char* reason = runOn(cpu, *step.call, report))
      throw Error(std::string(step.locations.front()) + ": " + reason + "\nRemove the region, and the loop will run.");
  if (trace != nullptr)
    traceStep(*trace, step, report, start);
}

void traceStep(const Trace& trace, const Step& step, const Report& report, int64_t start) {
  trace.append({.nests = step.locations,
                .fallback = std::nullopt,
                .seconds = secondsSince(start),
                .report = report,
                .kernels = kernelNamesOf(*step.call, report)});
}

std::unique_ptr<Stage> makeAtOnceStage(Device& device, CpuDevice& cpu, const Trace* trace) {
  return std::make_unique<AtOnce>(device, cpu, trace);
}

} // namespace mdh::runtime

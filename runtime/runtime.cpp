#include "runtime/runtime.h"

#include "runtime/auto_device.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/floating_point.h"
#include "runtime/opencl/opencl_device.h"
#include "runtime/row_pointers.h"

#include <cstring>
#include <optional>

namespace mdh::runtime {
namespace {

/// What `end` needs to trace the original loop.
struct Notes {
  const mdh_nest* nest;
  Fallback fallback;
  int64_t start;
};
static_assert(sizeof(Notes) <= sizeof(mdh_call) && std::is_trivially_copyable_v<Notes>);

/// Null where there is none. A driver that fails is left out with a warning.
template <class Find> std::unique_ptr<Device> gpuOrWarning(Find find) {
  try {
    return find();
  } catch (const Error& error) {
    warn(std::string("skipping a GPU driver: ") + error.what());
    return nullptr;
  }
}

} // namespace

std::unique_ptr<Device> findFastestGpu(const Settings& settings) {
  std::unique_ptr<Device> cuda = gpuOrWarning([&] { return findCudaGpu(settings); });
  std::unique_ptr<Device> openCl = gpuOrWarning([&] { return findOpenClGpu(settings, cl::loadApi, cuda != nullptr); });
  const mdh_nest anyNest{};
  if (!cuda || (openCl && openCl->operationsPerSecond(anyNest) > cuda->operationsPerSecond(anyNest)))
    return openCl;
  return cuda;
}

Runtime::Runtime(const Settings& settings)
    : cpu_(settings), mayUseCpu_(settings.device.kind == DeviceKind::Cpu || settings.device.kind == DeviceKind::Auto) {
  switch (settings.device.kind) {
  case DeviceKind::Sequential:
    break;
  case DeviceKind::Cpu:
    device_ = &cpu_;
    break;
  case DeviceKind::Auto:
    other_ = std::make_unique<AutoDevice>(cpu_, [settings] { return findFastestGpu(settings); });
    break;
  case DeviceKind::OpenCl:
    other_ = makeOpenClDevice(settings);
    break;
  case DeviceKind::Cuda:
    other_ = makeCudaDevice(settings);
    break;
  }
  if (other_)
    device_ = other_.get();
  if (!settings.traceFile.empty())
    trace_ = std::make_unique<Trace>(settings.traceFile);
}

bool Runtime::begin(mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments) {
  Notes own{.nest = &nest, .fallback = {}, .start = trace_ ? nowInNanoseconds() : 0};
  if (device_ != nullptr) {
    own.fallback = run(nest, arguments, own.start);
    if (!own.fallback)
      return true;
  }
  std::memcpy(&notes, &own, sizeof own);
  return false;
}

Fallback Runtime::run(const mdh_nest& nest, const mdh_value* arguments, int64_t start) {
  const DefaultFloatingPoint modes;
  Call call(nest, arguments);
  std::optional<RowPointers> rows;
  if (call.rowBuffers().size() != 0) [[unlikely]]
    if (const char* reason = rows.emplace(call).place(mayUseCpu_))
      return {.reason = reason};
  if (const char* reason = call.prepare())
    return {.reason = reason};
  if (const char* reason = rows ? rows->checkFootprints() : nullptr)
    return {.reason = reason};
  if (const Fallback fallback = checkOverlaps(call))
    return fallback;
  Report report;
  report.timed = trace_ != nullptr;
  try {
    Device& device = rows && rows->needCpu() ? cpu_ : *device_;
    if (const char* reason = device.run(call, report))
      return {.reason = reason};
  } catch (const Error& error) {
    throw Error(std::string(nest.location) + ": " + error.what() +
                "\nSet MDH_DEVICE to another device; mdh-devices lists them.");
  }
  if (rows)
    rows->writeBack();
  call.runEpilogue();
  if (trace_)
    traceRun(call, report, start);
  return {};
}

void Runtime::traceRun(const Call& call, const Report& report, int64_t start) const {
  TraceLine line;
  line.seconds = secondsSince(start);
  line.nests = {call.nest().location};
  line.report = report;
  for (const mdh_launch& launch : call.launches())
    line.kernels.emplace_back(call.kernels()[launch.kernel].name);
  trace_->append(line);
}

void Runtime::end(const mdh_call& notes) const {
  if (!trace_)
    return;
  const DefaultFloatingPoint modes;
  Notes own{};
  std::memcpy(static_cast<void*>(&own), &notes, sizeof own);
  TraceLine line;
  line.seconds = secondsSince(own.start);
  line.nests = {own.nest->location};
  line.report.device = "seq";
  if (own.fallback)
    line.fallback = describe(own.fallback, *own.nest);
  trace_->append(line);
}

} // namespace mdh::runtime

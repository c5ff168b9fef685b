#include "runtime/runtime.h"

#include "runtime/auto_device.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/presence.h"
#include "runtime/drivers.h"
#include "runtime/floating_point.h"
#include "runtime/mpi/ranks.h"
#include "runtime/recent_calls.h"
#include "runtime/regions/stage.h"
#include "runtime/row_pointers.h"
#include "runtime/split/split_device.h"
#include "runtime/verify/verification.h"

#include <cstring>
#include <optional>

namespace mdh::runtime {
namespace {

/// What `end` needs to trace the original loop, or to compare its results.
struct Notes {
  const mdh_nest* nest;
  Fallback fallback;
  int64_t start;
  Verification* verification; ///< Owned.
};
static_assert(sizeof(Notes) <= sizeof(mdh_call) && std::is_trivially_copyable_v<Notes>);

inline Fallback checkGuards(Call& call, RowPointers* rows, bool mayUseCpu) {
  if (const char* reason = rows != nullptr ? rows->place(mayUseCpu) : nullptr)
    return {.reason = reason};
  if (const char* reason = call.prepare())
    return {.reason = reason};
  if (const char* reason = rows != nullptr ? rows->checkFootprints() : nullptr)
    return {.reason = reason};
  return checkOverlaps(call);
}

TraceLine lineFor(const mdh_nest& nest, const Report& report, int64_t start) {
  TraceLine line;
  line.seconds = secondsSince(start);
  line.nests = {nest.location};
  line.report = report;
  return line;
}

} // namespace

Runtime::Runtime(const Settings& settings)
    : named_(settings.device), cpu_(settings),
      mayUseCpu_(settings.device.kind == DeviceKind::Cpu || settings.device.kind == DeviceKind::Auto),
      verifies_(settings.verify) {
  if (settings.device.kind == DeviceKind::Auto)
    other_ = std::make_unique<AutoDevice>(
        cpu_, [settings] { return findFastestGpu(settings); },
        [settings](unsigned number) { return makeRatedCudaDevice(settings, number); });
  else if (settings.device.kind == DeviceKind::List)
    other_ = makeDeviceList(settings, cpu_);
  else if (settings.device.kind == DeviceKind::Mpi)
    other_ = mpi::makeDevice(settings, cpu_);
  else
    other_ = makeDriverDevice(settings);
  device_ = settings.device.kind == DeviceKind::Cpu ? &cpu_ : other_.get();
  if (!settings.captureDirectory.empty()) {
    capture_ = std::make_unique<Capture>(settings.captureDirectory);
    mayUseCpu_ = false; // A snapshot needs exact footprints, and rows without gaps.
  }
  if (!settings.traceFile.empty())
    trace_ = std::make_unique<TraceFile>(settings.traceFile);
  static std::atomic<uint64_t> runtimes{0};
  if (mayUseCpu_ && !verifies_)
    number_ = ++runtimes;
}

[[gnu::always_inline]] inline bool Runtime::beginAnywhere(mdh_call& notes, const mdh_nest& nest,
                                                          const mdh_value* arguments) {
  const int64_t start = startClock();
  if (number_ == 0 || !Recollection::isRepeatable(nest))
    return beginAfresh(notes, nest, arguments, start, nullptr);
  Recollection recollection;
  RecentCall* const recent = recollection.find(number_, nest, arguments);
  return (recent != nullptr && recent->passesOverlapChecks() && repeat(recent->course(), start)) ||
         beginAfresh(notes, nest, arguments, start, &recollection);
}

bool Runtime::begin(mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments) {
  if (const cu::Driver* driver = loadedCudaDriver()) [[unlikely]]
    return beginBesideCuda(*driver, notes, nest, arguments);
  return beginAnywhere(notes, nest, arguments);
}

[[gnu::noinline]] bool Runtime::beginBesideCuda(const cu::Driver& driver, mdh_call& notes, const mdh_nest& nest,
                                                const mdh_value* arguments) {
  const int64_t start = startClock();
  const ProgramArrays arrays(driver, nest, arguments);
  Device* const device = deviceFor(arrays);
  if (device == nullptr)
    return beginAnywhere(notes, nest, arguments);
  const Fallback fallback = arrays.needShadows(MDH_PREPARE_READS | MDH_EPILOGUE_READS)
                                ? runWithShadows(*device, arrays, nest, arguments, start)
                                : run(*device, nest, arguments, start);
  if (fallback) {
    arrays.requireHostForLoop(describe(fallback, nest));
    fallBack(notes, nest, fallback, start);
  }
  return !fallback;
}

Device* Runtime::deviceFor(const ProgramArrays& arrays) {
  const std::optional<unsigned> owner = arrays.device();
  if (!owner)
    return nullptr;
  if (verifies_) {
    arrays.requireHost("MDH_VERIFY runs the original loop on the host", "Unset MDH_VERIFY");
  } else if (capture_) {
    arrays.requireHost("mdh-tune captures arrays on the host", "Tune a run with host arrays");
  } else if (named_.kind != DeviceKind::Cuda && device_ != nullptr && device_->reaches(*owner)) {
    arrays.requireDevice(*owner);
    return device_;
  } else if (named_.kind != DeviceKind::Cuda && named_.kind != DeviceKind::Auto) {
    arrays.requireHost("MDH_DEVICE names a device that cannot reach it",
                       "Set MDH_DEVICE to 'auto' or 'cuda:" + std::to_string(*owner) + "'");
  } else {
    arrays.requireDevice(named_.kind == DeviceKind::Cuda ? named_.index : *owner);
    return named_.kind == DeviceKind::Cuda ? device_ : &static_cast<AutoDevice&>(*device_).cudaDevice(*owner);
  }
  return nullptr;
}

bool Runtime::repeatIfBrief(const mdh_nest& nest, const mdh_value* arguments, double work) {
  if (number_ == 0 || loadedCudaDriver() != nullptr || !Recollection::isRepeatable(nest))
    return false;
  const int64_t start = startClock();
  Recollection recollection;
  RecentCall* const recent = recollection.find(number_, nest, arguments);
  return recent != nullptr && recent->course().shape.work < work && recent->passesOverlapChecks() &&
         repeat(recent->course(), start);
}

bool Runtime::staysOnCpu() const {
  return device_ == &cpu_ || (choosesDevices() && static_cast<const AutoDevice&>(*device_).lacksGpu());
}

std::unique_ptr<Stage> Runtime::makeStage() { return device_->makeStage(cpu_, trace_.get()); }

void Runtime::fallBack(mdh_call& notes, const mdh_nest& nest, Fallback fallback, int64_t start) {
  const Notes own{.nest = &nest, .fallback = fallback, .start = start, .verification = nullptr};
  std::memcpy(&notes, &own, sizeof own);
}

[[gnu::always_inline]] inline bool Runtime::repeat(const Course& course, int64_t start) {
  const DefaultFloatingPoint modes;
  Report report;
  report.timed = trace_ != nullptr;
  if (!cpu_.follow(course, report))
    return false;
  if (const auto epilogue = course.shape.nest->epilogue)
    epilogue(course.values);
  if (trace_) [[unlikely]]
    traceRun(course, report, start);
  return true;
}

[[gnu::noinline]] bool Runtime::beginAfresh(mdh_call& notes, const mdh_nest& nest, const mdh_value* arguments,
                                            int64_t start, const Recollection* recollection) {
  Notes own{.nest = &nest, .fallback = {}, .start = start, .verification = nullptr};
  if (device_ != nullptr) {
    own.fallback = verifies_ ? runVerified(nest, arguments, start, own.verification)
                             : run(*device_, nest, arguments, start, recollection);
    if (!own.fallback && own.verification == nullptr)
      return true;
  }
  std::memcpy(&notes, &own, sizeof own);
  return false;
}

Fallback Runtime::run(Device& device, const mdh_nest& nest, const mdh_value* arguments, int64_t start,
                      const Recollection* recollection) {
  const DefaultFloatingPoint modes;
  Call call(nest, arguments);
  std::optional<RowPointers> rows;
  if (call.rowBuffers().size() != 0) [[unlikely]]
    rows.emplace(call);
  if (capture_ || rows || !call.allowRoughness() || checkGuards(call, nullptr, true)) {
    call.forbidRoughness();
    if (const Fallback fallback = checkGuards(call, rows ? &*rows : nullptr, mayUseCpu_))
      return fallback;
  }
  Tally* const tally = capture_ ? capture_->notice(call) : nullptr;
  Report report;
  report.timed = trace_ != nullptr;
  if (const char* reason = runOn(rows && rows->needCpu() ? cpu_ : device, call, report))
    return {.reason = reason};
  if (recollection != nullptr && report.isRepeatable)
    recollection->remember(number_, call, cpu_);
  if (tally != nullptr) [[unlikely]]
    capture_->count(*tally, call, report.device);
  if (rows)
    rows->writeBack();
  call.runEpilogue();
  if (trace_)
    traceRun(call, report, start);
  return {};
}

Fallback Runtime::runWithShadows(Device& device, const ProgramArrays& arrays, const mdh_nest& nest,
                                 const mdh_value* arguments, int64_t start) {
  const DefaultFloatingPoint modes;
  Call call(nest, arguments);
  Fallback fallback;
  arrays.withShadows(MDH_PREPARE_READS, call.values(), [&] { fallback.reason = call.prepare(); });
  fallback = fallback ? fallback : checkOverlaps(call);
  Report report;
  report.timed = trace_ != nullptr;
  fallback = fallback ? fallback : Fallback{.reason = runOn(device, call, report)};
  if (fallback)
    return fallback;
  arrays.withShadows(MDH_EPILOGUE_READS, call.values(), [&] { call.runEpilogue(); });
  if (trace_)
    traceRun(call, report, start);
  return {};
}

Fallback Runtime::runVerified(const mdh_nest& nest, const mdh_value* arguments, int64_t start,
                              Verification*& verification) {
  if (!Verification::isPossible(nest)) {
    if (!Call(nest, arguments).state().warnedOfNoReplay.exchange(true))
      warn(std::string(nest.location) + ": MDH_VERIFY=1 cannot check this nest, which another version of mdhcc "
                                        "generated; generate it again with the one that belongs to this runtime");
    return run(*device_, nest, arguments, start);
  }
  const DefaultFloatingPoint modes;
  auto pending = std::make_unique<Verification>(nest, arguments);
  Call& call = pending->call();
  // Rows with gaps between them are gathered, since their footprints could not be copied.
  if (const Fallback fallback = checkGuards(call, pending->rows(), false))
    return fallback;
  if (const char* reason = pending->moveToCopies())
    return {.reason = reason};
  Report report;
  report.timed = trace_ != nullptr;
  if (const char* reason = runOn(*device_, call, report))
    return {.reason = reason};
  pending->runEpilogue(report.device);
  if (trace_)
    traceRun(call, report, start);
  verification = pending.release();
  return {};
}

void Runtime::traceRun(const Call& call, const Report& report, int64_t start) const {
  TraceLine line = lineFor(call.nest(), report, start);
  line.kernels = kernelNamesOf(call, report);
  trace_->append(line);
}

[[gnu::noinline]] void Runtime::traceRun(const Course& course, const Report& report, int64_t start) const {
  TraceLine line = lineFor(*course.shape.nest, report, start);
  for (const CpuLaunch& launch : course.launches)
    line.kernels.emplace_back(launch.name);
  trace_->append(line);
}

void Runtime::end(const mdh_call& notes) const {
  if (!trace_ && !verifies_)
    return;
  const DefaultFloatingPoint modes;
  Notes own{};
  std::memcpy(static_cast<void*>(&own), &notes, sizeof own);
  if (const std::unique_ptr<Verification> verification{own.verification}) {
    verification->compare();
    return;
  }
  if (!trace_)
    return;
  TraceLine line = lineFor(*own.nest, {.device = "seq"}, own.start);
  if (own.fallback)
    line.fallback = describe(own.fallback, *own.nest);
  trace_->append(line);
}

} // namespace mdh::runtime

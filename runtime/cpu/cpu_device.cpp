#include "runtime/cpu/cpu_device.h"

#include "runtime/cpu/machine.h"

#include <algorithm>

namespace mdh::runtime {
namespace {

constexpr int64_t mostLocalBytes = int64_t{64} << 20;
constexpr const char* outOfMemory = "there is not enough memory for the nest's scratch buffers";

size_t localBytesOf(const Call& call) {
  size_t most = 0;
  for (const mdh_launch& launch : call.launches())
    most = std::max(most, static_cast<size_t>(launch.local_bytes));
  return alignedSize(most);
}

/// Saturates, so that an absurd size fails to allocate instead of wrapping.
size_t scratchBytesOf(const Call& call) {
  constexpr size_t absurd = size_t{1} << 60;
  size_t total = 0;
  for (const mdh_buffer& buffer : call.buffers())
    if (buffer.is_scratch != 0)
      total = std::min(absurd, total + alignedSize(std::min(absurd, static_cast<size_t>(call.scratchBytesOf(buffer)))));
  return total;
}

void placeBuffers(const Call& call, std::byte* scratch, void** addresses) {
  for (const mdh_buffer& buffer : call.buffers()) {
    if (buffer.is_scratch == 0) {
      *addresses++ = call.pointerOf(buffer);
      continue;
    }
    *addresses++ = scratch;
    scratch += alignedSize(static_cast<size_t>(call.scratchBytesOf(buffer)));
  }
}

} // namespace

CpuDevice::CpuDevice(const Settings& settings)
    : isa_(std::min(detectIsa(), settings.highestIsa)), wantedThreads_(settings.threads),
      facts_{.size = sizeof(mdh_device_facts),
             .api = MDH_API_CPU,
             .is_gpu = 0,
             .vector_bytes = settings.vectorBytes != 0 ? settings.vectorBytes : 16 << isa_,
             .workers = 1,
             .cache_bytes = detectCacheBytes(),
             .local_bytes = mostLocalBytes,
             .group_items = 1,
             .model = {}} {
  setModel(facts_, detectModel());
}

CpuDevice::~CpuDevice() {
  const Team* team = team_.load();
  if (team != nullptr && team->forks == forkCount())
    delete team;
}

CpuDevice::Team::Team(unsigned threadCount, unsigned processors)
    : threads(threadCount), forks(forkCount()), pool(threadCount, processors) {}

CpuDevice::Team& CpuDevice::team() {
  Team* current = team_.load(std::memory_order_acquire);
  if (current != nullptr && current->forks == forkCount()) [[likely]]
    return *current;
  const unsigned processors = detectUsableProcessors();
  auto fresh = std::make_unique<Team>(wantedThreads_ != 0 ? wantedThreads_ : processors, processors);
  fresh->parents = current;
  if (team_.compare_exchange_strong(current, fresh.get(), std::memory_order_acq_rel))
    return *fresh.release();
  return *current;
}

const char* CpuDevice::run(Call& call, Report& report) { return runOn(&team(), call, report); }

const char* CpuDevice::runOnCaller(Call& call, Report& report) { return runOn(nullptr, call, report); }

void CpuDevice::share(mdh_cpu_kernel* const* kernel, Job job) {
  for (int isa = isa_; job.kernel == nullptr; --isa)
    job.kernel = kernel[isa];
  team().pool.run(job, nullptr);
}

double CpuDevice::operationsPerSecond(const mdh_nest& nest) {
  // One fused multiply-add on a whole vector in each cycle at 3 GHz: half of the usual peak.
  const int lanes = facts_.vector_bytes / ((nest.needs & MDH_NEEDS_DOUBLE) != 0 ? 8 : 4);
  return 6e9 * lanes * threads();
}

mdh_cpu_kernel* CpuDevice::codeOf(const mdh_kernel& kernel) const {
  for (int isa = isa_; isa >= 0; --isa)
    if (kernel.cpu[isa] != nullptr)
      return kernel.cpu[isa];
  throw LostResults(std::string("kernel '") + kernel.name +
                    "' has no code for this instruction set; unset MDH_VECTOR_BYTES, or rebuild the program");
}

const char* CpuDevice::runOn(Team* team, Call& call, Report& report) const {
  mdh_device_facts facts = facts_;
  facts.workers = team != nullptr ? team->threads : 1;
  if (!call.choose(facts))
    return noScheduleFits;

  const size_t localBytes = localBytesOf(call);
  const CallMemory memory(localBytes + scratchBytesOf(call));
  if (memory.data() == nullptr)
    return outOfMemory;
  SmallArray<void*, 64> buffers(call.buffers().size());
  placeBuffers(call, memory.data() + localBytes, buffers.data());

  const int64_t start = report.timed ? nowInNanoseconds() : 0;
  const auto runGroups = [&](const mdh_launch& launch, int64_t first, int64_t count) {
    const Job job{.kernel = codeOf(call.kernels()[launch.kernel]),
                  .values = call.values(),
                  .buffers = buffers.data(),
                  .groups = static_cast<uint32_t>(count),
                  .localBytes = static_cast<size_t>(launch.local_bytes),
                  .firstGroup = static_cast<uint32_t>(first)};
    if (facts.workers > 1 && job.groups > 1)
      team->pool.run(job, memory.data());
    else
      job.run(0, job.groups, memory.data());
  };
  const Records<const mdh_launch> launches = call.launches();
  for (unsigned begin = 0, last = 0; begin < launches.size(); begin = ++last) {
    while (last + 1 < launches.size() && call.feedsNext(launches[last]))
      ++last;
    // In turns, a thread finds in its cache what it has just read for the launch before.
    const int64_t groups = launches[begin].groups;
    const int64_t turn = last == begin ? groups : facts.workers;
    for (int64_t first = 0; first < groups; first += turn)
      for (unsigned at = begin; at <= last; ++at)
        runGroups(launches[at], first, std::min(turn, groups - first));
  }
  report.device = "cpu";
  if (report.timed)
    report.kernelSeconds = secondsSince(start);
  return nullptr;
}

} // namespace mdh::runtime

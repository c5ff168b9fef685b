#include "runtime/cpu/cpu_device.h"

#include "runtime/cpu/machine.h"

#include <algorithm>
#include <unistd.h>

namespace mdh::runtime {
namespace {

constexpr int64_t mostLocalBytes = int64_t{64} << 20;
constexpr const char* outOfMemory = "there is not enough memory for the nest's scratch buffers";

/// Saturates, so that an absurd size fails to allocate instead of wrapping.
size_t scratchBytesOf(const Call& call) {
  constexpr size_t absurd = size_t{1} << 60;
  size_t total = 0;
  for (const mdh_buffer& buffer : call.buffers())
    if (buffer.is_scratch != 0)
      total = std::min(absurd, total + alignedSize(std::min(absurd, static_cast<size_t>(call.scratchBytesOf(buffer)))));
  return total;
}

void placeBuffers(const Course& course, std::byte* scratch) {
  void** place = course.buffers;
  for (const mdh_buffer& buffer : buffersOf(*course.shape.nest)) {
    const mdh_value& value = course.values[buffer.value];
    void* const address = buffer.is_scratch != 0 ? scratch : value.pointer;
    if (buffer.is_scratch != 0)
      scratch += alignedSize(static_cast<size_t>(value.i64));
    if (*place != address) // Even an equal store would take the line out of the workers' caches.
      *place = address;
    ++place;
  }
}

} // namespace

CpuDevice::CpuDevice(const Settings& settings)
    : isa_(std::min(detectIsa(), settings.highestIsa)), wantedThreads_(settings.threads),
      sharers_(settings.device.kind == DeviceKind::Mpi ? settings.localRanks : 1), tileBytes_(settings.tileBytes),
      facts_{.size = sizeof(mdh_device_facts),
             .api = MDH_API_CPU,
             .is_gpu = 0,
             .vector_bytes = settings.vectorBytes != 0 ? settings.vectorBytes : 16 << isa_,
             .workers = 1,
             .cache_bytes = detectCacheBytes(),
             .local_bytes = mostLocalBytes,
             .group_items = 1,
             .model = {},
             .matrix_local_bytes = 0} {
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
  const unsigned share =
      sharers_ == 1 ? processors
                    : std::clamp(static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN)) / sharers_, 1U, processors);
  auto fresh = std::make_unique<Team>(wantedThreads_ != 0 ? wantedThreads_ : share, processors);
  fresh->parents = current;
  if (team_.compare_exchange_strong(current, fresh.get(), std::memory_order_acq_rel))
    return *fresh.release();
  return *current;
}

const char* CpuDevice::run(Call& call, Report& report) { return runWith(threads(), call, report); }

const char* CpuDevice::runOnCaller(Call& call, Report& report) { return runWith(1, call, report); }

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
  throw Error(std::string("kernel '") + kernel.name +
              "' has no code for this instruction set; unset MDH_VECTOR_BYTES, or rebuild the program");
}

const char* CpuDevice::runWith(unsigned workers, Call& call, Report& report) {
  mdh_device_facts facts = facts_;
  facts.workers = workers;
  if (!call.choose(facts))
    return noScheduleFits;
  SmallArray<CpuLaunch, 16> launches(call.launches().size());
  SmallArray<void*, 64> buffers(call.buffers().size());
  std::fill_n(buffers.data(), call.buffers().size(), nullptr);
  const CourseShape shape = chart(call, launches.data());
  if (!follow({shape, {launches.data(), call.launches().size()}, call.values(), buffers.data()}, report))
    return outOfMemory;
  report.isRepeatable = true;
  return nullptr;
}

CourseShape CpuDevice::chart(const Call& call, CpuLaunch* launches) const {
  size_t localBytes = 0;
  for (const mdh_launch& launch : call.launches()) {
    const mdh_kernel& kernel = call.kernels()[launch.kernel];
    localBytes = std::max(localBytes, alignedSize(static_cast<size_t>(launch.local_bytes)));
    *launches++ = {.code = codeOf(kernel),
                   .name = kernel.name,
                   .localBytes = static_cast<size_t>(launch.local_bytes),
                   .groups = static_cast<uint32_t>(launch.groups),
                   .feedsNext = call.feedsNext(launch)};
  }
  return {.nest = &call.nest(),
          .localBytes = localBytes,
          .bytes = localBytes + scratchBytesOf(call),
          .work = call.work(),
          .workers = call.workers()};
}

bool CpuDevice::follow(const Course& course, Report& report) {
  const CallMemory memory(course.shape.bytes);
  if (memory.data() == nullptr)
    return false;
  placeBuffers(course, memory.data() + course.shape.localBytes);
  const int64_t start = report.timed ? nowInNanoseconds() : 0;
  if (course.launches.size() == 1 && course.launches[0].groups == 1)
    course.launches[0].code(course.values, course.buffers, 0, memory.data());
  else
    runInTurns(course, memory.data());
  report.device = "cpu";
  if (report.timed)
    report.kernelSeconds = secondsSince(start);
  return true;
}

void CpuDevice::runInTurns(const Course& course, void* local) {
  const auto runGroups = [&](const CpuLaunch& launch, uint32_t first, uint32_t count) {
    const Job job{.kernel = launch.code,
                  .values = course.values,
                  .buffers = course.buffers,
                  .groups = count,
                  .localBytes = launch.localBytes,
                  .firstGroup = first,
                  .work = course.shape.work};
    if (course.shape.workers > 1 && count > 1)
      team().pool.run(job, local);
    else
      job.run(0, count, local);
  };
  const std::span<const CpuLaunch> launches = course.launches;
  for (size_t begin = 0, last = 0; begin < launches.size(); begin = ++last) {
    while (last + 1 < launches.size() && launches[last].feedsNext)
      ++last;
    // In turns, a thread finds in its cache what it has just read for the launch before.
    const uint32_t groups = launches[begin].groups;
    const uint32_t turn = last == begin ? groups : course.shape.workers;
    for (uint32_t first = 0; first < groups; first += turn)
      for (size_t at = begin; at <= last; ++at)
        runGroups(launches[at], first, std::min(turn, groups - first));
  }
}

} // namespace mdh::runtime

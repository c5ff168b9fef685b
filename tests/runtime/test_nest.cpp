#include "tests/runtime/test_nest.h"

#include <algorithm>
#include <cstring>

namespace mdh::runtime {
namespace {

constexpr unsigned mostLaunches = 20;

TestNest& nestIn(const mdh_value* values) { return *static_cast<TestNest*>(values[0].pointer); }

template <class T> void writeGrown(const std::vector<T>& records, unsigned growth, void* target) {
  auto* bytes = static_cast<std::byte*>(target);
  for (const T& record : records) {
    std::memcpy(bytes, &record, sizeof record);
    std::memset(bytes + sizeof record, 0xee, growth);
    bytes += sizeof record + growth;
  }
}

constexpr const char* incrementSource = R"(
__kernel void increment(__global char* out, long outOffset, __global const char* in, long inOffset,
                        long columns, long outPitch, long outStride, long inPitch, long inStride) {
  long i = get_group_id(0);
  for (long j = get_local_id(0); j < columns; j += get_local_size(0))
    ((__global int*)(out + outOffset))[i * outPitch + j * outStride] =
        ((__global const int*)(in + inOffset))[i * inPitch + j * inStride] + 1;
})";

constexpr const char* incrementCudaSource = R"(
extern "C" __global__ void increment(int* out, const int* in, long columns, long outPitch, long outStride,
                                     long inPitch, long inStride) {
  long i = blockIdx.x;
  for (long j = threadIdx.x; j < columns; j += blockDim.x)
    out[i * outPitch + j * outStride] = in[i * inPitch + j * inStride] + 1;
})";

void increment(const mdh_value* values, void* const* buffers, long long i, void*) {
  for (long long j = 0; j < values[1].i64; ++j)
    static_cast<int*>(buffers[0])[i * values[2].i64 + j * values[3].i64] =
        static_cast<const int*>(buffers[1])[i * values[4].i64 + j * values[5].i64] + 1;
}

constexpr const char* relaySource = R"(
__kernel void produce(__global char* scratch, long offset, __local int* tile) {
  tile[0] = HALF;
  barrier(CLK_LOCAL_MEM_FENCE);
  *(__global int*)(scratch + offset) = tile[0];
}
__kernel void consume(__global char* out, long outOffset, __global char* scratch, long offset,
                      __global char* unused, long unusedOffset) {
  *(__global int*)(out + outOffset) = unused == 0 ? 2 * *(__global int*)(scratch + offset) : -1;
})";

constexpr const char* relayCudaSource = R"(
extern "C" __global__ void produce(int* scratch) { *scratch = HALF; }
extern "C" __global__ void consume(int* out, const int* scratch, const int* unused) {
  *out = unused == 0 && (unsigned long)scratch % 64 == 0 ? 2 * *scratch : -1;
})";

void produce(const mdh_value*, void* const* buffers, long long, void* local) {
  std::fill_n(static_cast<int*>(local), 16, 21);
  *static_cast<int*>(buffers[1]) = *static_cast<int*>(local);
}

void consume(const mdh_value*, void* const* buffers, long long, void* local) {
  const bool aligned = (reinterpret_cast<uintptr_t>(local) | reinterpret_cast<uintptr_t>(buffers[1])) % 64 == 0;
  *static_cast<int*>(buffers[0]) = aligned ? 2 * *static_cast<int*>(buffers[1]) : -1;
}

} // namespace

TestNest::TestNest() { values_.push_back({.pointer = this}); }

TestNest::~TestNest() { delete static_cast<NestState*>(state_); }

unsigned TestNest::addValue(long long value) {
  values_.push_back({.i64 = value});
  return values_.size() - 1;
}

unsigned TestNest::addBuffer(const char* name, const void* address, unsigned elementSize) {
  buffers_.push_back({name, elementSize, addValue(reinterpret_cast<intptr_t>(address)), 0});
  return buffers_.size() - 1;
}

unsigned TestNest::addScratch(long long bytes) {
  buffers_.push_back({"scratch", 1, addValue(bytes), 1});
  return buffers_.size() - 1;
}

unsigned TestNest::addKernel(const char* name, mdh_cpu_kernel* cpu, std::vector<unsigned> buffers,
                             const std::vector<unsigned>& values, bool takesLocal) {
  const auto& ownBuffers = kernelBuffers_.emplace_back(std::move(buffers));
  auto& ownValues = kernelValues_.emplace_back();
  for (const unsigned value : values)
    ownValues.push_back({.value = value, .size = sizeof(long long)});
  kernels_.push_back({.name = name,
                      .options = "-DHALF=21",
                      .cpu = {cpu, nullptr, nullptr},
                      .buffers = ownBuffers.data(),
                      .values = ownValues.data(),
                      .buffer_count = static_cast<unsigned>(ownBuffers.size()),
                      .value_count = static_cast<unsigned>(ownValues.size()),
                      .takes_local = takesLocal});
  return kernels_.size() - 1;
}

void TestNest::touch(unsigned buffer, unsigned use, long long first, const std::vector<mdh_step>& steps) {
  accesses_.push_back({.buffer = buffer, .use = use});
  footprints_.push_back({.first = first, .active = 1, .step_count = static_cast<int>(steps.size()), .steps = {}});
  std::ranges::copy(steps, footprints_.back().steps);
}

void TestNest::touchNothing(unsigned buffer, unsigned use) {
  touch(buffer, use, 0, {});
  std::memset(&footprints_.back(), 0x7f, sizeof(mdh_footprint));
  footprints_.back().active = 0;
}

void TestNest::clearAccesses() {
  accesses_.clear();
  footprints_.clear();
}

void TestNest::checkOverlap(unsigned first, unsigned second, bool waived) {
  checks_.push_back({.first = first, .second = second, .waiver = waived ? static_cast<int>(addValue(1)) : -1});
}

template <class T> const T* TestNest::grown(const std::vector<T>& records) {
  void* bytes = grown_.emplace_back(records.size() * (sizeof(T) + growth)).data();
  writeGrown(records, growth, bytes);
  return static_cast<const T*>(bytes);
}

const char* TestNest::prepareCall(mdh_value* values, mdh_footprint* footprints, double* work) {
  const TestNest& nest = nestIn(values);
  nest.readValues(values, false);
  writeGrown(nest.footprints_, nest.growth, footprints);
  *work = nest.work;
  return nest.failedGuard;
}

int TestNest::chooseLaunches(mdh_value* values, const mdh_device_facts* facts, mdh_launch* launches) {
  const TestNest& nest = nestIn(values);
  const Launches chosen = nest.choose(*facts);
  writeGrown(chosen, nest.growth, launches);
  return nest.fits ? static_cast<int>(chosen.size()) : -1;
}

mdh_nest& TestNest::descriptor() {
  const auto sized = [&](size_t size) { return static_cast<unsigned>(size + growth); };
  const auto count = [](const auto& list) { return static_cast<unsigned>(list.size()); };
  descriptor_ = {.size = sized(sizeof(mdh_nest)),
                 .buffer_size = sized(sizeof(mdh_buffer)),
                 .access_size = sized(sizeof(mdh_access)),
                 .overlap_check_size = sized(sizeof(mdh_overlap_check)),
                 .kernel_size = sized(sizeof(mdh_kernel)),
                 .footprint_size = sized(sizeof(mdh_footprint)),
                 .launch_size = sized(sizeof(mdh_launch)),
                 .needs = needs,
                 .name = "test",
                 .location = location,
                 .ir = "",
                 .opencl_source = source,
                 .cuda_source = cudaSource,
                 .argument_count = count(values_),
                 .value_count = count(values_),
                 .buffer_count = count(buffers_),
                 .access_count = count(accesses_),
                 .overlap_check_count = count(checks_),
                 .kernel_count = count(kernels_),
                 .most_launches = mostLaunches,
                 .buffers = grown(buffers_),
                 .accesses = grown(accesses_),
                 .overlap_checks = grown(checks_),
                 .kernels = grown(kernels_),
                 .prepare = prepareCall,
                 .choose = chooseLaunches,
                 .epilogue =
                     [](const mdh_value* values) {
                       nestIn(values).readValues(values, true);
                       nestIn(values).epilogue();
                     },
                 .state = &state_,
                 .row_buffer_size = 0,
                 .row_buffer_count = 0,
                 .row_buffers = nullptr,
                 .survey = nullptr,
                 .replay = nullptr,
                 .roughness = 0,
                 .compiler = nullptr,
                 .argument_roles = roles.empty() ? nullptr : roles.data(),
                 .host_uses = hostUses.empty() ? nullptr : hostUses.data(),
                 .hom_size = 0,
                 .hom_count = 0,
                 .homs = nullptr};
  return descriptor_;
}

std::unique_ptr<Call> TestNest::preparedCall() {
  auto call = std::make_unique<Call>(descriptor(), arguments());
  call->prepare();
  return call;
}

IncrementNest::IncrementNest(Slice out, Slice in, long long rows, long long columns, bool waived) {
  source = incrementSource;
  cudaSource = incrementCudaSource;
  const std::vector<unsigned> sizes{addValue(0), addValue(0), addValue(0), addValue(0), addValue(0)};
  addBuffer("out", nullptr, sizeof(int));
  addBuffer("in", nullptr, sizeof(int));
  checkOverlap(0, 1, waived);
  addKernel("increment", increment, {0, 1}, sizes);
  aim(out, in, rows, columns);
}

void IncrementNest::aim(Slice out, Slice in, long long rows, long long columns) {
  constexpr long long size = sizeof(int);
  unsigned position = 0;
  for (const long long value : {columns, out.pitch, out.stride, in.pitch, in.stride})
    argument(++position).i64 = value;
  for (const int* first : {out.first, in.first})
    argument(++position).pointer = const_cast<int*>(first);
  clearAccesses();
  touch(0, MDH_OVERWRITE, 0, {{rows, out.pitch * size}, {columns, out.stride * size}});
  touch(1, MDH_READ, 0, {{rows, in.pitch * size}, {columns, in.stride * size}});
  choose = [rows](const mdh_device_facts& facts) {
    return Launches{
        {.kernel = 0, .groups = rows, .items = std::min(facts.group_items, 4LL), .local_bytes = 0, .feeds_next = 0}};
  };
}

RelayNest::RelayNest(int* out, long long scratchBytes) { // NOLINT(readability-non-const-parameter)
  source = relaySource;
  cudaSource = relayCudaSource;
  touch(addBuffer("out", out, sizeof(int)), MDH_OVERWRITE, 0, {});
  addScratch(scratchBytes);
  touchNothing(addBuffer("unused", nullptr, sizeof(int)), MDH_WRITE);
  checkOverlap(0, 2);
  addKernel("produce", produce, {1}, {}, true);
  addKernel("consume", consume, {0, 1, 2});
  choose = [](const mdh_device_facts&) { return Launches{{0, 1, 1, 68, 0}, {1, 1, 1, 0, 0}}; };
}

} // namespace mdh::runtime

// The limits of the driver and of NVRTC, and the injected failures.
#include "tests/emulator/harness.h"

#include <array>
#include <thread>

namespace mdh::emulator {
namespace {

TEST(Driver, EnforcesLaunchLimits) {
  enterContext();
  void* kernel = load(build("#define BOUND(n) __launch_bounds__((n) * 2, 1)\n" + probe("", "BOUND(64)")).cubin);
  void* unbounded = load(build(probe("__shared__ int s[12288]; if (x) { s[t] = 1; x[t] = s[t ^ 1]; }")).cubin);
  DevicePointer x = 0;
  void* parameters[] = {&x};
  const auto status = [&](void* which, std::array<unsigned, 3> grid, std::array<unsigned, 3> block, unsigned shared) {
    return cuLaunchKernel(which, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, nullptr, parameters,
                          nullptr);
  };
  EXPECT_EQ(status(kernel, {2, 2, 2}, {8, 8, 2}, 0), 0);
  EXPECT_EQ(status(kernel, {1, 1, 1}, {129, 1, 1}, 0), invalidValue);
  EXPECT_EQ(status(kernel, {1, 1, 1}, {1, 1, 65}, 0), invalidValue);
  EXPECT_EQ(status(kernel, {0, 1, 1}, {1, 1, 1}, 0), invalidValue);
  EXPECT_EQ(status(kernel, {1U << 31, 1, 1}, {1, 1, 1}, 0), invalidValue);
  EXPECT_EQ(status(kernel, {1, 65536, 1}, {1, 1, 1}, 0), invalidValue);
  EXPECT_EQ(status(unbounded, {1, 1, 1}, {1024, 1, 1}, 0), 0);
  EXPECT_EQ(status(unbounded, {1, 1, 1}, {33, 32, 1}, 0), invalidValue);
  EXPECT_EQ(status(unbounded, {1, 1, 1}, {1, 1, 1}, 1), invalidValue);
}

void expectRefused(const Built& built, const std::string& message) {
  EXPECT_NE(built.status, 0);
  EXPECT_NE(built.log.find(message), std::string::npos) << built.log;
}

TEST(Nvrtc, RefusesWhatTheRealOneDoes) {
  expectRefused(build(probe("__shared__ int s[12288], r[1]; s[t] = r[t] = 1; __syncthreads(); *x = s[1] + r[0];")),
                "probe uses too much shared data (49156 bytes");
  expectRefused(build("struct Big { char c[4090]; }; extern \"C\" __global__ void probe(Big big, long n) {}"), "4096");
  expectRefused(build(probe("missing();")), "kernels.cu:2:");
  expectRefused(build("#include <math.h>\n"), "math.h");
  expectRefused(build("#error too wide\n"), "too wide");
  expectRefused(build(probe(""), "-arch=sm_70"), "sm_70");
  expectRefused(build(probe(""), "--frobnicate"), "frobnicate");
}

TEST(Driver, LoadsOnlyImagesForItsDevice) {
  enterContext();
  void* module = nullptr;
  const Built older = build(probe("x[t] = __CUDA_ARCH__;"), "-arch=sm_80");
  EXPECT_FALSE(older.cubin.starts_with("\177ELF"));
  EXPECT_EQ(cuModuleLoadData(&module, older.cubin.data()), 209);
  EXPECT_EQ(launch(load(older.ptx), 1, 1)[0], 800);
  EXPECT_TRUE(build(probe(""), "-arch=compute_90").cubin.empty());
  std::string damaged = build(probe("")).cubin;
  damaged[damaged.size() / 2] ^= 1;
  EXPECT_EQ(cuModuleLoadData(&module, damaged.data()), 200);
  EXPECT_EQ(cuModuleLoadData(&module, "\177ELF"), 200);
}

TEST(Driver, NeedsAContextInEachThread) {
  enterContext();
  EXPECT_EQ(cuCtxSynchronize(), 0);
  std::thread([] { EXPECT_EQ(cuCtxSynchronize(), 201); }).join();
}

TEST(Driver, ChecksCopies) {
  enterContext();
  DevicePointer x = 0;
  ASSERT_EQ(cuMemAlloc_v2(&x, 8), 0);
  const std::string host = "abcdefghijklmnop";
  // A CUDA_MEMCPY2D of two rows from the host to the device, as 64-bit words.
  const auto copyRows = [&](std::uint64_t hostPitch, std::uint64_t devicePitch) {
    const std::uint64_t words[] = {1, 0, 1,           reinterpret_cast<std::uint64_t>(host.data()),
                                   0, 0, hostPitch, //
                                   0, 0, 2,           0,
                                   x, 0, devicePitch, 3,
                                   2};
    return cuMemcpy2D_v2(words);
  };
  EXPECT_EQ(copyRows(8, 5), 0);
  EXPECT_EQ(copyRows(3, 5), invalidValue);
  EXPECT_EQ(copyRows(std::uint64_t{1} << 31, 5), invalidValue);
  EXPECT_EQ(copyRows(8, 6), invalidValue);
  std::string back(8, ' ');
  EXPECT_EQ(cuMemcpyDtoH_v2(back.data(), x, 8), 0);
  EXPECT_EQ(back, "bcd\xff\xffjkl");
  EXPECT_EQ(cuMemcpyHtoD_v2(x + 1, host.data(), 8), invalidValue);
  EXPECT_EQ(cuMemFree_v2(x), 0);
  EXPECT_EQ(cuMemFree_v2(x), invalidValue);
}

class Streams : public testing::Test {
protected:
  Streams() {
    enterContext();
    cuMemAlloc_v2(&x, 1);
    cuStreamCreate(&first, 1);
    cuStreamCreate(&second, 1);
    cuEventCreate(&event, 0);
  }
  unsigned char readIn(void* stream) const {
    unsigned char value = 0;
    cuMemcpyDtoHAsync_v2(&value, x, 1, stream);
    return value;
  }
  void join(void* follower, void* leader) const {
    cuEventRecord(event, leader);
    cuStreamWaitEvent(follower, event, 0);
  }

  DevicePointer x = 0;
  void *first = nullptr, *second = nullptr, *event = nullptr;
};

TEST_F(Streams, RunOnlyWhatIsWaitedFor) {
  cuMemsetD8Async(x, 1, 1, first);
  EXPECT_EQ(readIn(second), 0xff);
  EXPECT_EQ(readIn(nullptr), 0xff);
  join(second, first);
  EXPECT_EQ(readIn(second), 1);
  void* blocking = nullptr;
  cuStreamCreate(&blocking, 0);
  cuMemsetD8Async(x, 2, 1, blocking);
  EXPECT_EQ(readIn(nullptr), 2);
}

TEST_F(Streams, RunUnorderedWorkBackwards) {
  cuMemsetD8Async(x, 1, 1, first);
  cuMemsetD8Async(x, 2, 1, second);
  join(first, second);
  EXPECT_EQ(readIn(first), 1);
}

TEST_F(Streams, ReadPageableMemoryAtOnceAndPinnedMemoryLate) {
  unsigned char pageable = 0;
  void* pinned = nullptr;
  cuMemHostAlloc(&pinned, 1, 0);
  for (unsigned char* source : {&pageable, static_cast<unsigned char*>(pinned)}) {
    *source = 1;
    cuMemcpyHtoDAsync_v2(x, source, 1, first);
    *source = 2;
    EXPECT_EQ(readIn(first), source == pinned ? 2 : 1);
  }
}

// CTest runs this one through the launcher, with these options.
TEST(Options, DISABLED_TakeEffect) {
  // --devices 2 --memory 1000 --fail cuMemAlloc:999:3 --lose-device-at 6
  enterContext(1);
  int count = 0;
  EXPECT_EQ(cuDeviceGetCount(&count), 0);
  EXPECT_EQ(count, 2);
  DevicePointer x = 0;
  for (const int expected : {0, 2, 999, 2})
    EXPECT_EQ(cuMemAlloc_v2(&x, 600), expected);
  enterContext(0);
  EXPECT_EQ(cuMemAlloc_v2(&x, 600), 0);
  enterContext(1);
  EXPECT_EQ(cuMemcpyHtoD_v2(x, &count, sizeof count), invalidValue);
  EXPECT_EQ(cuCtxSynchronize(), 719);
  EXPECT_EQ(cuCtxSynchronize(), 719);
}

} // namespace
} // namespace mdh::emulator

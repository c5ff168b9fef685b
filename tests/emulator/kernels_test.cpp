// Right kernels get CUDA's semantics, and each kind of wrong kernel ends the program.
#include "tests/emulator/harness.h"

#include <cfenv>
#include <limits>

namespace mdh::emulator {
namespace {

TEST(Kernels, BarrierOrdersSharedMemory) {
  const auto x = run("__shared__ int s[64]; s[t] = x[t]; __syncthreads(); x[t] = s[63 - t];");
  for (int t = 0; t < 64; ++t)
    EXPECT_EQ(x[t], 63 - t);
}

TEST(Kernels, TwoOrdersTakeEffectOnce) { EXPECT_EQ(run("x[blockIdx.x * blockDim.x + t] += 100;", 4, 16)[37], 137); }

TEST(Kernels, AtomicsTakeEffectOnce) { EXPECT_EQ(run("atomicAdd(&x[3], 1);", 4, 16)[3], 67); }

TEST(Kernels, ShufflesStayInTheirWarp) {
  const auto sums = run("double v = x[t]; for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d); x[t] = v;");
  EXPECT_EQ(sums[5], 496);
  EXPECT_EQ(sums[63], 496 + 32 * 32);
  const auto shifted = run("x[t] = 100 * __shfl_up_sync(~0u, t, 1) + __shfl_down_sync(~0u, t, 2);");
  EXPECT_EQ(shifted[29], 2831);
  EXPECT_EQ(shifted[30], 2930);
  EXPECT_EQ(shifted[32], 3234);
}

TEST(Kernels, ArithmeticIsTheDevices) {
  std::fesetround(FE_UPWARD);
  const auto x = run("x[0] = x[1] + 2147483647; x[1] = x[1] + 2147483647 < x[1]; x[2] = sqrtf(x[49]) + pow(2., x[3]);"
                     "x[3] = __clz(x[4] - 4); x[4] = 16777216.f + (x[5] - 4);",
                     1, 1);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(std::vector(x.begin(), x.begin() + 5), (std::vector{std::numeric_limits<int>::min(), 1, 15, 32, 16777216}));
}

TEST_F(Faults, MissingBarrier) {
  EXPECT_FAULT(run("__shared__ int s[64]; s[t] = 0; __syncthreads(); s[t] = t; x[t] = t > 0 ? s[t - 1] : 0;"),
               "kernel probe: the result at offset 8 .* depends on the order");
}

TEST_F(Faults, ShuffleIsNoBarrierBetweenWarps) {
  EXPECT_FAULT(run("__shared__ int s[64]; s[t] = 0; __syncthreads(); s[t] = 1; __syncwarp(); x[t] = s[t ^ 32];"),
               "depends on the order");
}

TEST_F(Faults, RaceBetweenBlocks) { EXPECT_FAULT(run("x[0] = blockIdx.x;", 2, 1), "depends on the order"); }

TEST_F(Faults, UnwrittenSharedMemory) {
  EXPECT_FAULT(run("__shared__ int s[64]; x[t] = s[t];"), "shared memory that was not written");
}

TEST_F(Faults, DivergentBarriers) {
  EXPECT_FAULT(run("if (t < 32) __syncthreads();"), "thread 0 waits at the barrier in line 2, but thread 32 has ret");
  EXPECT_FAULT(run("if (t < 7) __syncthreads();\nelse __syncthreads();"), "thread 7 waits at the barrier in line 3");
}

TEST_F(Faults, BadShuffles) {
  EXPECT_FAULT(run("if (t != 40) x[t] = __shfl_xor_sync(~0u, t, 1);"), "shuffle in line 2, but thread 40 has ret");
  EXPECT_FAULT(run("x[t] = __shfl_xor_sync(~0u, t, 1);", 1, 48), "partial warp of 16");
  EXPECT_FAULT(run("x[t] = __shfl_xor_sync(0xffff, t, 1);"), "partial mask");
}

TEST_F(Faults, GlobalMemoryOutOfBounds) {
  EXPECT_FAULT(run("x[t] = x[t + 1];"),
               "kernel probe, block 0: thread 63 reads 4 bytes out of bounds, at offset 256 of an allocation of 256");
  EXPECT_FAULT(run("x[t - 1] = 0;"), "thread 0 writes 4 bytes out of bounds, at offset -4");
  EXPECT_FAULT(run("x[t] = *(int*)(4096L * (t + 1));"), "near no allocation");
  EXPECT_FAULT(run("memcpy(x + 60, x, t + 17);", 1, 1), "writes 1 bytes out of bounds, at offset 256");
}

TEST_F(Faults, ArraysOutOfBounds) {
  EXPECT_FAULT(run("__shared__ int s[2][32]; s[0][t] = t; __syncthreads(); x[t] = s[0][0];"),
               "thread 32 in line 2 uses a shared or private array out of bounds, at index 32");
  EXPECT_FAULT(run("__shared__ int s[64]; int* p = s + x[1]; p[t] = t; __syncthreads(); x[t] = s[1];"),
               "thread 63 writes 4 bytes out of bounds, at offset 256 of a shared array");
  EXPECT_FAULT(run("int own[4] = {}; own[t] = 1; x[t] = own[0];"), "thread 4 .* at index 4");
}

TEST_F(Faults, MisalignedWideLoad) {
  const std::string load = "struct alignas(16) Run { int e[4]; }; const Run run = *(const Run*)(x + x[";
  EXPECT_EQ(run(load + "4]); x[0] = run.e[3];", 1, 1)[0], 7);
  EXPECT_FAULT(run(load + "2]); x[0] = run.e[3];", 1, 1), "misaligned access; modulo 256 its address is 8");
}

#ifdef __x86_64__
TEST_F(Faults, DivisionByZero) { EXPECT_FAULT(run("x[t] = 7 / x[t];"), "thread 0 divides an integer by zero"); }
#endif

TEST_F(Faults, HostTouchesDeviceMemory) {
  enterContext();
  DevicePointer x = 0;
  ASSERT_EQ(cuMemAlloc_v2(&x, 4), 0);
  EXPECT_FAULT(*reinterpret_cast<volatile int*>(x) = 1, "the host touches device memory"); // NOLINT(*-int-to-ptr)
}

} // namespace
} // namespace mdh::emulator

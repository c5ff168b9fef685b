// For the emulator's own tests: NVIDIA's interfaces as a program declares them, and a short way to run a kernel.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

using DevicePointer = std::uint64_t;

extern "C" {
int cuInit(unsigned);
int cuDeviceGetCount(int*);
int cuDeviceGetName(char*, int, int);
int cuDeviceGetAttribute(int*, int, int);
int cuDevicePrimaryCtxRetain(void**, int);
int cuCtxPushCurrent_v2(void*);
int cuCtxPopCurrent_v2(void**);
int cuCtxSynchronize();
int cuMemAlloc_v2(DevicePointer*, std::size_t);
int cuStreamCreate(void**, unsigned);
int cuStreamWaitEvent(void*, void*, unsigned);
int cuEventCreate(void**, unsigned);
int cuEventRecord(void*, void*);
int cuMemHostAlloc(void**, std::size_t, unsigned);
int cuMemsetD8Async(DevicePointer, unsigned char, std::size_t, void*);
int cuMemcpyHtoDAsync_v2(DevicePointer, const void*, std::size_t, void*);
int cuMemcpyDtoHAsync_v2(void*, DevicePointer, std::size_t, void*);
int cuMemFree_v2(DevicePointer);
int cuMemcpyHtoD_v2(DevicePointer, const void*, std::size_t);
int cuMemcpyDtoH_v2(void*, DevicePointer, std::size_t);
int cuMemcpy2D_v2(const void*);
int cuModuleLoadData(void**, const void*);
int cuModuleGetFunction(void**, void*, const char*);
int cuFuncSetAttribute(void*, int, int);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);
int nvrtcCreateProgram(void**, const char*, const char*, int, const char* const*, const char* const*);
int nvrtcCompileProgram(void*, int, const char* const*);
int nvrtcDestroyProgram(void**);
int nvrtcGetProgramLogSize(void*, std::size_t*);
int nvrtcGetProgramLog(void*, char*);
int nvrtcGetCUBINSize(void*, std::size_t*);
int nvrtcGetCUBIN(void*, char*);
int nvrtcGetPTXSize(void*, std::size_t*);
int nvrtcGetPTX(void*, char*);
}

namespace mdh::emulator {

constexpr int invalidValue = 1;

/// A child that is started afresh can initialise the driver, and a forked one cannot.
class Faults : public testing::Test {
protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

#define EXPECT_FAULT(statement, message) EXPECT_EXIT(statement, testing::ExitedWithCode(70), message)

inline void enterContext(int device = 0) {
  void* context = nullptr;
  EXPECT_EQ(cuInit(0), 0);
  EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, device), 0);
  EXPECT_EQ(cuCtxPushCurrent_v2(context), 0);
}

struct Built {
  int status;
  std::string log, cubin, ptx;
};

inline Built build(const std::string& source, const char* option = "-arch=sm_90") {
  void* program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr);
  const auto fetch = [&](auto getSize, auto get) {
    std::size_t size = 0;
    getSize(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  Built built{nvrtcCompileProgram(program, 1, &option), fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog),
              fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN), fetch(nvrtcGetPTXSize, nvrtcGetPTX)};
  nvrtcDestroyProgram(&program);
  return built;
}

/// A kernel `probe(int* x)`, in whose body `t` is the thread. The body starts in line 2.
inline std::string probe(const std::string& body, const std::string& bounds = "") {
  return "extern \"C\" __global__ void " + bounds + " probe(int* x) { const int t = threadIdx.x;\n" + body + "\n}";
}

inline void* load(const std::string& image) {
  void *module = nullptr, *kernel = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, image.data()), 0);
  EXPECT_EQ(cuModuleGetFunction(&kernel, module, "probe"), 0);
  return kernel;
}

/// Launches on 64 numbers that count up from zero, and returns what became of them.
inline std::vector<int> launch(void* kernel, unsigned blocks, unsigned threads, unsigned sharedBytes = 0) {
  std::vector<int> numbers;
  while (numbers.size() < 64)
    numbers.push_back(static_cast<int>(numbers.size()));
  const std::size_t bytes = numbers.size() * sizeof(int);
  DevicePointer x = 0;
  void* parameters[] = {&x};
  EXPECT_EQ(cuMemAlloc_v2(&x, bytes), 0);
  EXPECT_EQ(cuMemcpyHtoD_v2(x, numbers.data(), bytes), 0);
  EXPECT_EQ(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, sharedBytes, nullptr, parameters, nullptr), 0);
  EXPECT_EQ(cuMemcpyDtoH_v2(numbers.data(), x, bytes), 0);
  EXPECT_EQ(cuMemFree_v2(x), 0);
  return numbers;
}

inline std::vector<int> run(const std::string& body, unsigned blocks = 1, unsigned threads = 64,
                            unsigned sharedBytes = 0) {
  enterContext();
  const Built built = build(probe(body));
  EXPECT_EQ(built.status, 0) << built.log;
  return launch(load(built.cubin), blocks, threads, sharedBytes);
}

} // namespace mdh::emulator

// Finding an NVRTC, and where the toolkit is present, compiling with the real one. Needs no driver.
#include "runtime/cuda/compiler.h"
#include "tests/runtime/fixture.h"

namespace mdh::runtime {
namespace {

CudaDescription deviceWith(int architecture, int driverVersion) {
  CudaDescription device;
  device.architecture = architecture;
  device.driverVersion = driverVersion;
  return device;
}

template <int Major, int Oldest> cu::Nvrtc fakeNvrtc() {
  cu::Nvrtc nvrtc;
  nvrtc.version = [](int* major, int* minor) {
    *major = Major;
    *minor = 1;
    return cu::nvrtcSuccess;
  };
  nvrtc.getNumSupportedArchs = [](int* count) {
    *count = 2;
    return cu::nvrtcSuccess;
  };
  nvrtc.getSupportedArchs = [](int* list) {
    list[0] = Oldest;
    list[1] = 90;
    return cu::nvrtcSuccess;
  };
  return nvrtc;
}

std::string compilerFor(int architecture, int driverVersion, const std::vector<std::string>& toolkits) {
  const auto load = [](const std::string& file) -> std::optional<cu::Nvrtc> {
    if (file == "libnvrtc.so.13")
      return fakeNvrtc<13, 75>();
    return file == "/old/lib64/libnvrtc.so.12" ? std::optional(fakeNvrtc<12, 70>()) : std::nullopt;
  };
  return CudaCompiler(deviceWith(architecture, driverVersion), toolkits, load).identity();
}

TEST(Nvrtc, TakesTheFirstThatSuitsTheDeviceAndTheDriver) {
  const std::vector<std::string> toolkits{"/none", "/old"};
  EXPECT_EQ(compilerFor(90, 13000, toolkits), "NVRTC 13.1 for sm_90");
  EXPECT_EQ(compilerFor(90, 12080, toolkits), "NVRTC 12.1 for sm_90");
  EXPECT_EQ(compilerFor(70, 13000, toolkits), "NVRTC 12.1 for sm_70");
  EXPECT_EQ(compilerFor(86, 13000, toolkits), "NVRTC 13.1 for compute_75");
  EXPECT_EQ(compilerFor(130, 14000, toolkits), "NVRTC 13.1 for compute_90");
}

TEST(Nvrtc, SaysWhyNoneSuits) {
  EXPECT_CONTAINS(errorOf([] { compilerFor(90, 12080, {}); }), "too new for the driver");
  EXPECT_CONTAINS(errorOf([] { compilerFor(70, 13000, {}); }), "no longer supports sm_70");
  EXPECT_CONTAINS(errorOf([] { CudaCompiler({}, {}, [](const std::string&) { return std::nullopt; }); }), "CUDA_HOME");
}

#ifdef MDH_CUDA_TOOLKIT
TEST(Nvrtc, TheToolkitsOwnGivesCubinsPtxAndLogs) {
  const auto compile = [](int architecture, const char* source) {
    const auto load = [](const std::string& file) {
      return file.starts_with('/') ? cu::loadNvrtc(file) : std::nullopt;
    };
    return CudaCompiler(deviceWith(architecture, 99000), {MDH_CUDA_TOOLKIT}, load).compile(source, "-w -DHALF=21");
  };
  const RelayNest relay(nullptr);
  EXPECT_EQ(compile(90, relay.cudaSource).substr(1, 3), "ELF");
  EXPECT_CONTAINS(compile(990, relay.cudaSource), ".entry consume");
  EXPECT_CONTAINS(errorOf([&] { (void)compile(90, "#error wrong tile"); }), "wrong tile");
}
#endif

} // namespace
} // namespace mdh::runtime

// mdh-devices: lists the names that MDH_DEVICE takes on this machine.
#include "runtime/cpu/cpu_device.h"
#include "runtime/cuda/catalog.h"
#include "runtime/cuda/compiler.h"
#include "runtime/opencl/catalog.h"

#include <cstdio>

namespace mdh::runtime {
namespace {

constexpr const char* usage =
    "usage: mdh-devices [--help | --version]\nLists the devices, and the names that MDH_DEVICE takes.\n";

void printRow(const std::string& name, const std::string& text) {
  std::printf("%-10s %s\n", name.c_str(), text.c_str());
}

std::string counted(long long count, const char* noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string describeCpu(const Settings& settings) {
  constexpr std::array<const char*, MDH_ISA_COUNT> isaNames{"baseline", "avx2", "avx512"};
  CpuDevice cpu(settings);
  return counted(cpu.threads(), "thread") + ", " + isaNames.at(static_cast<size_t>(cpu.isa()));
}

std::string describeOpenCl(const OpenClDescription& device) {
  std::string text = device.name + " (" + device.platformName + "): ";
  if (!device.unusable.empty())
    return text + "unusable, since " + device.unusable;
  text += device.facts.is_gpu == 0 ? "CPU" : device.isCpu ? "CPU treated as a GPU" : "GPU";
  text += ", " + counted(device.facts.workers, "compute unit");
  text += ", " + std::to_string(device.memoryBytes >> 20) + " MiB";
  if ((device.supports & MDH_NEEDS_DOUBLE) == 0)
    text += ", no double";
  if ((device.supports & MDH_NEEDS_FLOAT) == 0)
    text += ", no subnormal float";
  if ((device.supports & MDH_NEEDS_EXACT_FLOAT_DIVISION) == 0)
    text += ", no exact float division";
  return text;
}

std::string describeCuda(const CudaDescription& device, const Settings& settings) {
  try {
    const CudaCompiler compiler(device, settings.cudaToolkits, cu::loadNvrtc);
    return device.name + ": GPU, " + counted(device.facts.workers, "multiprocessor") + ", " +
           std::to_string(device.memoryBytes >> 20) + " MiB, " + compiler.identity();
  } catch (const Error& error) {
    return device.name + ": unusable: " + error.what();
  }
}

/// Returns why there is no device, or nothing.
std::string listCudaDevices(const Settings& settings) {
  try {
    const cu::Driver* driver = cu::loadDriver();
    if (driver == nullptr)
      return "libcuda.so.1 is missing";
    const std::vector<CudaDescription> devices = describeCudaDevices(*driver, settings);
    for (size_t i = 0; i < devices.size(); ++i)
      printRow("cuda:" + std::to_string(i), describeCuda(devices[i], settings));
    return devices.empty() ? "the driver offers none" : "";
  } catch (const Error& error) {
    return error.what();
  }
}

void listDevices() {
  // A user runs this to find out what is wrong with MDH_DEVICE, so its value must not matter.
  const Settings settings = readSettings(
      [](const char* name) { return std::string_view(name) == "MDH_DEVICE" ? nullptr : std::getenv(name); });
  printRow("auto", "the fastest device for each call (the default)");
  printRow("cpu", describeCpu(settings));
  const std::string whyNoCuda = listCudaDevices(settings);
  const cl::Api* api = cl::loadApi();
  const auto devices = api != nullptr ? describeOpenClDevices(*api, settings) : std::vector<OpenClDescription>();
  for (size_t i = 0; i < devices.size(); ++i)
    printRow("opencl:" + std::to_string(i), describeOpenCl(devices[i]));
  printRow("seq", "the original loops");
  printRow("A,B,...", "each nest split over these devices");
  printRow("mpi", "each nest split over the ranks of MPICH's mpiexec");
  if (devices.empty() || !whyNoCuda.empty())
    std::printf("\n");
  if (!whyNoCuda.empty())
    std::printf("No CUDA device: %s.\n", whyNoCuda.c_str());
  if (devices.empty())
    std::printf("No OpenCL device: %s.\n", api != nullptr ? "no driver offers one" : "libOpenCL.so.1 is missing");
}

} // namespace
} // namespace mdh::runtime

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "--version") {
    std::puts("mdh-devices " MDH_VERSION);
    return 0;
  }
  if (argc > 1) {
    const bool asked = std::string_view(argv[1]) == "--help" || std::string_view(argv[1]) == "-h";
    std::fputs(mdh::runtime::usage, asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  try {
    mdh::runtime::listDevices();
  } catch (const std::exception& error) {
    mdh::runtime::stopWithError(error.what());
  }
  return 0;
}

#include "runtime/cuda/compiler.h"

#include "runtime/support.h"

#include <algorithm>

namespace mdh::runtime {
namespace {

std::vector<std::string> candidatesIn(const std::vector<std::string>& toolkits) {
  std::vector<std::string> folders{""};
  for (const std::string& toolkit : toolkits)
    folders.insert(folders.end(), {toolkit + "/lib64/", toolkit + "/lib/"});
  std::vector<std::string> files;
  for (const std::string& folder : folders)
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"})
      files.push_back(folder + name);
  return files;
}

/// Zero if NVRTC knows only newer ones.
int newestArchitectureUpTo(const cu::Nvrtc& nvrtc, int limit) {
  int count = 0;
  nvrtc.check(nvrtc.getNumSupportedArchs(&count), "query NVRTC");
  std::vector<int> architectures(static_cast<size_t>(count));
  nvrtc.check(nvrtc.getSupportedArchs(architectures.data()), "query NVRTC");
  int newest = 0;
  for (const int architecture : architectures)
    if (architecture <= limit)
      newest = std::max(newest, architecture);
  return newest;
}

/// Ends each word of the text with a zero, and points at them.
std::vector<const char*> splitInPlace(std::string& text) {
  std::vector<const char*> words{text.c_str()};
  for (char& letter : text) {
    if (letter == ' ') {
      letter = '\0';
      words.push_back(&letter + 1);
    }
  }
  return words;
}

class Compilation : Pinned {
public:
  Compilation(const cu::Nvrtc& nvrtc, const char* source) : nvrtc_(nvrtc) {
    nvrtc.check(nvrtc.createProgram(&program_, source, "kernels.cu", 0, nullptr, nullptr), "create a program");
  }
  ~Compilation() { nvrtc_.destroyProgram(&program_); }

  void run(const std::string& options) {
    std::string text = options;
    const std::vector<const char*> words = splitInPlace(text);
    const cu::Status status = nvrtc_.compileProgram(program_, static_cast<int>(words.size()), words.data());
    if (status == cu::nvrtcSuccess)
      return;
    std::string log = fetch(nvrtc_.getProgramLogSize, nvrtc_.getProgramLog);
    log.erase(log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
    throw Error("cannot build the kernels with '" + options + "': " + nvrtc_.getErrorString(status) + "\n" + log);
  }

  template <class GetSize, class Get> [[nodiscard]] std::string fetch(GetSize getSize, Get get) const {
    size_t size = 0;
    nvrtc_.check(getSize(program_, &size), "fetch NVRTC's output");
    std::string bytes(size, '\0');
    nvrtc_.check(get(program_, bytes.data()), "fetch NVRTC's output");
    return bytes;
  }

private:
  const cu::Nvrtc& nvrtc_;
  cu::Program program_ = nullptr;
};

} // namespace

CudaCompiler::CudaCompiler(const CudaDescription& device, const std::vector<std::string>& toolkits,
                           const NvrtcLoader& load) {
  std::string problem = "libnvrtc.so cannot be loaded; install the CUDA toolkit, 12 or later,";
  for (const std::string& file : candidatesIn(toolkits)) {
    if (const std::optional<cu::Nvrtc> nvrtc = load(file)) {
      problem = adopt(*nvrtc, device);
      if (problem.empty())
        return;
    }
  }
  throw Error(problem + " and name its folder in CUDA_HOME");
}

/// Returns why the library does not suit, or nothing.
std::string CudaCompiler::adopt(const cu::Nvrtc& nvrtc, const CudaDescription& device) {
  int major = 0;
  int minor = 0;
  nvrtc.check(nvrtc.version(&major, &minor), "query NVRTC");
  version_ = "NVRTC " + std::to_string(major) + "." + std::to_string(minor);
  if (const int driverMajor = device.driverVersion / 1000; major > driverMajor)
    return version_ + " is too new for the driver; install the toolkit of CUDA " + std::to_string(driverMajor) + ",";
  const int architecture = newestArchitectureUpTo(nvrtc, device.architecture);
  if (architecture == 0)
    return version_ + " no longer supports sm_" + std::to_string(device.architecture) + "; install an older toolkit,";
  nvrtc_ = nvrtc;
  knowsDevice_ = architecture == device.architecture;
  target_ = (knowsDevice_ ? "sm_" : "compute_") + std::to_string(architecture);
  return {};
}

std::string CudaCompiler::compile(const char* source, const std::string& options) const {
  Compilation compilation(nvrtc_, source);
  compilation.run("--gpu-architecture=" + target_ + " " + options);
  return knowsDevice_ ? compilation.fetch(nvrtc_.getCubinSize, nvrtc_.getCubin)
                      : compilation.fetch(nvrtc_.getPtxSize, nvrtc_.getPtx);
}

} // namespace mdh::runtime

// The entry points of NVRTC.
#include "tests/emulator/compiler.h"
#include "tests/emulator/image.h"
#include "tests/emulator/support.h"

#include <algorithm>
#include <array>

namespace mdh::emulator {
namespace {

// The values of `nvrtcResult`.
constexpr int success = 0, invalidProgram = 4, invalidOption = 5, compilationFailed = 6;

constexpr std::array architectures{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121}; ///< Those of NVRTC 13.0.

struct Program {
  std::string source, log, cubin, ptx;
};

template <class Body> int nvrtcCall(const char* function, Body body) {
  const std::lock_guard lock(callMutex());
  if (const int injected = noteCall(function, ""))
    return injected;
  return body();
}

/// Hands out a result or its size. Texts count their null byte.
int fetch(const char* function, const Program* program, std::string Program::* part, std::size_t* size, char* bytes) {
  return nvrtcCall(function, [&] {
    if (program == nullptr)
      return invalidProgram;
    const std::size_t count = (program->*part).size() + (part == &Program::cubin ? 0 : 1);
    if (size != nullptr)
      *size = count;
    if (bytes != nullptr)
      std::copy_n((program->*part).c_str(), count, bytes);
    return success;
  });
}

bool parseOption(std::string_view option, Image& image, std::vector<std::string>& macros) {
  if (option.starts_with("-D") || option.starts_with("-U")) {
    macros.emplace_back(option);
    return option.size() > 2;
  }
  option.remove_prefix(std::min(option.size(), option.find_first_not_of('-')));
  const std::string_view name = option.substr(0, option.find('='));
  if (name == "arch" || name == "gpu-architecture") {
    const auto* known = std::ranges::find_if(architectures, [&](int number) {
      return option.ends_with(concat("=sm_", number)) || option.ends_with(concat("=compute_", number));
    });
    image.isPtx = option.find("=compute_") != std::string_view::npos;
    image.architecture = known != architectures.end() ? *known : 0;
    return image.architecture != 0;
  }
  constexpr std::array ignored{"std", "w", "fmad", "ftz", "prec-div", "prec-sqrt", "lineinfo", "ptxas-options"};
  return std::ranges::count(ignored, name) != 0;
}

int build(Program& program, std::span<const char* const> options) {
  Image image{.architecture = architectures.front(), .isPtx = true, .library = ""};
  std::vector<std::string> macros;
  for (const char* option : options)
    if (!parseOption(option, image, macros)) {
      program.log = concat("nvrtc: error: unrecognized option or value: ", option, "\n");
      return invalidOption;
    }
  macros.push_back(concat("-D__CUDA_ARCH__=", image.architecture * 10));
  Compilation compilation = compile(program.source, macros);
  program.log = std::move(compilation.log);
  if (compilation.library.empty())
    return compilationFailed;
  image.library = std::move(compilation.library);
  program.cubin = image.isPtx ? "" : encode(image);
  image.isPtx = true;
  program.ptx = encode(image);
  return success;
}

} // namespace
} // namespace mdh::emulator

using namespace mdh::emulator;

MDH_ENTRY_POINT int nvrtcVersion(int* major, int* minor) {
  return nvrtcCall(__func__, [&] {
    *major = 13;
    *minor = 0;
    return success;
  });
}

MDH_ENTRY_POINT const char* nvrtcGetErrorString(int result) {
  constexpr std::array names{"NVRTC_SUCCESS",
                             "NVRTC_ERROR_OUT_OF_MEMORY",
                             "NVRTC_ERROR_PROGRAM_CREATION_FAILURE",
                             "NVRTC_ERROR_INVALID_INPUT",
                             "NVRTC_ERROR_INVALID_PROGRAM",
                             "NVRTC_ERROR_INVALID_OPTION",
                             "NVRTC_ERROR_COMPILATION",
                             "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE"};
  return static_cast<std::size_t>(result) < names.size() ? names[result] : "NVRTC_ERROR unknown";
}

MDH_ENTRY_POINT int nvrtcGetNumSupportedArchs(int* count) {
  return nvrtcCall(__func__, [&] {
    *count = architectures.size();
    return success;
  });
}

MDH_ENTRY_POINT int nvrtcGetSupportedArchs(int* numbers) {
  return nvrtcCall(__func__, [&] {
    std::ranges::copy(architectures, numbers);
    return success;
  });
}

MDH_ENTRY_POINT int nvrtcCreateProgram(void** program, const char* source, const char* /*name*/, int /*headerCount*/,
                                       const char* const* /*headers*/, const char* const* /*headerNames*/) {
  return nvrtcCall(__func__, [&] {
    *program = new Program{source, "", "", ""};
    return success;
  });
}

MDH_ENTRY_POINT int nvrtcDestroyProgram(void** program) {
  return nvrtcCall(__func__, [&] {
    if (*program == nullptr)
      return invalidProgram;
    delete static_cast<Program*>(*program);
    *program = nullptr;
    return success;
  });
}

MDH_ENTRY_POINT int nvrtcCompileProgram(void* handle, int count, const char* const* options) {
  auto* program = static_cast<Program*>(handle);
  if (program == nullptr)
    return invalidProgram;
  program->log = "error: this build fails because of --fail\n";
  return nvrtcCall(__func__, [&] { return build(*program, {options, static_cast<std::size_t>(count)}); });
}

MDH_ENTRY_POINT int nvrtcGetProgramLogSize(void* program, std::size_t* size) {
  return fetch(__func__, static_cast<Program*>(program), &Program::log, size, nullptr);
}
MDH_ENTRY_POINT int nvrtcGetProgramLog(void* program, char* text) {
  return fetch(__func__, static_cast<Program*>(program), &Program::log, nullptr, text);
}
MDH_ENTRY_POINT int nvrtcGetCUBINSize(void* program, std::size_t* size) {
  return fetch(__func__, static_cast<Program*>(program), &Program::cubin, size, nullptr);
}
MDH_ENTRY_POINT int nvrtcGetCUBIN(void* program, char* bytes) {
  return fetch(__func__, static_cast<Program*>(program), &Program::cubin, nullptr, bytes);
}
MDH_ENTRY_POINT int nvrtcGetPTXSize(void* program, std::size_t* size) {
  return fetch(__func__, static_cast<Program*>(program), &Program::ptx, size, nullptr);
}
MDH_ENTRY_POINT int nvrtcGetPTX(void* program, char* text) {
  return fetch(__func__, static_cast<Program*>(program), &Program::ptx, nullptr, text);
}

// mdhcc: Clang with the plugin loaded and the runtime linked.
#include "frontend/driver/command.h"

#include <cerrno>
#include <cstring>
#include <iostream>

#include <unistd.h>

namespace {

constexpr const char* help = R"(Usage: mdhcc [options] files...

A C compiler that runs loop nests marked '#pragma mdh' as parallel kernels.
It takes every option of Clang (see --help-hidden), and these:

  --tuning=FILE          Build with the schedules that mdh-tune has found
  --emit=KIND [-o FILE]  Print the nests of a file instead of compiling it:
                           ir        their md_hom form
                           schedule  how they are cut up and put together again
                           opencl    their OpenCL kernels
                           cuda      their CUDA kernels
                           cpu       their CPU kernels
                           mlir      functions in MLIR's Linalg dialect
  --mlir-form=generic    With mlir: use linalg.generic, even where a named operation fits
  --atf-directives       With opencl or cuda: also print the macros' ranges, which mdh-tune reads
  --emit=bundle -o DIR   Write the file, its kernels and the runtime as a CMake project that needs no LLVM
  --bundle-runtime=PATH  Leave the runtime out of the bundle, and use the one at PATH, seen from DIR
  --kernel-opt=N         Compile the CPU kernels at -ON, not -O2; 0 builds several times faster
  --tensor-cores         Run products of _Float16, __bf16, int8 and double on the tensor cores of NVIDIA GPUs
  --allow-tf32           Let tensor cores run products of float too, with their factors rounded to 11 bits
  -Rmdh                  Give each nest's form, category, guards and schedule in a remark
  --analysis-seconds=N   Refuse a nest whose analysis takes more processor time than this (default 10)
  --in-place-of CC       As the first option: compile as a launcher in front of another compiler
  --help                 Print this text
  --version              Print the versions of mdhcc and Clang

When a program runs, MDH_DEVICE picks the device and MDH_TRACE names a file for a log.
See also: man mdhcc
)";

int fail(const std::string& message) {
  std::cerr << "mdhcc: error: " << message << '\n';
  return 1;
}

int execute(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command)
    arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execv(arguments.front(), arguments.data());
  const int error = errno;
  return fail("cannot start '" + command.front() + "': " + std::strerror(error) +
              (error == ENOENT ? "; install Clang " MDH_CLANG_VERSION : ""));
}

} // namespace

int main(int argc, char** argv) {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error)
    return fail("cannot find my own folder in /proc/self/exe: " + error.message());
  const mdh::driver::Installation installation{MDH_CLANG, self.parent_path().parent_path() / "lib"};

  const mdh::Result<mdh::driver::Command> command = mdh::driver::makeCommand({argv + 1, argv + argc}, installation);
  if (!command)
    return fail(command.error().message);
  if (command->wantsHelp) {
    std::cout << help;
    return 0;
  }
  // Clang's own lines follow, since build systems look for them. Meson takes the first number for Clang's version.
  if (command->wantsVersion)
    std::cout << "mdhcc (Clang " MDH_CLANG_VERSION ") " MDH_VERSION "\n" << std::flush;
  else if (const auto plugin = installation.libraries / "libmdh.so"; !std::filesystem::exists(plugin, error))
    return fail("cannot find '" + plugin.string() + "'; keep mdhcc's bin and lib folders side by side");
  return execute(command->clang);
}

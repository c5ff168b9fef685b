// Starts a program so that it finds the emulator where it looks for NVIDIA's driver and NVRTC.
#include "tests/emulator/settings.h"

#include <getopt.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace mdh::emulator {
namespace {

int complain(const std::string& text, int status) {
  std::fprintf(stderr, "mdh-cuda-emulator: %s\n", text.c_str());
  return status;
}

int printUsage(std::FILE* out, int status) {
  std::fputs("usage: mdh-cuda-emulator [OPTION]... PROGRAM [ARGUMENT]...\n"
             "Runs a program with emulated CUDA devices. A faulty kernel ends it with status 70.\n",
             out);
  for (const Option& option : options())
    std::fprintf(out, "  --%-27s%s\n", (std::string(option.name) + ' ' + std::string(option.value)).c_str(),
                 std::string(option.meaning).c_str());
  return status;
}

std::string libraryFolder() {
  std::string program(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", program.data(), program.size());
  program.resize(length < 0 ? 0 : length);
  return program.substr(0, program.rfind('/')) + "/../lib/cuda-emulator";
}

int launch(int count, char** words) {
  std::vector<option> known;
  for (const Option& each : options())
    known.push_back({each.name.data(), required_argument, nullptr, 0}); // NOLINT(*-data-usage): a whole literal.
  known.insert(known.end(), {{"help", no_argument, nullptr, 'h'}, {}});
  for (int found = 0, code = 0; (code = getopt_long(count, words, "+", known.data(), &found)) != -1;) {
    if (code != 0)
      return code == 'h' ? printUsage(stdout, 0) : printUsage(stderr, 2);
    setenv(options()[found].variable().c_str(), optarg, 1);
  }
  if (optind == count)
    return printUsage(stderr, 2);
  Settings settings;
  if (const auto problem = readSettings(settings))
    return complain(*problem, 2);

  // Without this check the program would quietly take the real driver.
  std::string path = libraryFolder();
  if (access((path + "/libcuda.so.1").c_str(), R_OK) != 0 || path.find_first_of(":;") != std::string::npos)
    return complain("cannot load " + path + "/libcuda.so.1; build it, in a folder with no ':' or ';' in its name", 2);
  if (const char* others = std::getenv("LD_LIBRARY_PATH"); others != nullptr && *others != '\0')
    path += std::string(":") + others;
  setenv("LD_LIBRARY_PATH", path.c_str(), 1);
  execvp(words[optind], words + optind);
  return complain(std::string("cannot run ") + words[optind] + ": " + std::strerror(errno), 127);
}

} // namespace
} // namespace mdh::emulator

int main(int count, char** words) { return mdh::emulator::launch(count, words); }

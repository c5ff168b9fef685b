// The source is preprocessed alone first. That shows which kernels it has and their launch bounds, whatever macros hid
// them, so that a table of entry points can follow it into the real compilation.
#include "tests/emulator/compiler.h"

#include "tests/emulator/image.h"
#include "tests/emulator/support.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>

namespace mdh::emulator {
namespace {

constexpr std::string_view prelude =
#include "embedded/prelude.inc"
    ;

/// Returns the output file's bytes, which g++ removes if it fails. Its status is lost where SIGCHLD is ignored.
Compilation runCompiler(std::vector<std::string> command, const Scratch& scratch, std::string_view output) {
  command.insert(command.begin(), {MDH_COMPILER, "-std=c++17", "-w", "-nostdinc", "-o", scratch.path(output)});
  std::vector<char*> words;
  for (std::string& word : command)
    words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const std::string log = scratch.path("log");
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  // Nothing of the program's environment, such as LD_PRELOAD or TMPDIR, should reach the compiler.
  const char* given = std::getenv("PATH");
  std::string path = concat("PATH=", given != nullptr ? given : "", ":/usr/bin:/bin");
  std::string temporary = "TMPDIR=" + scratch.path("");
  char* environment[] = {path.data(), temporary.data(), nullptr};
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environment))
    die(concat("cannot run " MDH_COMPILER ": ", std::strerror(error)));
  posix_spawn_file_actions_destroy(&files);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return {scratch.read(output), scratch.read("log")};
}

bool isLetter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// The last identifier in `text`, outside the preprocessor's line markers.
std::string_view lastWord(std::string_view text) {
  const auto trimmed = [&] { return text.substr(0, text.find_last_not_of(" \t\n") + 1); };
  for (text = trimmed(); text.substr(text.rfind('\n') + 1).starts_with('#'); text = trimmed())
    text = text.substr(0, text.rfind('\n') + 1);
  std::size_t start = text.size();
  while (start > 0 && isLetter(text[start - 1]))
    --start;
  return text.substr(start);
}

std::size_t pastBrackets(std::string_view text, std::size_t at) {
  for (int depth = 0; at < text.size();) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    ++at;
    if (depth == 0)
      break;
  }
  return at;
}

/// `text` starts after `__global__`.
std::string entryFor(std::string_view text) {
  std::string_view bounds = "()";
  for (std::size_t open = text.find('('); open != std::string_view::npos; open = text.find('(')) {
    const std::string_view word = lastWord(text.substr(0, open));
    const std::size_t end = pastBrackets(text, open);
    if (word == "__launch_bounds__")
      bounds = text.substr(open, end - open);
    else if (word != "__attribute__")
      return concat("{\"", word, "\", mdh::emulator::run<", word, ">, mdh::emulator::sizesOf(", word,
                    "), mdh::emulator::threadBound", bounds, "},\n");
    text.remove_prefix(end);
  }
  return "";
}

std::string kernelTable(std::string_view source) {
  constexpr std::string_view keyword = "__global__";
  std::string table = "\nMDH_EMULATOR_EXPORT const mdh::emulator::KernelEntry mdh_emulator_kernels[] = {\n";
  for (std::size_t at = source.find(keyword); at != std::string_view::npos; at = source.find(keyword, at + 1)) {
    const std::string_view rest = source.substr(at + keyword.size());
    if ((at == 0 || !isLetter(source[at - 1])) && !rest.empty() && !isLetter(rest.front()))
      table += entryFor(rest);
  }
  return table + "{}};\n";
}

std::string excessOfSharedMemory(std::string_view library) {
  std::map<std::string, std::size_t> totals;
  for (const SharedArray& array : sharedArraysOf(library))
    totals[array.kernel] += array.bytes;
  for (const auto& [kernel, bytes] : totals)
    if (bytes > mostSharedBytes)
      return concat("error: kernel ", kernel, " uses too much shared data (", bytes, " bytes, ", mostSharedBytes,
                    " max)\n");
  return "";
}

} // namespace

Compilation compile(std::string_view source, const std::vector<std::string>& macros) {
  const Scratch scratch;
  std::vector<std::string> command{"-E", "-x", "c++", "-D__CUDACC__", "-D__CUDACC_RTC__", "-DMDH_CUDA_EMULATOR"};
  command.insert(command.end(), macros.begin(), macros.end());
  command.push_back(scratch.write("kernels.cu", concat("#line 1 \"kernels.cu\"\n", source)));
  Compilation expanded = runCompiler(command, scratch, "expanded");
  if (expanded.library.empty())
    return expanded;

  const std::string module =
      scratch.write("module.cpp", concat(prelude, expanded.library, kernelTable(expanded.library)));
  Compilation built = runCompiler({module,
                                   "-O1",
                                   "-pipe",
                                   "-shared",
                                   "-fPIC",
                                   "-fvisibility=hidden",
                                   "-fno-exceptions",
                                   "-fwrapv",
                                   "-fno-strict-aliasing",
                                   "-fno-math-errno",
                                   "-ffp-contract=off",
                                   "-fsanitize=thread,bounds,alignment",
                                   "-fno-sanitize-recover=all",
                                   "--param=tsan-instrument-func-entry-exit=0",
                                   "-fno-stack-protector",
                                   "-nostdlib",
                                   "-Wl,-z,defs,-Bsymbolic",
                                   "-lm",
                                   "-lc",
                                   "-lgcc"},
                                  scratch, "module.so");
  if (built.library.empty())
    return built;
  const std::string excess = excessOfSharedMemory(built.library);
  return excess.empty() ? built : Compilation{"", excess};
}

} // namespace mdh::emulator

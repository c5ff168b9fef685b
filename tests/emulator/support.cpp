#include "tests/emulator/support.h"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace mdh::emulator {
namespace {

void print(const std::string& text) { dprintf(STDERR_FILENO, "mdh-cuda-emulator: %s\n", text.c_str()); }

void writeFile(const std::string& path, const char* mode, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr || std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || std::fclose(file) != 0)
    die(concat("cannot write ", path, ": ", std::strerror(errno)));
}

} // namespace

const Settings& settings() {
  // Like all of the emulator's state it is never destroyed: programs call the driver from their exit handlers.
  static const Settings* const read = [] {
    auto* fresh = new Settings;
    if (const auto problem = readSettings(*fresh))
      die(*problem);
    return fresh;
  }();
  return *read;
}

std::size_t mostSharedBytesOnRequest() {
  const std::uint64_t capability = settings().capability;
  if (capability < 70)
    return mostSharedBytes;
  if (capability < 80)
    return capability == 75 ? 64 << 10 : 96 << 10;
  if (capability == 80 || capability == 87)
    return 163 << 10;
  return capability >= 90 && capability < 120 ? mostSharedBytesOfAnyDevice : 99 << 10;
}

Status refuse(Status status, const std::string& reason) {
  print(reason);
  return status;
}

void die(const std::string& reason) {
  print(reason);
  _exit(faultStatus);
}

int noteCall(std::string_view function, const std::string& detail) {
  if (function.ends_with("_v2"))
    function.remove_suffix(3);
  const Settings& given = settings();
  if (!given.log.empty())
    writeFile(given.log, "ae", concat(function, detail.empty() ? "" : " ", detail, "\n"));
  if (function != given.failingFunction)
    return 0;
  static std::uint64_t calls = 0;
  ++calls;
  const bool fails =
      calls == given.failingCall || given.failingCall == 0 || (given.failureLasts && calls > given.failingCall);
  return fails ? static_cast<int>(given.failureCode) : 0;
}

std::mutex& callMutex() {
  static std::mutex mutex;
  return mutex;
}

Scratch::Scratch() {
  for (const char* parent : std::array<const char*, 2>{std::getenv("TMPDIR"), "/tmp"}) {
    folder_ = concat(parent != nullptr && *parent != '\0' ? parent : "/tmp", "/mdh-cuda-emulator-XXXXXX");
    if (mkdtemp(folder_.data()) != nullptr)
      return;
  }
  die(concat("cannot create ", folder_, ": ", std::strerror(errno)));
}

Scratch::~Scratch() {
  if (DIR* folder = opendir(folder_.c_str())) {
    while (const dirent* entry = readdir(folder))
      unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
  }
  rmdir(folder_.c_str());
}

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
  writeFile(path(name), "we", bytes);
  return path(name);
}

std::string Scratch::read(std::string_view name) const {
  std::string bytes;
  if (std::FILE* file = std::fopen(path(name).c_str(), "re")) {
    std::array<char, 4096> piece{};
    while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file))
      bytes.append(piece.data(), count);
    std::fclose(file);
  }
  return bytes;
}

} // namespace mdh::emulator

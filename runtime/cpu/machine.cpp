#include "runtime/cpu/machine.h"

#include "runtime/settings.h"
#include "runtime/support.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace mdh::runtime {
namespace {

std::string readFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? readAll(file.get()) : std::string();
}

/// Returns the text before the first separator, and removes both.
std::string_view takeField(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

/// Both versions of control groups give a quota and a period; "max" and -1 mean no limit.
std::optional<unsigned> quotaIn(const std::string& directory, bool unified) {
  const std::string text =
      unified ? readFile(directory + "/cpu.max")
              : readFile(directory + "/cpu.cfs_quota_us") + " " + readFile(directory + "/cpu.cfs_period_us");
  char* rest = nullptr;
  const long long quota = std::strtoll(text.c_str(), &rest, 10);
  const long long period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return static_cast<unsigned>(std::min<long long>(((quota - 1) / period) + 1, mostThreads));
}

unsigned processorsInAffinityMask() {
  std::array<cpu_set_t, 8> mask{}; // One set holds only 1024.
  // The first thread's mask, since the caller may be one that OpenMP has bound to a single core.
  if (sched_getaffinity(getpid(), sizeof mask, mask.data()) == 0)
    return static_cast<unsigned>(CPU_COUNT_S(sizeof mask, mask.data()));
  return static_cast<unsigned>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

} // namespace

int detectIsa() {
#if defined(__x86_64__)
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  if (!has(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C) || __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0)
    return MDH_ISA_BASELINE;
  // The registers that the operating system saves when it switches threads.
  constexpr unsigned ymmState = 0x06;
  constexpr unsigned zmmState = 0xe0;
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
  if (!has(saved, ymmState) || !has(ebx, bit_AVX2 | bit_BMI2))
    return MDH_ISA_BASELINE;
  if (!has(saved, zmmState) || !has(ebx, bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ))
    return MDH_ISA_AVX2;
  return MDH_ISA_AVX512;
#else
  return MDH_ISA_BASELINE;
#endif
}

std::string detectModel() {
#if defined(__x86_64__)
  std::array<unsigned, 13> brand{};
  for (unsigned part = 0; part < 3; ++part)
    __cpuid(0x80000002 + part, brand[4 * part], brand[(4 * part) + 1], brand[(4 * part) + 2], brand[(4 * part) + 3]);
  return reinterpret_cast<const char*>(brand.data());
#else
  return readFile("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
#endif
}

int64_t detectCacheBytes() {
  constexpr int64_t typical = int64_t{512} << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
  const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : typical;
#else
  return typical;
#endif
}

// sysconf gives the sum of all the caches of an EPYC, though a core can use only its own.
int64_t readSharedCacheBytes(const std::string& root) {
  const std::string folder = root + "/sys/devices/system/cpu/cpu0/cache/index3/";
  int sharers = 0;
  for (const char digit : readFile(folder + "shared_cpu_map"))
    sharers += std::popcount(std::strtoul(std::string(1, digit).c_str(), nullptr, 16));
  const int64_t kibibytes = std::strtoll(readFile(folder + "size").c_str(), nullptr, 10);
  return sharers > 0 ? kibibytes * 1024 / sharers : 0;
}

std::optional<unsigned> readCpuQuota(const std::string& root) {
  std::optional<unsigned> tightest;
  const std::string memberships = readFile(root + "/proc/self/cgroup");
  for (std::string_view lines = memberships; !lines.empty();) {
    std::string_view path = takeField(lines, '\n');
    takeField(path, ':');
    const std::string controllers(takeField(path, ':'));
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    // A container often sees its own group as the root, under a path that does not exist. Climbing finds that too.
    const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    for (;; path = path.substr(0, path.rfind('/'))) {
      if (const std::optional<unsigned> quota = quotaIn(mount + std::string(path), unified))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (!path.starts_with('/'))
        break;
    }
  }
  return tightest;
}

unsigned detectUsableProcessors() {
  const CancellationDeferred deferred;
  return std::clamp(processorsInAffinityMask(), 1U, readCpuQuota("").value_or(mostThreads));
}

} // namespace mdh::runtime

// What the host's processor and operating system offer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mdh::runtime {

/// The highest MDH_ISA_ level that both the processor and the operating system support.
int detectIsa();

/// Such as "AMD EPYC 7B13"; empty if the system does not tell.
std::string detectModel();

/// The second-level cache of one core.
int64_t detectCacheBytes();
/// One processor's part of the third-level cache; zero if the system does not tell. `root` stands before /sys.
int64_t readSharedCacheBytes(const std::string& root);

/// The processors that the affinity mask and the CPU quota allow.
unsigned detectUsableProcessors();

/// The tightest quota of the process's control groups and their ancestors, rounded up to whole processors.
/// `root` stands before /proc and /sys.
std::optional<unsigned> readCpuQuota(const std::string& root);

} // namespace mdh::runtime

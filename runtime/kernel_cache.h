// Built programs, kept on disk between runs. The cache is only ever a shortcut: whatever goes wrong is a miss.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mdh::runtime {

/// Everything that a built program depends on.
struct ProgramKey {
  std::string_view device; ///< Names the API, the device and the driver's version.
  std::string_view options;
  std::string_view source;
};

/// The bytes of an entry's file. docs/runtime.md gives the format.
std::string encodeCacheEntry(const ProgramKey& key, std::string_view binary);
/// Gives nothing for a damaged entry, another version's, or another key's.
std::optional<std::string> decodeCacheEntry(const ProgramKey& key, std::string_view entry);
std::string cacheEntryName(const ProgramKey& key);

/// Any number of threads and processes may share one directory.
class KernelCache {
public:
  /// An empty directory or a limit of zero turns the cache off.
  KernelCache(std::string directory, int64_t mostBytes) : directory_(std::move(directory)), mostBytes_(mostBytes) {}

  [[nodiscard]] std::optional<std::string> load(const ProgramKey& key) const;
  /// Creates the directory. If this fails, there is no point in asking a driver for a binary.
  [[nodiscard]] bool canStore() const;
  void store(const ProgramKey& key, std::string_view binary) const;

private:
  [[nodiscard]] int openFolder(bool create) const;

  std::string directory_;
  int64_t mostBytes_;
};

} // namespace mdh::runtime

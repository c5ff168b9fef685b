// An entry is written under a name of its own and then renamed, so a reader sees all of it or none. Nothing is synced:
// the checksum catches what a power cut leaves. Entries hold code, so only those that no one else can write are used.
#include "runtime/kernel_cache.h"

#include "runtime/support.h"

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace mdh::runtime {
namespace {

constexpr std::string_view magic = "MDHCACHE";
constexpr uint64_t formatVersion = 1;
constexpr size_t numberSize = 8;
constexpr std::string_view entrySuffix = ".entry";
constexpr std::string_view partialSuffix = ".partial";
constexpr time_t abandonedAfterSeconds = 3600;

/// FNV-1a. Collisions do no harm, since an entry holds its whole key.
uint64_t hashOf(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes)
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::string littleEndian(uint64_t number) {
  std::string bytes;
  for (size_t i = 0; i < numberSize; ++i)
    bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::string headerOf(const ProgramKey& key) {
  std::string header = std::string(magic) + littleEndian(formatVersion);
  for (const std::string_view field : {key.device, key.options, key.source})
    header.append(littleEndian(field.size())).append(field);
  return header;
}

bool isPrivate(int descriptor, mode_t type) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && (status.st_mode & S_IFMT) == type && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void createWithParents(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

struct StoredEntry {
  std::string name;
  int64_t bytes;
  std::pair<time_t, long> lastUse;
};

struct CloseListing {
  void operator()(DIR* listing) const { closedir(listing); }
};

/// Also removes what killed writers left behind.
std::vector<StoredEntry> listEntries(int folder) {
  std::vector<StoredEntry> entries;
  const std::unique_ptr<DIR, CloseListing> listing(fdopendir(openat(folder, ".", O_RDONLY | O_CLOEXEC)));
  while (const dirent* file = listing ? readdir(listing.get()) : nullptr) {
    const std::string name = file->d_name;
    struct stat status{};
    if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (name.ends_with(entrySuffix))
      entries.push_back({name, status.st_size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    else if (name.ends_with(partialSuffix) && status.st_mtime < std::time(nullptr) - abandonedAfterSeconds)
      unlinkat(folder, name.c_str(), 0);
  }
  return entries;
}

void evictLeastRecentlyUsed(int folder, int64_t mostBytes) {
  std::vector<StoredEntry> entries = listEntries(folder);
  std::ranges::sort(entries, std::greater(), &StoredEntry::lastUse);
  int64_t total = 0;
  for (const StoredEntry& entry : entries) {
    total += entry.bytes;
    if (total > mostBytes)
      unlinkat(folder, entry.name.c_str(), 0);
  }
}

} // namespace

std::string encodeCacheEntry(const ProgramKey& key, std::string_view binary) {
  const std::string content = headerOf(key).append(littleEndian(binary.size())).append(binary);
  return content + littleEndian(hashOf(content));
}

std::optional<std::string> decodeCacheEntry(const ProgramKey& key, std::string_view entry) {
  const size_t start = headerOf(key).size() + numberSize;
  if (entry.size() < start + numberSize)
    return std::nullopt;
  const std::string_view binary = entry.substr(start, entry.size() - start - numberSize);
  if (encodeCacheEntry(key, binary) != entry)
    return std::nullopt;
  return std::string(binary);
}

std::string cacheEntryName(const ProgramKey& key) {
  const uint64_t hash = hashOf(headerOf(key));
  std::string name;
  for (int shift = 60; shift >= 0; shift -= 4)
    name += "0123456789abcdef"[hash >> shift & 15];
  return name.append(entrySuffix);
}

int KernelCache::openFolder(bool create) const {
  if (directory_.empty() || mostBytes_ == 0)
    return -1;
  // The user's directory may be one that others use too, such as /tmp.
  const std::string path = directory_ + "/kernels-" + std::to_string(geteuid());
  if (create)
    createWithParents(path);
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0 || isPrivate(folder, S_IFDIR))
    return folder;
  close(folder);
  return -1;
}

std::optional<std::string> KernelCache::load(const ProgramKey& key) const {
  const FileDescriptor folder(openFolder(false));
  if (!folder)
    return std::nullopt;
  const FileDescriptor file(
      openat(folder.get(), cacheEntryName(key).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || !isPrivate(file.get(), S_IFREG))
    return std::nullopt;
  futimens(file.get(), nullptr);
  return decodeCacheEntry(key, readAll(file.get()));
}

bool KernelCache::canStore() const {
  const FileDescriptor folder(openFolder(true));
  return folder && faccessat(folder.get(), ".", W_OK, 0) == 0;
}

void KernelCache::store(const ProgramKey& key, std::string_view binary) const {
  const FileDescriptor folder(openFolder(true));
  const std::string entry = encodeCacheEntry(key, binary);
  if (!folder || static_cast<int64_t>(entry.size()) > mostBytes_)
    return;
  const std::string name = cacheEntryName(key);
  const std::string partial =
      name + "." + std::to_string(getpid()) + "." + std::to_string(nowInNanoseconds()) + std::string(partialSuffix);
  const FileDescriptor file(openat(folder.get(), partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file)
    return;
  if (!writeAll(file.get(), entry) || renameat(folder.get(), partial.c_str(), folder.get(), name.c_str()) != 0)
    unlinkat(folder.get(), partial.c_str(), 0);
  evictLeastRecentlyUsed(folder.get(), mostBytes_);
}

} // namespace mdh::runtime

// Reading and writing whole files. A failure is a std::runtime_error that names the file and the cause.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>

namespace mdh::tuner {

/// Throws "cannot ACTION 'PATH': CAUSE".
[[noreturn]] void failTo(const std::string& action, const std::filesystem::path& path, int code = errno);

std::string readFile(const std::filesystem::path& path, std::size_t mostBytes);
/// A reader sees the old contents or the new. A link is followed, and the file keeps its permissions.
void replaceFile(const std::filesystem::path& path, std::string_view contents);
/// Fails now where `replaceFile` would fail later.
void checkWritable(const std::filesystem::path& path);

/// Keeps other processes from locking the same file, which need not exist.
class FileLock {
public:
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

private:
  std::filesystem::path marker_;
  int descriptor_ = -1;
};

} // namespace mdh::tuner

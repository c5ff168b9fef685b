#include "codegen/tuner/files.h"

#include "runtime/support.h"

#include <array>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;
using runtime::FileDescriptor;

/// Also of a link whose target does not exist yet.
fs::path targetOf(fs::path path) {
  std::error_code error;
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    if (links == 40)
      failTo("write", path, ELOOP);
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

fs::path beside(const fs::path& path, const std::string& ending) {
  return path.parent_path() / ('.' + path.filename().string() + '.' + ending);
}

} // namespace

void failTo(const std::string& action, const fs::path& path, int code) {
  throw std::runtime_error("cannot " + action + " '" + path.string() + "': " + runtime::describeErrno(code));
}

std::string readFile(const fs::path& path, std::size_t mostBytes) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file)
    failTo("read", path);
  std::string contents;
  std::array<char, 1 << 16> block{};
  for (ssize_t count = 0; (count = read(file.get(), block.data(), block.size())) != 0;) {
    if (count < 0 && errno != EINTR)
      failTo("read", path);
    contents.append(block.data(), std::max<ssize_t>(count, 0));
    if (contents.size() > mostBytes)
      throw std::runtime_error("'" + path.string() + "' is larger than " + std::to_string(mostBytes >> 20U) +
                               " MiB, which is the limit");
  }
  return contents;
}

void checkWritable(const fs::path& path) {
  const fs::path target = targetOf(path);
  std::error_code error;
  if (fs::exists(target, error) && !fs::is_regular_file(target, error))
    throw std::runtime_error("'" + path.string() + "' is not a plain file; name one");
  if (access((target.parent_path() / ".").c_str(), W_OK | X_OK) != 0 ||
      (access(target.c_str(), W_OK) != 0 && errno != ENOENT))
    failTo("write", path);
}

void replaceFile(const fs::path& path, std::string_view contents) {
  checkWritable(path);
  const fs::path target = targetOf(path), draft = beside(target, std::to_string(getpid()));
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (!file)
    failTo("write", path);
  if (struct stat old{}; stat(target.c_str(), &old) == 0)
    fchmod(file.get(), old.st_mode & ACCESSPERMS);
  if (!runtime::writeAll(file.get(), contents) || fsync(file.get()) != 0 ||
      rename(draft.c_str(), target.c_str()) != 0) {
    const int code = errno;
    unlink(draft.c_str());
    failTo("write", path, code);
  }
}

// The file itself cannot carry the lock, since it is replaced. A marker counts only while it still has its name.
FileLock::FileLock(const fs::path& path) : marker_(beside(targetOf(path), "lock")) {
  for (;; close(descriptor_)) {
    descriptor_ = open(marker_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0)
      failTo("lock", path);
    if (flock(descriptor_, LOCK_EX) != 0) {
      if (errno != EINTR)
        failTo("lock", path);
      continue;
    }
    struct stat held{}, named{};
    if (fstat(descriptor_, &held) == 0 && stat(marker_.c_str(), &named) == 0 && held.st_ino == named.st_ino)
      return;
  }
}

FileLock::~FileLock() {
  unlink(marker_.c_str());
  close(descriptor_);
}

} // namespace mdh::tuner

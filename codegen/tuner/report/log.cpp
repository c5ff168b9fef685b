// A writer holds a lock on the file for one line. So whatever unfinished line it finds at the end is a dead writer's,
// and it cuts that off: all other lines stay whole, and any tool for JSON lines can read the log.
#include "codegen/tuner/report/log.h"

#include "codegen/tuner/files.h"
#include "codegen/tuner/report/record.h"
#include "runtime/support.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;
using runtime::FileDescriptor;

void lock(const FileDescriptor& file, int mode, const fs::path& path) {
  while (flock(file.get(), mode) != 0)
    if (errno != EINTR)
      failTo("lock the log", path);
}

std::string contentsOf(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)); // A pipe would block.
  if (!file && errno == ENOENT)
    return {};
  if (!file)
    failTo("read the log", path);
  if (!fs::is_regular_file(path))
    throw std::runtime_error("the log '" + path.string() + "' is not a plain file; name one");
  lock(file, LOCK_SH, path);
  if (fs::file_size(path) > Log::mostBytes)
    throw std::runtime_error("the log '" + path.string() + "' is larger than " + std::to_string(Log::mostBytes >> 20U) +
                             " MiB, which is the limit; delete some of its lines, or name another file");
  return readFile(path, Log::mostBytes);
}

/// What follows the last newline in the file's `size` bytes.
std::string unfinishedLineOf(const FileDescriptor& file, off_t size, const fs::path& path) {
  for (off_t wanted = 1;; wanted *= 16) {
    const off_t count = std::min(wanted, size);
    std::string end(count, '\0');
    if (const ssize_t got = pread(file.get(), end.data(), count, size - count); got != count)
      failTo("read the log", path, got < 0 ? errno : EIO);
    if (const std::size_t newline = end.rfind('\n'); newline != std::string::npos)
      return end.substr(newline + 1);
    if (count == size)
      return end;
  }
}

} // namespace

Log::Log(const fs::path& path) : path_(path) {
  const std::string contents = contentsOf(path);
  for (std::size_t begin = 0, number = 1; begin < contents.size(); ++number) {
    const std::size_t end = std::min(contents.find('\n', begin), contents.size());
    const std::string_view line = std::string_view(contents).substr(begin, end - begin);
    begin = end + 1;
    if (line.find_first_not_of(" \t\r") == std::string::npos || (end == contents.size() && isTornRecord(line)))
      continue;
    const Result<LogRecord> record = parseRecord(line);
    if (!record)
      throw std::runtime_error(path.string() + ':' + std::to_string(number) + ": " + record.error().message);
    ++remember(record->identity, record->trial).resumedTrials;
  }
}

std::vector<Trial> Log::trialsOf(const std::string& key) const {
  const auto found = positions_.find(key);
  return found == positions_.end() ? std::vector<Trial>{} : summaries_[found->second].trials;
}

void Log::append(const Identity& identity, const Trial& trial) {
  std::string line = lineOf({identity, trial}) + '\n';
  // Opened for each line, since a forked child would share an open file's lock.
  const FileDescriptor file(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!file)
    failTo("write the log", path_);
  lock(file, LOCK_EX, path_);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size < 0)
    failTo("write the log", path_);
  if (const std::string last = unfinishedLineOf(file, size, path_); isTornRecord(last)) {
    if (ftruncate(file.get(), size - static_cast<off_t>(last.size())) != 0)
      failTo("write the log", path_);
  } else if (!last.empty()) {
    line.insert(line.begin(), '\n');
  }
  if (!runtime::writeAll(file.get(), line))
    failTo("write the log", path_);
  remember(identity, trial);
}

Summary& Log::remember(const Identity& identity, const Trial& trial) {
  const auto [position, isNew] = positions_.try_emplace(identity.key, summaries_.size());
  Summary& summary = isNew ? summaries_.emplace_back() : summaries_[position->second];
  summary.identity = identity;
  summary.trials.push_back(trial);
  return summary;
}

} // namespace mdh::tuner

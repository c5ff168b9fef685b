#include "frontend/plugin/child_process.h"

#include <cerrno>
#include <cstring>
#include <deque>
#include <optional>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace mdh::frontend {
namespace {

constexpr std::size_t longestMessage = 2000;

class MemoryFile {
public:
  MemoryFile() : descriptor_(memfd_create("mdh", MFD_CLOEXEC)) {}
  ~MemoryFile() {
    if (isOpen())
      close(descriptor_);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  bool isOpen() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  /// Leaves the position at the start.
  bool fill(std::string_view text) const {
    for (std::size_t done = 0; done < text.size();) {
      const ssize_t count = pwrite(descriptor_, text.data() + done, text.size() - done, static_cast<off_t>(done));
      if (count <= 0)
        return false;
      done += count;
    }
    return true;
  }

  std::optional<std::string> contents() const {
    std::string text;
    std::vector<char> block(std::size_t{1} << 16U);
    for (;;) {
      const ssize_t count = pread(descriptor_, block.data(), block.size(), static_cast<off_t>(text.size()));
      if (count <= 0)
        return count == 0 ? std::optional(text) : std::nullopt;
      text.append(block.data(), count);
    }
  }

private:
  int descriptor_;
};

/// Ours, without the variables that edit or log the commands of Clang's driver.
std::vector<char*> childEnvironment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable)
    if (const std::string_view text = *variable; !text.starts_with("CCC_") && !text.starts_with("CC_"))
      variables.push_back(*variable);
  variables.push_back(nullptr);
  return variables;
}

class Child {
public:
  explicit Child(const Job& job) : program_(job.command.front()) {
    const bool isReady = input_.isOpen() && output_.isOpen() && messages_.isOpen() && input_.fill(job.input);
    startError_ = isReady ? spawn(job.command) : errno;
  }

  Result<std::string> wait() {
    if (startError_ != 0)
      return systemError("start", startError_);
    int status = 0;
    while (waitpid(process_, &status, 0) < 0)
      if (errno != EINTR)
        return systemError("wait for", errno);
    if (WIFSIGNALED(status))
      return Error{"'" + program_ + "' ended with signal " + std::to_string(WTERMSIG(status))};
    if (WEXITSTATUS(status) != 0)
      return Error{"'" + program_ + "' failed: " + messages_.contents().value_or("").substr(0, longestMessage)};
    if (std::optional<std::string> output = output_.contents())
      return std::move(*output);
    return systemError("read the output of", errno);
  }

private:
  Error systemError(const std::string& action, int number) const {
    return {"cannot " + action + " '" + program_ + "': " + std::strerror(number)};
  }

  int spawn(std::vector<std::string> command) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& argument : command)
      arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input_.descriptor(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages_.descriptor(), STDERR_FILENO);
    const int error =
        posix_spawn(&process_, arguments.front(), &actions, nullptr, arguments.data(), childEnvironment().data());
    posix_spawn_file_actions_destroy(&actions);
    return error;
  }

  std::string program_;
  MemoryFile input_, output_, messages_;
  pid_t process_ = 0;
  int startError_ = 0;
};

} // namespace

Result<std::vector<std::string>> runJobs(std::span<const Job> jobs) {
  std::deque<Child> children;
  for (const Job& job : jobs)
    children.emplace_back(job);
  std::vector<std::string> outputs;
  std::optional<Error> firstError;
  for (Child& child : children) { // Waits for all, even after a failure.
    Result<std::string> output = child.wait();
    if (output)
      outputs.push_back(std::move(*output));
    else if (!firstError)
      firstError = output.error();
  }
  if (firstError)
    return *firstError;
  return outputs;
}

} // namespace mdh::frontend

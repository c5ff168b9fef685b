// Child processes, in which a crash or a hang costs nothing but time; and the user's interrupts.
#pragma once

#include "ir/support.h"

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <sys/types.h>
#include <vector>

namespace mdh::tuner {

double now(); ///< In seconds, on a steady clock.

/// From now on SIGINT, SIGTERM and SIGHUP are only counted, and end any wait below.
void catchInterrupts();
int interrupts();

/// A copy of this process, which must have only one thread. It has a process group of its own, which ends with this
/// object, and it ends with its parent. Its standard input is empty.
class Child {
public:
  /// The child runs `work` and exits with its result. `channel` is a socket to the parent.
  explicit Child(const std::function<int(int channel)>& work);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  int channel() const { return channel_; }
  void pause() const;
  void resume() const;
  /// Waits for its end. Returns how it failed ("crashed with SIGSEGV", "exited with status 3"), or nothing.
  std::string wait();
  bool hasEnded() const;
  bool hasCrashed() const;      ///< After `wait`.
  std::string messages() const; ///< The end of what it wrote to its standard output and error.

private:
  pid_t process_ = -1;
  int channel_ = -1, messages_ = -1;
  int status_ = 0;
};

/// The position of a descriptor that can be read or is closed. None once `deadline` has passed, or the user has
/// interrupted more than `patience` times.
std::optional<std::size_t> waitForAny(std::span<const int> descriptors, double deadline, int patience);

struct Command {
  std::vector<std::string> words;                    ///< The program, which is looked for in PATH, and its arguments.
  std::map<std::string, std::string> variables = {}; ///< Added to the environment.
};

struct Ending {
  enum class Kind : std::uint8_t { Succeeded, Failed, Crashed, TimedOut, Interrupted };
  Kind kind = Kind::Succeeded;
  std::string problem; ///< One line: how it ended, and the most telling of its messages.
  std::string output;  ///< The last 64 KiB of its standard output.
  double seconds = 0;
};

/// Runs it as a `Child`, without a shell.
Ending runCommand(const Command& command, double mostSeconds, int patience = 0);
/// Runs it with this process's terminal, streams and process group, and without a limit. Its output stays empty.
Ending runAttached(const Command& command);

std::optional<std::filesystem::path> findProgram(const std::string& name);
/// A private temporary folder, which goes away even if this process is killed; and so do its children's children.
class ScratchFolder {
public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
  pid_t janitor_ = -1;
  int leash_ = -1;
};

} // namespace mdh::tuner

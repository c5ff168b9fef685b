#include "codegen/tuner/process.h"

#include "codegen/tuner/command_text.h"
#include "runtime/support.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <set>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;

constexpr std::array interruptSignals{SIGINT, SIGTERM, SIGHUP};
constexpr std::size_t keptBytes = 64 << 10;
constexpr int cannotStart = 127;

std::atomic<int> interruptCount{0};
int janitorsEar = -1;

/// The janitor ends the process groups that are left when this process dies. A negative number takes one back.
void tellJanitor(pid_t group) {
  if (janitorsEar >= 0)
    send(janitorsEar, &group, sizeof group, MSG_NOSIGNAL);
}

[[noreturn]] void fail(const std::string& action) {
  throw std::runtime_error("cannot " + action + ": " + runtime::describeErrno(errno));
}

pid_t forkOrFail() {
  std::fflush(nullptr);
  const pid_t process = fork();
  if (process < 0)
    fail("start a process");
  return process;
}

void dieWith(pid_t parent) {
  interruptCount = 0;
  for (const int signal : interruptSignals)
    std::signal(signal, SIG_DFL);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
    _exit(cannotStart);
}

int statusOf(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

std::string describe(int status) {
  if (!WIFSIGNALED(status))
    return WEXITSTATUS(status) == 0 ? "" : "exited with status " + std::to_string(WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return name ? std::string("crashed with SIG") + name : "crashed with signal " + std::to_string(WTERMSIG(status));
}

Ending::Kind kindOf(int status) {
  return status == 0 ? Ending::Kind::Succeeded : WIFSIGNALED(status) ? Ending::Kind::Crashed : Ending::Kind::Failed;
}

/// Returns only if that fails.
int become(Command command) {
  for (const auto& [name, value] : command.variables)
    setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (std::string& word : command.words)
    words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  std::fprintf(stderr, "error: cannot start '%s': %s\n", words.front(), runtime::describeErrno(errno).c_str());
  return cannotStart;
}

std::string endOf(int file) {
  const off_t size = lseek(file, 0, SEEK_END);
  std::string text(std::clamp<off_t>(size, 0, keptBytes), '\0');
  text.resize(std::max<ssize_t>(pread(file, text.data(), text.size(), size - std::ssize(text)), 0));
  return text;
}

} // namespace

double now() { return static_cast<double>(runtime::nowInNanoseconds()) * 1e-9; }

void catchInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { ++interruptCount; };
  action.sa_flags = SA_RESTART;
  for (const int signal : interruptSignals)
    if (struct sigaction old{};
        signal == SIGINT || (sigaction(signal, nullptr, &old) == 0 && old.sa_handler != SIG_IGN))
      sigaction(signal, &action, nullptr); // Under nohup a hang-up stays ignored.
  std::signal(SIGCHLD, SIG_DFL);
}

int interrupts() { return interruptCount; }

Child::Child(const std::function<int(int channel)>& work) : messages_(memfd_create("messages", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (messages_ < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("start a process");
  const pid_t parent = getpid();
  process_ = forkOrFail();
  setpgid(process_, 0); // Both do it, so that it holds before either goes on.
  close(ends[process_ == 0 ? 0 : 1]);
  channel_ = ends[0];
  if (process_ != 0)
    return;
  tellJanitor(getpid());
  dieWith(parent);
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(messages_, STDOUT_FILENO);
  dup2(messages_, STDERR_FILENO);
  int status = 1;
  try {
    status = work(ends[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  std::fflush(nullptr);
  _exit(status);
}

Child::~Child() {
  if (process_ > 0) {
    kill(-process_, SIGKILL);
    statusOf(process_);
    tellJanitor(-process_);
  }
  close(channel_);
  close(messages_);
}

void Child::pause() const {
  if (process_ > 0)
    kill(-process_, SIGSTOP);
}

void Child::resume() const {
  if (process_ > 0)
    kill(-process_, SIGCONT);
}

std::string Child::wait() {
  if (process_ > 0) {
    // Until it is reaped its number still names its group, in which it may have left others.
    siginfo_t ignored{};
    while (waitid(P_PID, process_, &ignored, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    kill(-process_, SIGKILL);
    status_ = statusOf(process_);
    tellJanitor(-std::exchange(process_, -1));
  }
  return describe(status_);
}

bool Child::hasCrashed() const { return WIFSIGNALED(status_); }

bool Child::hasEnded() const {
  siginfo_t state{};
  return process_ < 0 || waitid(P_PID, process_, &state, WEXITED | WNOWAIT | WNOHANG) != 0 || state.si_pid != 0;
}

std::string Child::messages() const { return endOf(messages_); }

std::optional<std::size_t> waitForAny(std::span<const int> descriptors, double deadline, int patience) {
  std::vector<pollfd> requests;
  for (const int descriptor : descriptors)
    requests.push_back({descriptor, POLLIN, 0});
  // In slices, since an interrupt may come between the test and the wait.
  while (interrupts() <= patience) {
    const double left = deadline - now();
    if (poll(requests.data(), requests.size(), static_cast<int>(std::ceil(std::clamp(left, 0.0, 0.2) * 1e3))) > 0)
      return std::ranges::find_if(requests, &pollfd::revents) - requests.begin();
    if (left <= 0)
      break;
  }
  return std::nullopt;
}

Ending runCommand(const Command& command, double mostSeconds, int patience) {
  const runtime::FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
  if (!output)
    fail("start a process");
  const double start = now();
  // The channel closes when the command ends, unless the command closes it or leaves others behind that hold it.
  Child child([&](int channel) {
    fcntl(channel, F_SETFD, 0);
    dup2(output.get(), STDOUT_FILENO);
    return become(command);
  });
  for (std::vector<int> open{child.channel()}; !child.hasEnded();) {
    if (interrupts() > patience)
      return {Ending::Kind::Interrupted, "was interrupted", "", now() - start};
    if (now() > start + mostSeconds) {
      std::array<char, 64> text{};
      std::snprintf(text.data(), text.size(), "was still running after %.3g s", mostSeconds);
      return {Ending::Kind::TimedOut, text.data(), "", now() - start};
    }
    if (open.empty())
      usleep(100);
    else if (waitForAny(open, std::min(now() + 0.02, start + mostSeconds), patience))
      open.clear();
  }
  Ending ending{Ending::Kind::Succeeded, "", endOf(output.get()), now() - start};
  ending.problem = child.wait();
  if (ending.problem.empty())
    return ending;
  ending.kind = child.hasCrashed() ? Ending::Kind::Crashed : Ending::Kind::Failed;
  if (const std::string line = tellingLineOf(ending.output + '\n' + child.messages()); !line.empty())
    ending.problem += ": " + line;
  return ending;
}

Ending runAttached(const Command& command) {
  const double start = now();
  const pid_t parent = getpid(), process = forkOrFail();
  if (process == 0) {
    dieWith(parent);
    _exit(become(command));
  }
  // The terminal tells both processes of a Ctrl-C, but `kill` only this one.
  int status = 0;
  for (int passedOn = 0; waitpid(process, &status, WNOHANG) == 0; usleep(2000))
    if (interrupts() > passedOn)
      kill(process, passedOn++ == 0 ? SIGTERM : SIGKILL);
  return {interrupts() > 0 ? Ending::Kind::Interrupted : kindOf(status), describe(status), "", now() - start};
}

std::optional<fs::path> findProgram(const std::string& name) {
  const auto isProgram = [](const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos)
    return isProgram(name) ? std::optional<fs::path>(name) : std::nullopt;
  const char* variable = std::getenv("PATH");
  const std::string folders = variable ? variable : "/bin:/usr/bin";
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = folders.find(':', begin);
    if (fs::path path = fs::path(folders.substr(begin, end - begin)) / name; isProgram(path))
      return path;
  }
  return std::nullopt;
}

// A janitor outside the terminal's reach waits until this process and its copies are gone.
ScratchFolder::ScratchFolder() {
  const char* variable = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(variable && *variable != '\0' ? variable : "/tmp");
  std::string name = parent / "mdh-tune-XXXXXX";
  std::array<int, 2> ends{};
  if (!mkdtemp(name.data()) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("make a folder in '" + parent.string() + "' (TMPDIR names the place)");
  path_ = name;
  janitor_ = forkOrFail();
  if (janitor_ == 0) {
    setsid();
    dup2(ends[0], STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    std::set<pid_t> groups;
    for (pid_t group = 0; recv(STDIN_FILENO, &group, sizeof group, MSG_WAITALL) == sizeof group;)
      if (group > 0)
        groups.insert(group);
      else
        groups.erase(-group);
    for (const pid_t group : groups)
      kill(-group, SIGKILL);
    // Until they are gone, they may still write.
    std::error_code error;
    for (int tries = 0; tries < 50 && (fs::remove_all(path_, error), error); ++tries)
      usleep(100'000);
    _exit(0);
  }
  close(ends[0]);
  janitorsEar = leash_ = ends[1];
}

ScratchFolder::~ScratchFolder() {
  janitorsEar = -1;
  close(leash_);
  statusOf(janitor_);
}

} // namespace mdh::tuner

#include "runtime/support.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <pthread.h>
#include <system_error>
#include <unistd.h>

namespace mdh::runtime {

void stopWithError(const char* message) {
  // Only one caller may run the exit handlers. The others give it time, but not for ever: a handler may wait for them.
  static std::atomic<bool> stopping{false};
  if (stopping.exchange(true)) {
    sleep(1);
    std::fflush(stdout);
    std::_Exit(1);
  }
  std::fprintf(stderr, "mdh: error: %s\n", message);
  std::exit(1);
}

void warn(const std::string& message) { std::fprintf(stderr, "mdh: warning: %s\n", message.c_str()); }

unsigned forkCount() {
  static std::atomic<unsigned> count{0};
  static std::atomic<bool> counting{false};
  if (!counting.load()) [[unlikely]] {
    // Racing threads may each add a handler, which does no harm. Setting the flag first could miss a fork.
    pthread_atfork(nullptr, nullptr, [] { count.fetch_add(1); });
    counting.store(true);
  }
  return count.load();
}

std::string describeErrno(int code) { return std::generic_category().message(code); }

int64_t nowInNanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec;
}

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A blocked fault would kill the process without running the program's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

CancellationDeferred::CancellationDeferred() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_); }

CancellationDeferred::~CancellationDeferred() { pthread_setcancelstate(saved_, &saved_); }

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

std::string readAll(int descriptor) {
  std::string bytes;
  std::array<char, 4096> block{};
  for (;;) {
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count > 0)
      bytes.append(block.data(), static_cast<size_t>(count));
    else if (count == 0 || errno != EINTR)
      return bytes;
  }
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0)
      bytes.remove_prefix(static_cast<size_t>(count));
    else if (errno != EINTR)
      return false;
  }
  return true;
}

} // namespace mdh::runtime

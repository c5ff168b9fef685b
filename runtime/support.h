// What every part of the runtime shares: errors, the clock, and guards for the calling thread's state.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mdh::runtime {

/// A bad setting or a failed device. The message names the cause and the cure. It never leaves the runtime.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A failure after the program's memory may have changed, so that no other device can take over.
class LostResults : public Error {
public:
  using Error::Error;
};

/// The process is exiting, and a driver can no longer be used. Nothing has been written.
class DriverGone : public Error {
public:
  using Error::Error;
};

/// Prints the message and ends the process with status 1.
[[noreturn]] void stopWithError(const char* message);
void warn(const std::string& message);

/// A number that is higher in a forked child than in its parent, once the parent has asked for it.
unsigned forkCount();

std::string describeErrno(int code);
int64_t nowInNanoseconds();
inline double secondsSince(int64_t start) { return static_cast<double>(nowInNanoseconds() - start) * 1e-9; }

/// Returns the object in `slot`, and makes it first if there is none. Racing threads may each make one, and all but
/// one are dropped. Unlike a lock or a local static, this cannot be left half done by a fork.
template <class T, class Make> T& makeOnce(std::atomic<T*>& slot, Make make) {
  T* existing = slot.load(std::memory_order_acquire);
  if (existing != nullptr) [[likely]]
    return *existing;
  std::unique_ptr<T> fresh = make();
  if (slot.compare_exchange_strong(existing, fresh.get(), std::memory_order_acq_rel))
    return *fresh.release();
  return *existing;
}

class Pinned {
public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

/// Threads started under this guard inherit its mask, so the program's signals reach only the program's threads.
class SignalsBlocked : Pinned {
public:
  SignalsBlocked();
  ~SignalsBlocked();

private:
  sigset_t saved_{};
};

/// Cancelling a thread unwinds its stack, which must not happen halfway through a call.
class CancellationDeferred : Pinned {
public:
  CancellationDeferred();
  ~CancellationDeferred();

private:
  int saved_ = 0;
};

class FileDescriptor : Pinned {
public:
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  ~FileDescriptor();
  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

private:
  int descriptor_;
};

/// Reads to the end of the file or to the first error.
std::string readAll(int descriptor);
/// Returns false, with errno set, if not everything was written.
bool writeAll(int descriptor, std::string_view bytes);

} // namespace mdh::runtime

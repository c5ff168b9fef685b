#include "tests/emulator/context.h"

#include "tests/emulator/block.h"

#include <unistd.h>

#include <csignal>

namespace mdh::emulator {
namespace {

pid_t initializedIn = 0;
struct sigaction formerSegv, formerFpe;

void onSignal(int number, siginfo_t* info, void* /*context*/) {
  if (number == SIGSEGV && isDeviceMemory(info->si_addr))
    die("the host touches device memory");
  if (isInsideKernel())
    dieInThread(number == SIGFPE ? "divides an integer by zero, or the lowest one by -1" : "crashes");
  // The instruction runs again, and meets the program's own handler.
  sigaction(number, number == SIGSEGV ? &formerSegv : &formerFpe, nullptr);
  if (info->si_code <= 0)
    raise(number);
}

Status checkedCall(const char* function, const std::string& detail, const std::function<Status()>& body) {
  const std::lock_guard lock(callMutex());
  if (const int injected = noteCall(function, detail))
    return static_cast<Status>(injected);
  return body();
}

/// As with the real driver, the child of a fork cannot use what its parent started.
bool isInitialized() { return initializedIn == getpid(); }

} // namespace

Status initialize() {
  if (settings().devices == 0)
    return Status::NoDevice;
  if (initializedIn == 0) {
    // The real driver takes far longer. The runtime counts on that to notice it in time.
    constexpr unsigned startMicroseconds = 20'000;
    usleep(startMicroseconds);
    initializedIn = getpid();
    struct sigaction action{};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &formerSegv);
    sigaction(SIGFPE, &action, &formerFpe);
  }
  return isInitialized() ? Status::Success : Status::NotInitialized;
}

std::span<Context> primaryContexts() {
  static auto* const contexts = new Context[settings().devices];
  return {contexts, settings().devices};
}

std::vector<Context*>& contextStack() {
  // Never destroyed, because exit handlers run after the main thread's destructors.
  thread_local auto* const stack = new std::vector<Context*>;
  return *stack;
}

Context* ownerOf(const void* address) {
  for (Context& context : primaryContexts())
    if (context.memory.find(reinterpret_cast<Address>(address), 1) != nullptr)
      return &context;
  return nullptr;
}

std::optional<MemoryKind> kindOf(const void* address) {
  const Context* owner = ownerOf(address);
  if (owner == nullptr)
    return std::nullopt;
  return owner->memory.find(reinterpret_cast<Address>(address), 1)->kind();
}

bool isDeviceMemory(const void* address) { return kindOf(address) == MemoryKind::Device; }

Status anyCall(const char* function, const std::function<Status()>& body) { return checkedCall(function, "", body); }

Status driverCall(const char* function, const std::function<Status()>& body) {
  return anyCall(function, [&] { return isInitialized() ? body() : Status::NotInitialized; });
}

Status deviceCall(const char* function, int device, const std::function<Status(Context&)>& body) {
  return driverCall(function, [&] {
    const bool exists = static_cast<std::size_t>(device) < primaryContexts().size();
    return exists ? body(primaryContexts()[device]) : Status::InvalidDevice;
  });
}

Status contextCall(const char* function, const void* stream, const std::string& detail,
                   const std::function<Status(Context&)>& body) {
  return checkedCall(function, detail, [&] {
    if (!isInitialized())
      return Status::NotInitialized;
    if (contextStack().empty() || contextStack().back()->id == 0)
      return refuse(Status::InvalidContext, concat(function, ": this thread has no current context"));
    static std::uint64_t calls = 0;
    if (settings().loseDeviceAt != 0 && ++calls >= settings().loseDeviceAt)
      return Status::LaunchFailed;
    Context& context = *contextStack().back();
    if (context.streams.find(stream) == nullptr)
      return refuse(Status::InvalidHandle, concat(function, ": the stream is not of the current context"));
    return body(context);
  });
}

} // namespace mdh::emulator

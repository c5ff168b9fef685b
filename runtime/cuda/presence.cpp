#include "runtime/cuda/presence.h"

#include "runtime/cuda/program_state.h"

#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <mutex>
#include <pthread.h>

namespace mdh::runtime {

link_map* lastLibraryWithoutCuda = nullptr;

namespace {

std::atomic<bool> isLoaded{false};
std::atomic<const cu::Driver*> boundDriver{nullptr};
std::atomic<int64_t> nextSearch{0};
std::mutex searching;

bool isDriverAmongLibraries() {
  const auto isDriver = [](dl_phdr_info* library, size_t, void*) {
    const char* slash = std::strrchr(library->dlpi_name, '/');
    return std::string_view(slash != nullptr ? slash + 1 : library->dlpi_name).starts_with("libcuda.so") ? 1 : 0;
  };
  return dl_iterate_phdr(isDriver, nullptr) != 0;
}

/// A constructor, since later on the last library could be one that the program means to unload. Opening it keeps it.
[[gnu::constructor]] void noteLastLibrary() {
  link_map* library = nullptr;
  void* program = dlopen(nullptr, RTLD_LAZY);
  if (isDriverAmongLibraries() || program == nullptr ||
      dlinfo(program, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0)
    return;
  while (library->l_next != nullptr)
    library = library->l_next;
  if (dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD) != nullptr)
    lastLibraryWithoutCuda = library;
}

/// A search takes the loader's lock, for which the threads of a program would queue. It is enough to search now and
/// then: the driver takes far longer from being loaded to its first allocation.
void searchIfDue() {
  constexpr int64_t pauseNanoseconds = 4'000'000;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  const int64_t now = (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  if (now < nextSearch.load())
    return;
  // A child that is forked during a search would inherit the loader's lock.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    const auto unlock = [] { searching.unlock(); };
    pthread_atfork([] { searching.lock(); }, unlock, unlock);
  });
  const SignalsBlocked blocked;
  const std::scoped_lock lock(searching);
  if (isDriverAmongLibraries())
    isLoaded.store(true);
  nextSearch.store(now + pauseNanoseconds);
}

} // namespace

const cu::Driver* lookForLoadedDriver() {
  if (!isLoaded.load())
    searchIfDue();
  if (!isLoaded.load() || cudaOwner().isAnotherProcess())
    return nullptr;
  static std::atomic<bool> isUnusable{false};
  if (boundDriver.load() == nullptr && !isUnusable.load()) {
    const CancellationDeferred deferred;
    try {
      boundDriver.store(cu::loadDriver());
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a driver that is too old must not stop nests on the host.
    }
    isUnusable.store(boundDriver.load() == nullptr);
  }
  return boundDriver.load();
}

} // namespace mdh::runtime

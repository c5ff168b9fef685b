#include "runtime/mpi/link.h"

#include <sched.h>
#include <unistd.h>

namespace mdh::runtime::mpi {
namespace {

constexpr int textTag = 1, bytesTag = 2;

struct StatusRoom {
  Status* get() { return reinterpret_cast<Status*>(words.data()); }
  std::array<int, statusWords> words{};
};

/// MPI's own waits spin, and so take a processor from a rank that has work. A sleeper adds a sixteenth to its wait.
template <class IsDone> void pollUntil(bool maySleep, IsDone isDone) {
  constexpr int64_t spinNanoseconds = 2'000'000, longestSleepMicroseconds = 1000;
  for (const int64_t start = nowInNanoseconds(); !isDone();) {
    const int64_t waited = nowInNanoseconds() - start;
    if (maySleep && waited > spinNanoseconds)
      usleep(static_cast<useconds_t>(std::min(waited / 16'000, longestSleepMicroseconds)));
    else
      sched_yield();
  }
}

} // namespace

void forEachMessage(const ByteSet& set, int64_t limit, const std::function<void(const ByteSet&)>& visit) {
  if (set.size() <= limit) {
    visit(set);
    return;
  }
  const bool isRun = set.steps().empty();
  const mdh_step outer = isRun ? mdh_step{.count = set.width, .stride = 1} : set.steps().back();
  const int64_t batch = std::max<int64_t>(1, limit / (set.size() / outer.count));
  for (int64_t first = 0; first < outer.count; first += batch) {
    const int64_t count = std::min<int64_t>(batch, outer.count - first);
    ByteSet part;
    part.base = set.base + (first * outer.stride);
    part.width = isRun ? count : set.width;
    for (const mdh_step& step : set.steps().first(isRun ? 0 : set.steps().size() - 1))
      part.addStep(step);
    if (!isRun && count > 1)
      part.addStep({.count = count, .stride = outer.stride});
    forEachMessage(part, limit, visit);
  }
}

Link::Link() {
  const SignalsBlocked blocked; // The library starts threads.
  api_ = loadApi();
  int provided = 0;
  api_.initThread(nullptr, nullptr, threadSerialized, &provided);
  if (provided < threadSerialized)
    throw Error("the MPI library cannot be used from several threads; install one with MPI_THREAD_SERIALIZED");
  api_.commRank(world, &rank_);
  api_.commSize(world, &size_);
}

void Link::send(int peer, std::string text, bool awaitsReceiver) {
  if (std::ssize(text) > mostMessageBytes)
    throw Error("the nest's footprints are too irregular to be described to another rank; name a device in MDH_DEVICE");
  const std::string& kept = texts_.emplace_back(std::move(text));
  (awaitsReceiver ? api_.issend : api_.isend)(kept.data(), static_cast<int>(kept.size()), byteType, peer, textTag,
                                              world, &requests_.emplace_back());
}

template <class Start> void Link::post(const ByteSet& bytes, Start start) {
  forEachMessage(bytes, mostMessageBytes, [&](const ByteSet& set) {
    if (set.steps().empty()) {
      start(hostPointer(set.base), static_cast<int>(set.width), byteType, &requests_.emplace_back());
      return;
    }
    Handle type = 0;
    api_.typeContiguous(static_cast<int>(set.width), byteType, &type);
    for (const mdh_step& step : set.steps()) {
      Handle inner = type;
      api_.typeCreateHvector(static_cast<int>(step.count), 1, step.stride, inner, &type);
      api_.typeFree(&inner);
    }
    api_.typeCommit(&type);
    start(hostPointer(set.base), 1, type, &requests_.emplace_back());
    api_.typeFree(&type);
  });
}

void Link::send(int peer, const ByteSet& bytes) {
  post(bytes, [&](void* address, int count, Handle type, Handle* request) {
    api_.isend(address, count, type, peer, bytesTag, world, request);
  });
}

void Link::receive(int peer, const ByteSet& bytes) {
  post(bytes, [&](void* address, int count, Handle type, Handle* request) {
    api_.irecv(address, count, type, peer, bytesTag, world, request);
  });
}

// A long message moves only while both sides poll, so this never sleeps.
void Link::complete() {
  for (Handle& request : requests_)
    pollUntil(false, [&] {
      int isDone = 0;
      api_.test(&request, &isDone, StatusRoom().get());
      return isDone != 0;
    });
  requests_.clear();
  texts_.clear();
}

std::string Link::receive(int peer) {
  StatusRoom status;
  pollUntil(true, [&] {
    int hasCome = 0;
    api_.iprobe(peer, textTag, world, &hasCome, status.get());
    return hasCome != 0;
  });
  int count = 0;
  api_.getCount(status.get(), byteType, &count);
  std::string text(static_cast<size_t>(count), '\0');
  api_.irecv(text.data(), count, byteType, peer, textTag, world, &requests_.emplace_back());
  complete();
  return text;
}

void Link::leave() const { api_.finalize(); }

void Link::abort(int status) const {
  api_.abort(world, status);
  _exit(status);
}

} // namespace mdh::runtime::mpi

#include "tests/emulator/stream.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace mdh::emulator {

void complete(const std::shared_ptr<Command>& command) {
  std::vector<std::shared_ptr<Command>> path{command};
  while (!path.empty()) {
    const std::shared_ptr<Command> current = path.back();
    if (!current || current->isDone) {
      path.pop_back();
    } else if (!current->predecessors.empty()) {
      path.push_back(std::move(current->predecessors.back()));
      current->predecessors.pop_back();
    } else {
      if (const std::function<void()> work = std::exchange(current->work, nullptr))
        work();
      current->isDone = true;
      current->milliseconds =
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
    }
  }
}

bool Streams::destroy(const void* handle) {
  const auto found = std::ranges::find(created_, handle, [](const Stream& stream) -> const void* { return &stream; });
  if (found == created_.end())
    return false;
  destroyed_.splice(destroyed_.end(), created_, found);
  return true;
}

Stream* Streams::find(const void* handle) {
  constexpr std::uintptr_t legacy = 1;
  if (reinterpret_cast<std::uintptr_t>(handle) <= legacy)
    return &default_;
  for (Stream& stream : created_)
    if (&stream == handle)
      return &stream;
  return nullptr;
}

std::shared_ptr<Command> Streams::enqueue(const void* handle, std::function<void()> work,
                                          std::shared_ptr<Command> awaited) {
  static std::uint64_t serials = 0;
  Stream& stream = *find(handle);
  auto command = std::make_shared<Command>();
  command->serial = ++serials;
  command->work = std::move(work);
  std::vector<std::shared_ptr<Command>>& before = command->predecessors;
  before = {stream.last, std::move(awaited), stream.isBlocking ? default_.last : nullptr};
  if (&stream == &default_)
    for (const std::list<Stream>* streams : {&created_, &destroyed_})
      for (const Stream& other : *streams)
        before.push_back(other.isBlocking ? other.last : nullptr);
  std::erase_if(before, [](const std::shared_ptr<Command>& one) { return !one || one->isDone; });
  std::ranges::sort(before, {}, [](const std::shared_ptr<Command>& one) { return one->serial; });
  return stream.last = command;
}

void Streams::synchronizeAll() {
  for (const std::list<Stream>* streams : {&created_, &destroyed_})
    for (const Stream& stream : *streams)
      complete(stream.last);
  complete(default_.last);
  destroyed_.clear();
}

} // namespace mdh::emulator

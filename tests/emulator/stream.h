// Work runs as late as CUDA's rules allow: only when the host waits for it, or for something that is ordered behind
// it. Where two commands are not ordered, the later tends to run first. So a missing dependency changes the result.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <vector>

namespace mdh::emulator {

struct Command {
  std::uint64_t serial = 0;
  std::vector<std::shared_ptr<Command>> predecessors;
  std::function<void()> work;
  bool isDone = false;
  double milliseconds = 0; ///< When it ended.
};

/// Runs the command, if there is one, after all that it depends on.
void complete(const std::shared_ptr<Command>& command);

struct Stream {
  bool isBlocking = true; ///< It takes turns with the default stream.
  std::shared_ptr<Command> last;
};

struct Event {
  bool isTimed = true;
  std::shared_ptr<Command> record;
};

/// The streams of a context. A null handle stands for the default stream, and so does CU_STREAM_LEGACY.
class Streams {
public:
  Stream* create(bool isBlocking) { return &created_.emplace_back(Stream{isBlocking, nullptr}); }
  /// Its work goes on. Returns false for a handle that is not from `create`.
  bool destroy(const void* handle);
  /// Null for a handle that is not of this context.
  Stream* find(const void* handle);

  std::shared_ptr<Command> enqueue(const void* handle, std::function<void()> work,
                                   std::shared_ptr<Command> awaited = nullptr);
  void synchronize(const void* handle) { complete(enqueue(handle, nullptr)); }
  void synchronizeAll();

private:
  Stream default_;
  std::list<Stream> created_, destroyed_;
};

} // namespace mdh::emulator

// Threads that drive one device each, so that builds, copies and waits for several devices overlap.
#pragma once

#include "runtime/support.h"

#include <functional>
#include <span>
#include <vector>

namespace mdh::runtime {

/// Belongs to one thread at a time.
class Helpers : Pinned {
public:
  Helpers();
  ~Helpers();

  /// Runs the first job itself, and returns once all have ended. Then it throws what the first to fail has thrown.
  void run(std::span<const std::function<void()>> jobs);

private:
  struct Helper;
  static void serve(Helper& helper);
  void dropAfterFork();

  std::vector<std::unique_ptr<Helper>> helpers_;
  unsigned forks_;
};

} // namespace mdh::runtime

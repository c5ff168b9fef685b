// One task at a time on a thread of its own, so that loading a driver or building a kernel delays no call.
#pragma once

#include <functional>

namespace mdh::runtime {

/// It must not throw, or use a nest's descriptor: the library that holds that may be unloaded meanwhile.
using Task = std::function<void()>;

/// Returns false, and drops the task, if another one runs, the process is exiting, or no thread can be had.
bool startInBackground(Task task);

/// Returns whether no task runs any more after at most that long.
bool awaitBackground(double seconds);

/// A task of several steps should stop early then, since the exit waits for it.
bool isExiting();

} // namespace mdh::runtime

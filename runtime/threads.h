// The runtime's own threads.
#pragma once

#include "runtime/support.h"

#include <pthread.h>

namespace mdh::runtime {

/// Runs `Function(argument)` on a new thread, which gets none of the program's signals. Returns false if there is none.
template <auto Function, class Argument> bool startThread(pthread_t& thread, Argument& argument) {
  const SignalsBlocked blocked;
  const auto start = [](void* pointer) -> void* {
    Function(*static_cast<Argument*>(pointer));
    return nullptr;
  };
  return pthread_create(&thread, nullptr, start, &argument) == 0;
}

/// Names the calling thread, and gives it the process's affinity: its starter may have been bound to one processor.
void settleThread(const char* name);

/// Moves the calling thread to any other processor that it may use, without binding it there. Returns false if there
/// is none.
bool leaveProcessor(int processor);

} // namespace mdh::runtime

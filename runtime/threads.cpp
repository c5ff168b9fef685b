#include "runtime/threads.h"

#include <array>
#include <sched.h>
#include <unistd.h>

namespace mdh::runtime {
namespace {

using Affinity = std::array<cpu_set_t, 8>; // One set holds only 1024.

} // namespace

void settleThread(const char* name) {
  pthread_setname_np(pthread_self(), name);
  Affinity mask{};
  if (sched_getaffinity(getpid(), sizeof mask, mask.data()) == 0)
    sched_setaffinity(0, sizeof mask, mask.data());
}

bool leaveProcessor(int processor) {
  Affinity mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0)
    return false;
  Affinity others = mask;
  CPU_CLR_S(processor, sizeof others, others.data());
  return sched_setaffinity(0, sizeof others, others.data()) == 0 && sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

} // namespace mdh::runtime

// The start and the end of a job under MDH_DEVICE=mpi.
#pragma once

#include "runtime/mpi/link.h"
#include "runtime/mpi/modules.h"
#include "runtime/settings.h"

#include <map>
#include <mutex>

namespace mdh::runtime::mpi {

/// Rank 0's side of the job, which all its threads share.
struct Cluster : Pinned {
  Link link;
  unsigned forks = forkCount();
  std::timed_mutex mutex; ///< For the link and for the names.
  std::atomic<bool> hasEnded{false};
  std::map<const NestState*, NestName> names;
};

/// Comes before `main`. It returns on rank 0, and where the process is to work alone. Throws an Error.
void joinJob(const Settings& settings);

/// Null if the process works alone; `reason` then says why. Throws an Error if `joinJob` has not run.
Cluster* currentCluster(const char*& reason);

/// Lets the ranks leave before any exit handler that has been registered so far, such as one of MPI's own.
void leaveAtExit();

} // namespace mdh::runtime::mpi

// The life of every rank but the first.
#pragma once

#include "runtime/mpi/link.h"
#include "runtime/settings.h"

namespace mdh::runtime::mpi {

/// Carries out rank 0's orders until the last, and returns the status with which the job ends. Throws an Error.
int serve(Link& link, const Settings& settings);

} // namespace mdh::runtime::mpi

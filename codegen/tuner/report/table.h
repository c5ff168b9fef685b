// The table with which a run of the tuner closes.
#pragma once

#include "codegen/tuner/trial.h"

namespace mdh::tuner {

/// A row for each subject, then the winners' configurations. To stay within 120 columns, the remark, the failures and
/// other text move to a line beneath their row.
std::string tableOf(std::span<const Summary> summaries);

} // namespace mdh::tuner

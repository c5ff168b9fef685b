// `mdh-tune SOURCE`: from a file with ATF's directives to its best parameters.
#pragma once

#include "codegen/tuner/session.h"

namespace mdh::tuner {

/// `options` are the session's. They gain the file's own wishes where the command line has none.
Summary tuneSource(Session& session, Options& options, const std::filesystem::path& scratch);

} // namespace mdh::tuner

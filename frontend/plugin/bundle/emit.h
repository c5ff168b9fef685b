// `--emit=bundle`, from the real parse of a file into which nothing was injected.
#pragma once

#include "frontend/plugin/bundle/recording.h"
#include "frontend/plugin/options.h"
#include "frontend/plugin/survey.h"

namespace mdh::frontend {

/// Writes nothing unless the result is empty.
Diagnostics emitBundle(clang::CompilerInstance& compiler, const Recording& recording, const Survey& survey,
                       const PluginOptions& options, std::span<const codegen::Tuning> tunings);

} // namespace mdh::frontend

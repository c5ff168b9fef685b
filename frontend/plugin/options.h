// The plugin's arguments, and the outputs that they can ask for.
#pragma once

#include "ir/nest.h"
#include "ir/support.h"

#include <span>
#include <string>
#include <vector>

namespace mdh::frontend {

using Emitter = std::string (*)(std::span<const ir::Nest> nests);

struct PluginOptions {
  bool remarks = false;
  Emitter emit = nullptr;
  std::string output = "-"; ///< Where `emit` writes.
};

/// Each argument is the X of a `-fplugin-arg-mdh-X`.
Result<PluginOptions> parsePluginOptions(const std::vector<std::string>& arguments);

} // namespace mdh::frontend

// Fills in what the code of regions has left open.
#pragma once

#include "frontend/plugin/inject.h"
#include "frontend/plugin/region/code.h"

#include <functional>

namespace mdh::frontend {

struct Rendering {
  std::function<std::string(const NestCall&)> call;
  std::function<std::string(const CopyLinkage&)> linkage;
};

std::vector<SourceLine> render(const Code& code, const Rendering& rendering);

} // namespace mdh::frontend

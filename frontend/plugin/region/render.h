// Fills in the calls of nests, which the code of regions has left open.
#pragma once

#include "frontend/plugin/inject.h"
#include "frontend/plugin/region/code.h"

#include <functional>

namespace mdh::frontend {

std::vector<SourceLine> render(const Code& code, const std::function<std::string(const NestCall&)>& textOf);

} // namespace mdh::frontend

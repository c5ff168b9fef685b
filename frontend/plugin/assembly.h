// Turns Clang's assembly for several files into text that can stand inside another file's.
#pragma once

#include <span>
#include <string>

namespace mdh::frontend {

/// Local symbols get a suffix for their part, so that they meet neither each other nor the user's. The same text may
/// be in a program twice, or even in one module after link-time optimisation: global symbols become weak, and only the
/// first copy in a module is assembled. `symbolPrefix` must therefore be a hash of the content.
std::string embedAssembly(std::span<const std::string> parts, const std::string& symbolPrefix);

} // namespace mdh::frontend

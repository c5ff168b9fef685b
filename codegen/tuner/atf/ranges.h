// The search space of a file's directives.
#pragma once

#include "codegen/tuner/atf/directives.h"
#include "codegen/tuner/space.h"

namespace mdh::tuner::atf {

struct DirectedSpace {
  Space space;                 ///< A walk throws a std::runtime_error where it meets a range that is too large.
  Configuration start;         ///< As near to the defaults as there are any.
  bool startIsDefault = false; ///< Every parameter has one.
};

/// Throws a std::runtime_error if it finds no point, or if the defaults are not one.
DirectedSpace spaceOf(const Directives& directives);

} // namespace mdh::tuner::atf

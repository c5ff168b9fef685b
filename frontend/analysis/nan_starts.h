// `x = fmin(x, e)` replaces a NaN start value by the first term that is a number, even by +inf.
#pragma once

#include "ir/nest.h"

namespace mdh::analysis {

/// Telling "no term" from "+inf" would double the work of a min-plus product. So where results have several dimensions,
/// a hom in front looks for NaN starts and replaces them, and the product needs only a plain minimum.
std::vector<ir::Hom> withNanStartsReplaced(std::vector<ir::Hom> homs);

} // namespace mdh::analysis

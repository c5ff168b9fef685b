// `independent` is taken on trust, and a compaction needs it. Two common compactions make it false, though.
#pragma once

#include "frontend/analysis/index_forms.h"

namespace mdh::analysis {

/// In `a[n++] = a[i]` the stores get a root of their own, so that a guard compares them with the reads. Refuses
/// `out[n] = x; n += c;`, in which a later iteration overwrites what an earlier one did not keep.
void checkCompactions(Program& program, const IndexForms& forms);

} // namespace mdh::analysis

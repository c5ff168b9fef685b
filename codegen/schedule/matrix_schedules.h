// Schedules for tensor cores. Their last three axes are the rows, the columns and the terms of a `MatrixProduct`. The
// instructions fix the items of a warp and the runs of their registers, so the sums lie as in any other schedule.
#pragma once

#include "codegen/schedule/configurable.h"
#include "codegen/schedule/matrix_product.h"
#include "codegen/schedule/questions.h"

namespace mdh::codegen {

/// The defaults, of which none need apply to a call.
std::vector<Schedule> matrixSchedules(const Form& form, const MatrixProduct& product);

/// One from the tuner's space. None if the answers ask for no tensor cores, or they cannot run the form.
std::optional<Schedule> configuredMatrixSchedule(const Form& form, const Situation& situation, const std::string& name,
                                                 const Questions& ask);

inline constexpr const char* matrixParameter = "MATRIX";

} // namespace mdh::codegen

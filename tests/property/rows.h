// Draws homs that work along rows: stencils with borders, functions with loops, short reductions and transposes.
#pragma once

#include "tests/property/nest_builder.h"

namespace mdh::property {

void drawRowHom(NestBuilder& builder);

} // namespace mdh::property

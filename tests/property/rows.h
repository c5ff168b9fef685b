// Draws homs that work along rows: stencils with borders, and functions with loops of their own.
#pragma once

#include "tests/property/nest_builder.h"

namespace mdh::property {

void drawRowHom(NestBuilder& builder);

} // namespace mdh::property

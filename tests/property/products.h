// Draws sums of products that tensor cores can run.
#pragma once

#include "tests/property/nest_builder.h"

namespace mdh::property {

void drawProductHom(NestBuilder& builder);

} // namespace mdh::property

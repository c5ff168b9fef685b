// A hom's stages as Linalg operations.
#pragma once

#include "codegen/mlir/builder.h"
#include "codegen/mlir/export.h"
#include "codegen/mlir/stages.h"

namespace mdh::codegen::mlir {

void printStages(const StagedHom& hom, Form form, Builder& out);

} // namespace mdh::codegen::mlir

// The plugin's arguments, and the outputs that they can ask for.
#pragma once

#include "codegen/codegen.h"
#include "codegen/mlir/export.h"
#include "ir/support.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mdh::frontend {

using Emitter = std::string (*)(std::span<const ir::Nest> nests, const codegen::Options& options);

struct PluginOptions {
  bool remarks = false, usesTensorCores = false, allowsTf32 = false;
  int analysisSeconds = 10; ///< Of processor time, for each nest.
  Emitter emit = nullptr;
  bool emitsBundle = false, emitsMlir = false, emitsAtfDirectives = false;
  std::optional<codegen::mlir::Form> mlirForm;
  std::string tuningFile;         ///< Empty for none.
  std::string kernelOptimization; ///< Such as "-O0"; empty for the code generator's choice.
  std::string output = "-";       ///< Where `emit` writes, or the bundle's folder.
  std::string bundleRuntime;      ///< The runtime's source, seen from the bundle; empty for a copy in it.
};

/// Each argument is the X of a `-fplugin-arg-mdh-X`.
Result<PluginOptions> parsePluginOptions(const std::vector<std::string>& arguments);

} // namespace mdh::frontend

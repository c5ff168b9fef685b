// Nests as functions in MLIR's Linalg dialect. docs/mlir.md describes the output.
#pragma once

#include "ir/nest.h"

#include <span>
#include <string>
#include <vector>

namespace mdh::codegen::mlir {

enum class Form : std::uint8_t { Named, Generic };

struct Export {
  struct Function {
    std::string name;
    /// Those that it takes, counted through the nest's parameters and then its `Argument` buffers.
    std::vector<std::size_t> arguments = {};
    std::string obstacle = {}; ///< Why Linalg cannot express the nest. The text then lacks this function.
  };
  std::string text;
  std::vector<Function> functions; ///< One for each nest.
};

/// `spellings` may give each nest's arguments as C expressions, for the comments.
Export exportNests(std::span<const ir::Nest> nests, Form form,
                   std::span<const std::vector<std::string>> spellings = {});

} // namespace mdh::codegen::mlir

// The nest as sequential code for the runtime's register machine, which MDH_VERIFY runs (runtime/include/mdh/abi.h).
#pragma once

#include "codegen/print/program.h"

#include <string>
#include <string_view>
#include <vector>

namespace mdh::codegen {

struct Replay {
  struct Instruction {
    std::string_view op; ///< Without `MDH_OP_`.
    ir::Scalar type = ir::Scalar::Bool;
    std::size_t result = 0, first = 0, second = 0;
    std::string detail = "0";
    std::string halfType = {}; ///< `MDH_F16` or `MDH_BF16`, which the IR lacks, replaces `type`.
  };
  std::vector<Instruction> instructions;
  std::vector<std::string_view> functions;
  std::size_t registerCount = 0, arrayCount = 0;
};

Replay replayOf(const Program& program);

/// The ABI's name for a type, such as `MDH_F32`.
std::string abiNameOf(ir::Scalar scalar);

} // namespace mdh::codegen

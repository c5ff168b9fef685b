#include "codegen/print/dialect.h"

namespace mdh::codegen {
namespace {

// The build wraps each of these files in a string literal.
constexpr std::string_view abiText =
#include "embedded/abi.h"
    ;
constexpr std::string_view commonText =
#include "embedded/common.inc"
    ;
constexpr std::string_view hostText =
#include "embedded/host.inc"
    ;
constexpr std::string_view tuningText =
#include "embedded/tuning.inc"
    ;
constexpr std::string_view gnuCText =
#include "embedded/gnu_c.inc"
#include "embedded/lanes.inc"
#include "embedded/x86_lanes.inc"

#include "embedded/tiles.inc"
    ;
// NOLINTBEGIN(readability-duplicate-include): both languages get the text of these files.
constexpr std::string_view openClText =
#include "embedded/lanes.inc"
#include "embedded/opencl.inc"
#include "embedded/x86_lanes.inc"

#include "embedded/tiles.inc"
    ;
// NOLINTEND(readability-duplicate-include)
constexpr std::string_view cudaText =
#include "embedded/cuda.inc"
    ;
constexpr std::string_view matrixText =
#include "embedded/matrices.inc"
    ;

} // namespace

const Dialect& gnuC() {
  static constexpr Dialect dialect{
      .language = Language::GnuC, .prelude = gnuCText, .mathPrefix = "__builtin_", .groupId = "group_id"};
  return dialect;
}

const Dialect& openClC() {
  static constexpr Dialect dialect{.language = Language::OpenCl,
                                   .prelude = openClText,
                                   .globalSpace = "__global ",
                                   .localSpace = "__local ",
                                   .localArray = "__local ",
                                   .overloadsMath = true,
                                   .signedChar = "char",
                                   .groupId = "get_group_id(0)",
                                   .itemId = "get_local_id(0)"};
  return dialect;
}

const Dialect& cudaCpp() {
  static constexpr Dialect dialect{.language = Language::Cuda,
                                   .prelude = cudaText,
                                   .localArray = "__shared__ ",
                                   .groupId = "blockIdx.x",
                                   .itemId = "threadIdx.x"};
  return dialect;
}

std::string_view commonPrelude() { return commonText; }
std::string_view matrixPrelude() { return matrixText; }
std::string_view hostPrelude() { return hostText; }
std::string_view tuningPrelude() { return tuningText; }
std::string_view abiHeader() { return abiText; }

} // namespace mdh::codegen

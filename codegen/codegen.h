// What the front end and the tests call: from nests to source text.
#pragma once

#include "ir/nest.h"
#include "ir/shape.h"

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::codegen {

/// An instruction set for which the CPU kernels are compiled.
struct InstructionSet {
  std::string_view name;
  std::vector<std::string> flags; ///< Everything that gcc or clang needs for `Unit::cpuKernels`, but `-fPIC`.
};
/// Those of the machine that the compiler runs on.
std::vector<InstructionSet> instructionSets();

/// The generated C for the nests of one source file. It includes no header. Every external symbol is hidden and
/// starts with the prefix that the caller chose.
struct Unit {
  std::string host; ///< Descriptors, guards, `choose`, and the OpenCL and CUDA text. Compile it once, with `hostFlags`.
  std::string cpuKernels;                           ///< Compile it once for each instruction set.
  std::vector<std::string> descriptors;             ///< For each nest, the symbol of its `const mdh_nest`.
  std::map<std::string, std::string> deviceSources; ///< By their paths, if there is a `sourceFolder`.
};
std::vector<std::string> hostFlags();

struct Options {
  std::string symbolPrefix = "mdh"; ///< A C identifier, unique among the units of a program.
  /// For tests: if not zero, each hom gets one valid schedule per machine drawn from this seed, not its default ones.
  std::uint64_t randomSchedules = 0;
  /// If not empty, the OpenCL and CUDA texts are files in this folder, which the assembler reads for the host code.
  std::string_view sourceFolder = {};
  ir::Shapes shapes = {}; ///< Of the buffers of all nests. The others count as flat arrays.
};

Unit generate(std::span<const ir::Nest> nests, const Options& options);

enum class Output : std::uint8_t { Schedule, OpenCl, Cuda, Cpu };
/// The text of `--emit`.
std::string emit(Output output, std::span<const ir::Nest> nests, const Options& options = {});

/// The default schedules in a few words, for `-Rmdh`.
std::string summarizeSchedules(const ir::Nest& nest);

} // namespace mdh::codegen

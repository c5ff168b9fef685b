// What the front end and the tests call: from nests to source text.
#pragma once

#include "codegen/tuning/tuning.h"
#include "ir/fusion.h"
#include "ir/shape.h"

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::codegen {

/// An instruction set for which the CPU kernels are compiled.
struct InstructionSet {
  std::string_view name;
  int vectorBytes = 0;
  std::vector<std::string> flags; ///< Everything that gcc or clang needs for `Unit::cpuKernels`, but `-fPIC`.
};
/// Those of the machine that the compiler runs on.
std::vector<InstructionSet> instructionSets();

/// The generated C for the nests of one source file. It includes no header. Every external symbol is hidden and
/// starts with the prefix that the caller chose.
struct Unit {
  std::string host; ///< Descriptors, guards, `choose`, and the OpenCL and CUDA text. Compile it once, with `hostFlags`.
  std::string cpuKernels;               ///< Compile it once for each instruction set.
  std::vector<std::string> descriptors; ///< For each nest, the symbol of its `const mdh_nest`.
  /// For each of `Options::regionNests`, the symbol of its `const mdh_region_nest`.
  std::map<std::size_t, std::string> regionDescriptors = {};
  std::map<std::string, std::string> deviceSources = {}; ///< By their paths, if there is a `sourceFolder`.
};
std::vector<std::string> hostFlags();

struct Options {
  std::string symbolPrefix = "mdh"; ///< A C identifier, unique among the units of a program.
  /// For tests: if not zero, each hom gets one valid schedule per machine drawn from this seed, not its default ones.
  std::uint64_t randomSchedules = 0;
  bool drawsConfigurations = false; ///< Those schedules then come from the tuner's space.
  /// If not empty, the OpenCL and CUDA texts are files in this folder, which the assembler reads for the host code.
  std::string_view sourceFolder = {};
  ir::Shapes shapes = {}; ///< Of the buffers of all nests. The others count as flat arrays.
  /// Each goes in front of the defaults of the nests with its hash, for which `checkTuning` must accept it.
  std::span<const Tuning> tunings = {};
  bool printsAtfDirectives = false;         ///< For `emit`.
  std::set<std::size_t> regionNests = {};   ///< The positions of the nests that regions call.
  std::span<const ir::Fusion> fusions = {}; ///< Of such nests.
};

Unit generate(std::span<const ir::Nest> nests, const Options& options);

/// One candidate for the tuner: the tuning's schedules, or the defaults if it has none, for its device alone. The
/// descriptor has only `choose` of its functions. The values before the schedules' own lie as in any other.
Unit generateTrial(const ir::Nest& nest, const Tuning& tuning);

enum class Output : std::uint8_t { Schedule, OpenCl, Cuda, Cpu };
/// The text of `--emit`.
std::string emit(Output output, std::span<const ir::Nest> nests, const Options& options = {});

/// Applies `--tensor-cores` and `--allow-tf32` to the nest. Its hash changes only if it needs TF32, or if its loops
/// must be rearranged.
void permitTensorCores(ir::Nest& nest, bool byDefault, bool allowsTf32);

/// The schedules in a few words, for `-Rmdh`.
std::string summarizeSchedules(const ir::Nest& nest, std::span<const Tuning> tunings);

} // namespace mdh::codegen

// The command line of property-tests.
#pragma once

#include "codegen/codegen.h"
#include "tests/property/problem.h"

#include <optional>
#include <string>

namespace mdh::property {

inline constexpr const char* usage = R"(usage: [MDH_DEVICE=... MDH_ISA=...] property-tests [options]
  --seed N          the first nest; the others count up from it (1)
  --count N         how many nests (16)
  --schedules N     the seed of the schedules, or 0 for the default ones (0)
  --operators       draw users' operators, scans and scatters
  --rows            draw stencils with borders, and loops along rows
  --lanes           draw control flow, gathers and arrays of structs
  --products        draw products for tensor cores, and on CUDA fail unless some run there
  --slices          run in slices, with the baseline kernels, and check their envelopes
  --tight           cap the device's memory at a third of each call's arrays, unless no pieces fit that
  --calls N         calls of each nest, each with its own sizes (6)
  --points N        the most points of one call (20000)
  --cc PROGRAM      the C compiler (cc)
  --oclgrind FILE   run on this Oclgrind ICD library, and fail on a race or stray access
  --keep FOLDER     leave the generated sources and the traces there
  --configurations  draw those schedules from the tuner's space
  --wide-index      make a GPU index in 64 bits
  --print           print the nests and stop
  --print-cuda      print their CUDA kernels and stop
)";

struct Settings {
  std::uint64_t seed = 1, count = 16, schedules = 0, calls = 6, points = 20000;
  std::string compiler = "cc", oclgrind, keep;
  bool printsNests = false, printsCuda = false, hasWideIndex = false, hasOperators = false;
  bool drawsConfigurations = false, hasRows = false, triesLanes = false, runsSlices = false, isTight = false;
  bool hasProducts = false;

  Family family() const {
    if (hasProducts)
      return Family::Products;
    return hasOperators ? Family::Operators : hasRows ? Family::Rows : triesLanes ? Family::Lanes : Family::Basic;
  }
  codegen::Options options() const {
    return {.randomSchedules = schedules, .drawsConfigurations = drawsConfigurations};
  }
};

/// None if the words are not valid.
std::optional<Settings> parseSettings(int count, char** words);

} // namespace mdh::property

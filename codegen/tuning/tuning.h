// A tuning is a configuration of a nest's schedules, for one device and for sizes near those at which it was found.
#pragma once

#include "codegen/schedule/choices.h"
#include "codegen/schedule/machine.h"
#include "ir/nest.h"

#include <array>
#include <string_view>

namespace mdh::codegen {

enum class Api : std::uint8_t { Cpu, OpenCl, Cuda }; ///< Numbered as in the runtime's ABI.
inline constexpr std::array<std::string_view, 3> apiNames{"cpu", "opencl", "cuda"};
inline std::string_view nameOf(Api api) { return apiNames.at(static_cast<std::size_t>(api)); }

/// As in `mdh_device_facts`.
struct TunedDevice {
  Api api = Api::Cpu;
  bool isGpu = false;
  std::int64_t vectorBytes = 16;
  std::string model = {}; ///< Empty for any.
  /// These do not decide where a tuning applies: on `cpu`, results may not depend on the number of threads.
  std::int64_t workers = 1, localBytes = 0, groupItems = 1;
  std::int64_t matrixLocalBytes = mostMatrixLocalBytes; ///< Only narrows a search, and is not stored.

  bool isLike(const TunedDevice& other) const {
    return api == other.api && isGpu == other.isGpu && vectorBytes == other.vectorBytes && model == other.model;
  }
};

/// The extent of each dimension by its name, and the number of bins. In a nest of several homs, names here and in a
/// configuration start with the hom's number, as in "2.i". All sizes of a hom that does not run are zero.
using Sizes = std::map<std::string, std::int64_t>;

inline std::string textOf(const Sizes& sizes) { return textOf(Configuration(sizes.begin(), sizes.end())); }

struct Tuning {
  std::string hash; ///< Of the nest.
  TunedDevice device;
  Sizes sizes;
  std::optional<Configuration> configuration = {}; ///< None where the default schedules are the best.

  bool hasKeyOf(const Tuning& other) const {
    return hash == other.hash && device.isLike(other.device) && sizes == other.sizes;
  }
};

/// Sixteen hexadecimal digits.
std::string hashOfText(std::string_view text);
/// Of its IR without its name, its location and its wish for tensor cores, so a nest may move.
std::string hashOf(const ir::Nest& nest);

struct TuningFault {
  std::string part, name; ///< "sizes" or "configuration", and the entry of that, if it has one.
  std::string message;
};
/// Why a tuning with the nest's hash cannot be used.
std::optional<TuningFault> checkTuning(const ir::Nest& nest, const Tuning& tuning);

} // namespace mdh::codegen

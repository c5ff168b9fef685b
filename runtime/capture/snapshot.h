// One prepared call in a file, with the memory that it touches. Only the machine that wrote it reads it.
#pragma once

#include "runtime/byte_set.h"

#include <string>
#include <vector>

namespace mdh::runtime {

/// Of snapshots and tallies. A program and mdh-tune may come from different releases.
inline constexpr uint64_t captureVersion = 1;

struct Snapshot {
  /// A part of the program's memory.
  struct Area {
    Span span;
    int64_t isWritten;
    int64_t position; ///< Of its first byte in the file.
  };
  enum class Halves : int32_t { None, Ieee, Bfloat }; // NOLINT(performance-enum-size): its size in the file.
  struct Buffer {
    int32_t area; ///< Negative if the call does not touch it.
    Halves halves;
  };

  std::string ir, compiler;
  double work = 0;
  std::vector<mdh_value> values;         ///< As `prepare` left them.
  std::vector<mdh_footprint> footprints; ///< Likewise.
  std::vector<uint8_t> waivers;          ///< One for each overlap check.
  std::vector<Buffer> buffers;
  std::vector<Area> areas;
};

/// Throws an Error. The file appears only when it is whole.
void writeSnapshot(const Call& call, const std::string& path);
/// All but the contents of the areas. Throws an Error.
Snapshot readSnapshot(int descriptor);

} // namespace mdh::runtime

// The text of a tuning file. docs/tuning.md describes the format.
#pragma once

#include "codegen/tuning/tuning.h"

namespace mdh::codegen {

constexpr int tuningFileVersion = 1;
constexpr std::size_t mostTuningFileBytes = std::size_t{16} << 20;

struct TuningEntry {
  Tuning tuning;
  std::string nest, location; ///< For the reader, and to tell that an entry is stale.
  /// What was measured for the default, and for this entry: seconds, or the numbers of a user's objective.
  std::optional<double> defaultCost = {}, cost = {};
  std::string note = {}; ///< The user's own.
};

struct TuningFile {
  struct Fault {
    std::size_t offset = 0; ///< In bytes.
    std::string message;
  };

  std::optional<Fault> fault; ///< If there is one, there are no entries.
  std::vector<TuningEntry> entries;
  std::map<std::vector<std::string>, std::size_t> offsets; ///< Of each value, by the keys and positions above it.

  /// Of the deepest of these that is there.
  std::size_t offsetOf(std::size_t entry, const std::string& part, const std::string& name = "") const;
};

TuningFile parseTuningFile(std::string_view text);
/// Sorted, so that files which hold the same entries are equal.
std::string printTuningFile(std::vector<TuningEntry> entries);

} // namespace mdh::codegen

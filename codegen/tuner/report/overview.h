// The figures that the closing table and the HTML page share. All text here is printable.
#pragma once

#include "codegen/tuner/trial.h"

namespace mdh::tuner {

struct Column {
  std::string heading;
  bool isNumber = false;
  /// Where room is short, the columns with the highest rank give way first. Zero never does.
  int rank = 0;
  std::vector<std::string> cells = {}; ///< One for each subject.
};

struct Overview {
  std::vector<Column> columns; ///< The name, and then those that are not empty.
  std::string device;          ///< If it is the same for all, in which case it has no column.
  /// Of the time in nests. None unless a subject with a known share has a winner.
  std::optional<double> speedUp;
};

enum class Failures : std::uint8_t { ByKind, AsTotal };
Overview overviewOf(std::span<const Summary> summaries, Failures failures);

/// None unless both costs are known and positive.
std::optional<double> speedUpOf(std::optional<double> before, std::optional<double> after);
/// The winner's, or the default's where it is decided that the default stays.
std::optional<double> tunedCostOf(const Summary& summary);
std::string nameOf(const Identity& identity); ///< Never empty.
/// Each parameter as `name=value`; for a configuration without any, words that say so.
std::vector<std::string> settingsOf(const codegen::Configuration& configuration);

} // namespace mdh::tuner

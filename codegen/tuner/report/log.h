// Every trial as one line of JSON, so that a later run takes up the search where this one ended or was killed.
#pragma once

#include "codegen/tuner/trial.h"

#include <filesystem>

namespace mdh::tuner {

/// Several processes may append to one log. Each sees what was there when it began, and its own trials.
/// A failure is a std::runtime_error that names the file, the line, the cause and the cure.
class Log {
public:
  /// A larger file is not read. A trial takes about a kilobyte.
  static constexpr std::size_t mostBytes = std::size_t{256} << 20U;

  /// Reads what is there, except for a last line that was cut short. The first `append` creates the file.
  explicit Log(const std::filesystem::path& path);

  std::vector<Trial> trialsOf(const std::string& key) const;
  void append(const Identity& identity, const Trial& trial);
  /// One for each key, with its latest identity and all its trials.
  std::vector<Summary> summaries() const { return summaries_; }

private:
  Summary& remember(const Identity& identity, const Trial& trial);

  std::filesystem::path path_;
  std::vector<Summary> summaries_;
  std::map<std::string, std::size_t> positions_; ///< In `summaries_`, by key.
};

} // namespace mdh::tuner

// MDH_TRACE: one JSON object on one line for each execution of a nest.
#pragma once

#include "runtime/device.h"

#include <optional>
#include <string>
#include <sys/stat.h>
#include <vector>

namespace mdh::runtime {

struct TraceLine {
  std::vector<std::string_view> nests;
  std::optional<std::string> fallback;
  double seconds = 0;
  Report report;
  std::vector<std::string_view> kernels;
  bool isTiled = false;
};

std::vector<std::string_view> kernelNamesOf(const Call& call);

/// Valid JSON for any bytes: those that are not UTF-8 become U+FFFD.
std::string jsonString(std::string_view text);
std::string toJson(const TraceLine& line);

class Trace : Pinned {
public:
  /// Throws an Error if the file cannot be opened.
  explicit Trace(std::string path);
  /// Lines of several threads and processes do not mix. Throws an Error if the line cannot be written.
  void append(const TraceLine& line) const;

private:
  [[nodiscard]] int openFile() const;
  [[nodiscard]] bool stillOwnsDescriptor() const;

  std::string path_;
  FileDescriptor file_;
  struct stat identity_{};
};

} // namespace mdh::runtime

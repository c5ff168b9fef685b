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
/// The report's own if the call ran in pieces.
std::vector<std::string_view> kernelNamesOf(const Call& call, const Report& report);

/// Valid JSON for any bytes: those that are not UTF-8 become U+FFFD.
std::string jsonString(std::string_view text);
std::string toJson(const TraceLine& line);

/// Takes the lines.
class Trace : Pinned {
public:
  virtual ~Trace() = default;
  virtual void append(const TraceLine& line) const = 0;
};

class TraceFile final : public Trace {
public:
  /// Throws an Error if the file cannot be opened.
  explicit TraceFile(std::string path);
  /// Lines of several threads and processes do not mix. Throws an Error if the line cannot be written.
  void append(const TraceLine& line) const override;

private:
  [[nodiscard]] int openFile() const;
  [[nodiscard]] bool stillOwnsDescriptor() const;

  std::string path_;
  FileDescriptor file_;
  struct stat identity_{};
};

} // namespace mdh::runtime

#include "runtime/trace.h"

#include "runtime/utf8.h"

#include <cerrno>
#include <fcntl.h>

namespace mdh::runtime {
namespace {

/// printf would follow the program's locale, and may write a decimal comma.
std::string jsonSeconds(double seconds) {
  constexpr int64_t billion = 1'000'000'000;
  const auto nanoseconds = static_cast<int64_t>(seconds * billion);
  return std::to_string(nanoseconds / billion) + "." + std::to_string(billion + (nanoseconds % billion)).substr(1);
}

std::string jsonList(const std::vector<std::string_view>& texts) {
  std::string json = "[";
  for (const std::string_view text : texts)
    json.append(json.size() > 1 ? "," : "").append(jsonString(text));
  return json + "]";
}

} // namespace

std::vector<std::string_view> kernelNamesOf(const Call& call) {
  std::vector<std::string_view> names;
  for (const mdh_launch& launch : call.launches())
    names.emplace_back(call.kernels()[launch.kernel].name);
  return names;
}

std::vector<std::string_view> kernelNamesOf(const Call& call, const Report& report) {
  return report.kernels.empty() ? kernelNamesOf(call) : report.kernels;
}

std::string jsonString(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const Utf8Character next = firstCharacterOf(text);
    if (!next.isValid)
      json += "\\ufffd";
    else if (byte < 0x20)
      json.append("\\u00").append(1, digits[byte / 16]).append(1, digits[byte % 16]);
    else
      json.append(byte == '"' || byte == '\\' ? "\\" : "").append(text.substr(0, next.bytes));
    text.remove_prefix(next.bytes);
  }
  return json + '"';
}

std::string toJson(const TraceLine& line) {
  std::string json = "{\"nests\":" + jsonList(line.nests);
  json += ",\"device\":" + jsonString(line.report.device);
  json += ",\"fallback\":" + (line.fallback ? jsonString(*line.fallback) : "null");
  json += ",\"seconds\":" + jsonSeconds(line.seconds);
  json += ",\"bytes_to_device\":" + std::to_string(line.report.bytesToDevice);
  json += ",\"bytes_from_device\":" + std::to_string(line.report.bytesFromDevice);
  json += ",\"kernels\":" + jsonList(line.kernels);
  json += ",\"kernel_seconds\":" + jsonSeconds(line.report.kernelSeconds);
  if (line.report.device == "mpi")
    json += ",\"bytes_between_ranks\":" + std::to_string(line.report.bytesBetweenRanks);
  if (line.report.streamedPieces != 0)
    json += ",\"streamed_pieces\":" + std::to_string(line.report.streamedPieces);
  if (line.report.whyUnsplit != nullptr)
    json += ",\"unsplit\":" + jsonString(line.report.whyUnsplit);
  return json + (line.isTiled ? ",\"tiled\":true}\n" : "}\n");
}

TraceFile::TraceFile(std::string path) : path_(std::move(path)), file_(openFile()) { fstat(file_.get(), &identity_); }

int TraceFile::openFile() const {
  const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
  if (descriptor < 0) {
    const std::string cause = describeErrno(errno);
    throw Error("cannot open the trace '" + path_ + "': " + cause + "; set MDH_TRACE to a file that can be written");
  }
  return descriptor;
}

/// A daemon closes all descriptors, and the number may then belong to one of the program's own files.
bool TraceFile::stillOwnsDescriptor() const {
  struct stat now{};
  return fstat(file_.get(), &now) == 0 && now.st_dev == identity_.st_dev && now.st_ino == identity_.st_ino;
}

void TraceFile::append(const TraceLine& line) const {
  const CancellationDeferred deferred;
  const std::string json = toJson(line);
  const FileDescriptor reopened(stillOwnsDescriptor() ? -1 : openFile());
  if (!writeAll(reopened ? reopened.get() : file_.get(), json)) {
    const std::string cause = describeErrno(errno);
    throw Error("cannot write the trace '" + path_ + "': " + cause + "; make room, or unset MDH_TRACE");
  }
}

} // namespace mdh::runtime

#include "runtime/settings.h"

#include "runtime/support.h"

#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <optional>
#include <unistd.h>

namespace mdh::runtime {
namespace {

struct Variable {
  const char* name;
  std::string_view text;

  explicit operator bool() const { return !text.empty(); }
  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(std::string(name) + "='" + std::string(text) + "' " + why);
  }
};

std::optional<int64_t> parseNumber(std::string_view text, int64_t lowest, int64_t highest) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < lowest || number > highest)
    return std::nullopt;
  return number;
}

int64_t numberIn(const Variable& variable, int64_t lowest, int64_t highest) {
  const std::optional<int64_t> number = parseNumber(variable.text, lowest, highest);
  if (!number)
    variable.refuse("is not valid; use a whole number from " + std::to_string(lowest) + " to " +
                    std::to_string(highest));
  return *number;
}

/// Returns the position of the variable's value among `choices`.
int oneOf(const Variable& variable, std::initializer_list<std::string_view> choices) {
  std::string list;
  int position = 0;
  for (const std::string_view choice : choices) {
    if (choice == variable.text)
      return position;
    list.append(position++ == 0 ? "" : ", ").append(choice);
  }
  variable.refuse("is not valid; use one of " + list);
}

DeviceName deviceIn(const Variable& variable) {
  const std::string_view text = variable.text;
  if (text == "auto")
    return {.kind = DeviceKind::Auto};
  if (text == "seq")
    return {.kind = DeviceKind::Sequential};
  if (text == "cpu")
    return {.kind = DeviceKind::Cpu};
  if (text == "mpi" || text.find(',') != std::string_view::npos)
    variable.refuse("is not supported: a nest cannot be split over devices or ranks; name one device");

  const size_t colon = text.find(':');
  const std::string_view api = text.substr(0, colon);
  const std::optional<int64_t> index =
      colon == std::string_view::npos ? 0 : parseNumber(text.substr(colon + 1), 0, INT_MAX);
  if (!index || (api != "opencl" && api != "cuda"))
    variable.refuse("names no device; use auto, cpu, seq, opencl[:N] or cuda[:N] (mdh-devices lists them)");
  return {.kind = api == "cuda" ? DeviceKind::Cuda : DeviceKind::OpenCl, .index = static_cast<unsigned>(*index)};
}

/// The program may change its directory later.
std::string absolutePath(std::string_view path) {
  std::array<char, PATH_MAX> directory{};
  if (path.starts_with('/') || getcwd(directory.data(), directory.size()) == nullptr)
    return std::string(path);
  return std::string(directory.data()).append("/").append(path);
}

std::string cacheDirectory(const Variable& own, const Variable& xdg, const Variable& home) {
  if (own)
    return absolutePath(own.text);
  if (xdg.text.starts_with('/'))
    return std::string(xdg.text) + "/mdh";
  if (home.text.starts_with('/'))
    return std::string(home.text) + "/.cache/mdh";
  return {};
}

} // namespace

Settings readSettings(const Environment& environment) {
  const auto get = [&](const char* name) {
    const char* text = environment(name);
    return Variable{.name = name, .text = text != nullptr ? text : ""};
  };
  constexpr int64_t mostBytes = std::numeric_limits<int64_t>::max();
  Settings settings;
  if (const Variable variable = get("MDH_DEVICE"))
    settings.device = deviceIn(variable);
  if (const Variable variable = get("MDH_THREADS"))
    settings.threads = static_cast<unsigned>(numberIn(variable, 1, mostThreads));
  if (const Variable variable = get("MDH_ISA"))
    settings.highestIsa = oneOf(variable, {"baseline", "avx2", "avx512"});
  if (const Variable variable = get("MDH_VECTOR_BYTES"))
    settings.vectorBytes = 16 << oneOf(variable, {"16", "32", "64"});
  if (const Variable variable = get("MDH_TILE_BYTES"))
    settings.tileBytes = numberIn(variable, 1, INT_MAX);
  if (const Variable variable = get("MDH_AS_GPU"))
    settings.asGpu = oneOf(variable, {"0", "1"}) == 1;
  if (const Variable variable = get("MDH_VERIFY"))
    settings.verify = oneOf(variable, {"0", "1"}) == 1;
  if (const Variable variable = get("MDH_DEVICE_MEMORY"))
    settings.deviceMemory = numberIn(variable, 1, mostBytes);
  if (const Variable variable = get("MDH_TRACE"))
    settings.traceFile = absolutePath(variable.text);
  if (const Variable variable = get("MDH_CAPTURE"))
    settings.captureDirectory = absolutePath(variable.text);
  if (const Variable variable = get("MDH_CACHE_BYTES"))
    settings.cacheBytes = numberIn(variable, 0, mostBytes);
  settings.cacheDirectory = cacheDirectory(get("MDH_CACHE_DIR"), get("XDG_CACHE_HOME"), get("HOME"));
  for (const Variable& toolkit : {get("CUDA_HOME"), get("CUDA_PATH")})
    if (toolkit)
      settings.cudaToolkits.push_back(absolutePath(toolkit.text));
  settings.cudaToolkits.emplace_back("/usr/local/cuda");
  return settings;
}

// A set-user-ID program must not write files that its caller names.
Settings readProcessSettings() { return readSettings(secure_getenv); }

} // namespace mdh::runtime

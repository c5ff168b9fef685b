#include "runtime/settings.h"

#include "runtime/support.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <optional>
#include <unistd.h>

namespace mdh::runtime {
namespace {

/// The sum for a million ranks, times a remainder of it, still fits 64 bits.
constexpr int64_t mostWeight = 1000;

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

std::vector<std::string_view> entriesOf(std::string_view list) {
  std::vector<std::string_view> entries;
  for (size_t comma = 0; comma != std::string_view::npos;
       list.remove_prefix(comma == std::string_view::npos ? 0 : comma + 1)) {
    comma = list.find(',');
    entries.push_back(list.substr(0, comma));
  }
  return entries;
}

std::optional<DeviceName> realDeviceIn(std::string_view text) {
  if (text == "cpu")
    return DeviceName{.kind = DeviceKind::Cpu};
  const size_t colon = text.find(':');
  const std::string_view api = text.substr(0, colon);
  const std::optional<int64_t> index =
      colon == std::string_view::npos ? 0 : parseNumber(text.substr(colon + 1), 0, INT_MAX);
  if (!index || (api != "opencl" && api != "cuda"))
    return std::nullopt;
  return DeviceName{.kind = api == "cuda" ? DeviceKind::Cuda : DeviceKind::OpenCl,
                    .index = static_cast<unsigned>(*index)};
}

DeviceName deviceIn(const Variable& variable) {
  if (variable.text == "auto")
    return {.kind = DeviceKind::Auto};
  if (variable.text == "seq")
    return {.kind = DeviceKind::Sequential};
  if (variable.text == "mpi")
    return {.kind = DeviceKind::Mpi};
  if (variable.text.find(',') != std::string_view::npos)
    return {.kind = DeviceKind::List};
  const std::optional<DeviceName> name = realDeviceIn(variable.text);
  if (!name)
    variable.refuse("names no device; use auto, cpu, seq, mpi, opencl[:N], cuda[:N] or a list such as cuda:0,cuda:1 "
                    "(mdh-devices lists them)");
  return *name;
}

std::vector<DeviceName> listIn(const Variable& variable) {
  std::vector<DeviceName> list;
  for (const std::string_view entry : entriesOf(variable.text)) {
    const std::optional<DeviceName> name = realDeviceIn(entry);
    if (!name)
      variable.refuse("lists '" + std::string(entry) +
                      "'; a list takes only cpu, opencl[:N] and cuda[:N], with nothing but a comma between them");
    if (std::ranges::count(list, *name) != 0)
      variable.refuse("lists '" + std::string(entry) + "' twice; to give it a larger share, set MDH_WEIGHTS");
    list.push_back(*name);
  }
  return list;
}

std::vector<int64_t> weightsIn(const Variable& variable) {
  std::vector<int64_t> weights;
  for (const std::string_view entry : entriesOf(variable.text))
    weights.push_back(parseNumber(entry, 0, mostWeight).value_or(-1));
  if (std::ranges::min(weights) < 0 || std::ranges::max(weights) == 0)
    variable.refuse("is not valid; use whole numbers from 0 to " + std::to_string(mostWeight) +
                    " with commas between them, and not only zeros");
  return weights;
}

/// From the first of the launchers' variables that holds a number.
std::optional<int64_t> fromLauncher(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names)
    if (const char* text = environment(name))
      if (const std::optional<int64_t> number = parseNumber(text, 0, INT_MAX))
        return number;
  return std::nullopt;
}

void readLocalRank(const Environment& environment, Settings& settings) {
  settings.localRank = static_cast<unsigned>(
      fromLauncher(environment, {"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                 "PALS_LOCAL_RANKID", "SLURM_LOCALID"})
          .value_or(0));
  settings.localRanks = static_cast<unsigned>(
      std::max<int64_t>(1, fromLauncher(environment, {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE",
                                                      "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE"})
                               .value_or(1)));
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
  if (settings.device.kind == DeviceKind::List)
    settings.list = listIn(get("MDH_DEVICE"));
  if (const Variable variable = get("MDH_WEIGHTS"))
    settings.weights = weightsIn(variable);
  if (const Variable variable = get("MDH_MPI_SECONDS"))
    settings.mpiSeconds = numberIn(variable, 1, INT_MAX);
  readLocalRank(environment, settings);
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

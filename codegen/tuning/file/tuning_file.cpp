#include "codegen/tuning/file/tuning_file.h"

#include "codegen/print/text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

namespace mdh::codegen {
namespace {

using Json = nlohmann::ordered_json;
using Path = std::vector<std::string>;
using Offsets = std::map<Path, std::size_t>;

constexpr std::string_view formatName = "mdh-tuning";
constexpr std::size_t mostNesting = 16, mostMembers = 10'000, mostModelBytes = 95;
constexpr std::int64_t mostSize = std::int64_t{1} << 48;

std::size_t offsetIn(const Offsets& offsets, Path path) {
  while (!path.empty() && !offsets.contains(path))
    path.pop_back();
  return path.empty() ? 0 : offsets.at(path);
}

/// The library tells no positions but those of syntax errors. So this notes how far it has read.
struct Cursor {
  using iterator_category = std::input_iterator_tag; // NOLINT(readability-identifier-naming)
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char& operator*() const { return *(*reached = at); }
  Cursor& operator++() {
    ++at;
    return *this;
  }
  bool operator==(const Cursor& other) const { return at == other.at; }

  const char* at;
  const char** reached;
};

/// Throws a `TuningFile::Fault`.
Json parseWithOffsets(std::string_view text, Offsets& offsets) {
  const char* const first = text.data();
  const char* reached = first;
  Path path;
  std::vector<std::pair<bool, std::size_t>> open; // Whether each is an array, and its members so far.
  const auto note = [&](int, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    const auto offset = static_cast<std::size_t>(reached - first);
    if (event == object_end || event == array_end) {
      open.pop_back();
      return true;
    }
    if (event == key || (!open.empty() && open.back().first)) {
      path.resize(open.size() - 1);
      path.push_back(event == key ? parsed.get<std::string>() : std::to_string(open.back().second));
      const std::size_t start = event == key ? text.rfind('"', offset - 1) : offset;
      if (!offsets.emplace(path, start).second)
        throw TuningFile::Fault{start, stringLiteral(path.back()) + " is given twice; remove one"};
      if (++open.back().second > mostMembers)
        throw TuningFile::Fault{start,
                                "this has more than " + std::to_string(mostMembers) + " members; split the file"};
    }
    if (event == object_start || event == array_start)
      open.emplace_back(event == array_start, 0);
    if (open.size() > mostNesting)
      throw TuningFile::Fault{offset, "this is nested deeper than any tuning; name the file that mdh-tune wrote"};
    return true;
  };
  try {
    return Json::parse(Cursor{first, &reached}, Cursor{first + text.size(), &reached}, note);
  } catch (const Json::exception& error) {
    std::string cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    cause.erase(0, cause.find(" - ") != std::string::npos ? cause.find(" - ") + 3 : cause.find("] ") + 2);
    throw TuningFile::Fault{static_cast<std::size_t>(reached - first),
                            "this is not JSON in UTF-8 (" + cause.substr(0, 200) +
                                "); mend it, or remove the file and tune again"};
  }
}

/// A value with its place. Each function throws a `TuningFile::Fault` if the value is not what it expects.
class Node {
public:
  Node(const Json& value, Path path, const Offsets& offsets)
      : value_(value), path_(std::move(path)), offsets_(offsets) {}

  [[noreturn]] void refuse(const std::string& message) const {
    throw TuningFile::Fault{offsetIn(offsets_, path_), message};
  }
  void require(bool holds, const std::string& what) const {
    if (!holds)
      refuse((path_.size() == 2 ? "a tuning"
              : path_.empty()   ? "the file"
                                : stringLiteral(path_.back())) +
             " must be " + what);
  }

  const Json& json() const { return value_; }
  const std::string& name() const { return path_.back(); }
  bool has(const std::string& key) const { return value_.contains(key); }

  std::vector<Node> members(bool ofArray = false) const {
    require(ofArray ? value_.is_array() : value_.is_object(), ofArray ? "a list in [ ]" : "an object in { }");
    std::vector<Node> all;
    for (const auto& member : value_.items())
      all.push_back(child(member.key(), member.value()));
    return all;
  }

  /// What is not understood would be lost when the file is written again.
  void allowOnly(const std::vector<std::string>& keys) const {
    for (const Node& member : members())
      if (std::ranges::count(keys, member.name()) == 0)
        member.refuse("unknown key " + stringLiteral(member.name()) + "; the keys here are " + join(keys));
  }

  Node operator[](const std::string& key) const {
    if (!has(key))
      refuse(stringLiteral(key) + " is missing here; add it");
    return child(key, value_.at(key));
  }

  std::string text() const {
    require(value_.is_string(), "a string");
    return value_.get<std::string>();
  }

  std::int64_t integer(std::int64_t lowest, std::int64_t highest) const {
    const double number = value_.is_number() ? value_.get<double>() : 0.5;
    require(number == std::floor(number) && number >= static_cast<double>(lowest) &&
                number <= static_cast<double>(highest),
            "a whole number from " + std::to_string(lowest) + " to " + std::to_string(highest));
    return value_.get<std::int64_t>();
  }

  std::optional<double> numberAt(const std::string& key) const {
    if (!has(key))
      return std::nullopt;
    (*this)[key].require(value_.at(key).is_number(), "a number");
    return value_.at(key).get<double>();
  }

private:
  Node child(const std::string& key, const Json& value) const {
    Path path = path_;
    path.push_back(key);
    return {value, std::move(path), offsets_};
  }

  const Json& value_;
  Path path_;
  const Offsets& offsets_;
};

TunedDevice deviceIn(const Node& node) {
  node.allowOnly({"api", "model", "gpu", "vector_bytes", "workers", "local_bytes", "group_items"});
  TunedDevice device;
  const auto* api = std::ranges::find(apiNames, node["api"].text());
  node["api"].require(api != apiNames.end(), R"("cpu", "opencl" or "cuda")");
  device.api = static_cast<Api>(api - apiNames.begin());
  if (node.has("model")) {
    device.model = node["model"].text();
    node["model"].require(device.model.size() <= mostModelBytes &&
                              std::ranges::all_of(device.model, [](char c) { return c >= ' ' && c <= '~'; }),
                          "at most 95 characters of printable ASCII");
  }
  node["gpu"].require(node["gpu"].json().is_boolean(), "true or false");
  device.isGpu = node["gpu"].json().get<bool>();
  node["gpu"].require(device.api == Api::OpenCl || device.isGpu == (device.api == Api::Cuda),
                      "false for cpu, and true for cuda");
  device.vectorBytes = node["vector_bytes"].integer(16, 64);
  node["vector_bytes"].require(std::has_single_bit<std::uint64_t>(device.vectorBytes), "16, 32 or 64");
  device.workers = node["workers"].integer(1, 1 << 20);
  device.localBytes = node["local_bytes"].integer(0, std::int64_t{1} << 40);
  device.groupItems = node["group_items"].integer(1, 1 << 20);
  return device;
}

TuningEntry entryIn(const Node& node) {
  node.allowOnly({"nest", "location", "hash", "device", "sizes", "configuration", "default_cost", "cost", "note"});
  TuningEntry entry{{node["hash"].text(), deviceIn(node["device"]), {}},
                    node["nest"].text(),
                    node["location"].text(),
                    node.numberAt("default_cost"),
                    node.numberAt("cost"),
                    node.has("note") ? node["note"].text() : ""};
  Tuning& tuning = entry.tuning;
  node["hash"].require(tuning.hash.size() == 16 &&
                           tuning.hash.find_first_not_of("0123456789abcdef") == std::string::npos,
                       "16 hexadecimal digits in lower case");
  for (const Node& size : node["sizes"].members())
    tuning.sizes[size.name()] = size.integer(0, mostSize);
  if (node["configuration"].json().is_null())
    return entry;
  tuning.configuration.emplace();
  for (const Node& value : node["configuration"].members())
    (*tuning.configuration)[value.name()] = value.json().is_string() ? Value(value.text()) : value.integer(0, mostSize);
  return entry;
}

std::vector<TuningEntry> entriesIn(const Node& root) {
  if (!root.has("format") || root["format"].json() != formatName)
    root.refuse(R"(this is no tuning file, since it lacks "format": "mdh-tuning"; name the file that mdh-tune wrote)");
  if (const std::int64_t version = root["version"].integer(1, 1 << 20); version > tuningFileVersion)
    root["version"].refuse("this file has version " + std::to_string(version) + ", and only " +
                           std::to_string(tuningFileVersion) + " is known here; use a newer mdh, or tune again");
  root.allowOnly({"format", "version", "tunings"});
  std::vector<TuningEntry> entries;
  for (const Node& node : root["tunings"].members(true)) {
    TuningEntry entry = entryIn(node);
    if (std::ranges::any_of(entries, [&](const TuningEntry& other) { return other.tuning.hasKeyOf(entry.tuning); }))
      node.refuse("an earlier tuning has the same hash, device and sizes; remove one");
    entries.push_back(std::move(entry));
  }
  return entries;
}

Json jsonOf(const TuningEntry& entry) {
  const auto& [hash, device, sizes, configuration] = entry.tuning;
  Json json{{"nest", entry.nest}, {"location", entry.location}, {"hash", hash}};
  Json& described = json["device"] = {{"api", nameOf(device.api)}};
  if (!device.model.empty())
    described["model"] = device.model;
  described.update({{"gpu", device.isGpu},
                    {"vector_bytes", device.vectorBytes},
                    {"workers", device.workers},
                    {"local_bytes", device.localBytes},
                    {"group_items", device.groupItems}});
  json["sizes"] = sizes;
  Json& values = json["configuration"] = configuration ? Json::object() : Json();
  for (const auto& [name, value] : configuration.value_or(Configuration()))
    values[name] = std::visit([](const auto& held) { return Json(held); }, value);
  if (entry.defaultCost)
    json["default_cost"] = *entry.defaultCost;
  if (entry.cost)
    json["cost"] = *entry.cost;
  if (!entry.note.empty())
    json["note"] = entry.note;
  return json;
}

} // namespace

std::size_t TuningFile::offsetOf(std::size_t entry, const std::string& part, const std::string& name) const {
  return offsetIn(offsets, {"tunings", std::to_string(entry), part, name});
}

TuningFile parseTuningFile(std::string_view text) {
  TuningFile file;
  try {
    const Json root = parseWithOffsets(text, file.offsets);
    file.entries = entriesIn({root, {}, file.offsets});
  } catch (const TuningFile::Fault& fault) {
    file.fault = fault;
  }
  return file;
}

std::string printTuningFile(std::vector<TuningEntry> entries) {
  const auto keyOf = [](const TuningEntry& entry) {
    const TunedDevice& device = entry.tuning.device;
    return std::tie(entry.nest, entry.tuning.hash, device.api, device.model, device.isGpu, device.vectorBytes,
                    entry.tuning.sizes);
  };
  std::ranges::sort(entries, {}, keyOf);
  Json root{{"format", formatName}, {"version", tuningFileVersion}, {"tunings", Json::array()}};
  for (const TuningEntry& entry : entries)
    root["tunings"].push_back(jsonOf(entry));
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace mdh::codegen

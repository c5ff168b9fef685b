#include "codegen/tuner/nests/store.h"

#include "codegen/tuner/files.h"
#include "codegen/tuner/search/technique.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner {
namespace {

using codegen::TuningEntry;

double gainOf(const TuningEntry& entry) {
  return entry.cost && entry.defaultCost ? -excessOf(*entry.cost, *entry.defaultCost) : 0;
}

auto findKeyOf(const TuningEntry& entry, std::vector<TuningEntry>& entries) {
  return std::ranges::find_if(entries, [&](const TuningEntry& other) { return other.tuning.hasKeyOf(entry.tuning); });
}

/// `check` may add a fault of its own.
codegen::TuningFile readChecked(const std::filesystem::path& file,
                                const std::function<void(codegen::TuningFile&)>& check) {
  std::error_code ignored;
  const std::string text = std::filesystem::exists(file, ignored) ? readFile(file, codegen::mostTuningFileBytes) : "";
  if (text.empty())
    return {};
  codegen::TuningFile parsed = codegen::parseTuningFile(text);
  check(parsed);
  if (!parsed.fault)
    return parsed;
  const std::string_view before = std::string_view(text).substr(0, parsed.fault->offset);
  throw std::runtime_error(file.string() + ':' + std::to_string(1 + std::ranges::count(before, '\n')) + ':' +
                           std::to_string(before.size() - before.rfind('\n')) + ": " + parsed.fault->message);
}

/// As `mdh_nearest_tuning` in the generated code has it.
double distanceBetween(const codegen::Sizes& first, const codegen::Sizes& second) {
  double distance = 1;
  for (const auto& [name, size] : first) {
    const auto [low, high] = std::minmax(size, second.at(name));
    if (low != high)
      distance *= high - low > low ? HUGE_VAL : static_cast<double>(high) / static_cast<double>(low);
  }
  return distance;
}

} // namespace

std::vector<TuningEntry> readEntries(const std::filesystem::path& file) {
  return readChecked(file, [](codegen::TuningFile&) {}).entries;
}

void checkEntriesOf(const ir::Nest& nest, const std::filesystem::path& file) {
  readChecked(file, [&, hash = codegen::hashOf(nest)](codegen::TuningFile& parsed) {
    for (std::size_t at = 0; at < parsed.entries.size() && !parsed.fault; ++at)
      if (const codegen::Tuning& tuning = parsed.entries[at].tuning; tuning.hash == hash)
        if (const std::optional<codegen::TuningFault> fault = checkTuning(nest, tuning))
          parsed.fault = {parsed.offsetOf(at, fault->part, fault->name), fault->message};
  });
}

std::optional<codegen::Tuning> selectedFor(const codegen::Tuning& wanted, const std::vector<TuningEntry>& entries) {
  codegen::TunedDevice anyModel = wanted.device;
  anyModel.model.clear();
  std::optional<codegen::Tuning> nearest;
  double least = HUGE_VAL;
  for (const codegen::TunedDevice& device : {wanted.device, anyModel})
    for (const TuningEntry& entry : entries)
      if (const codegen::Tuning& tuning = entry.tuning; tuning.hash == wanted.hash && tuning.device.isLike(device))
        if (const double distance = distanceBetween(wanted.sizes, tuning.sizes); distance < least) {
          least = distance;
          nearest = tuning;
        }
  return nearest;
}

std::vector<TuningEntry> withEntry(std::vector<TuningEntry> entries, TuningEntry entry) {
  if (const auto old = findKeyOf(entry, entries); old != entries.end()) {
    entry.note = old->note;
    entries.erase(old);
  }
  entries.push_back(std::move(entry));
  return entries;
}

void storeEntry(const std::filesystem::path& file, const TuningEntry& entry,
                const std::optional<Configuration>& beaten) {
  const FileLock lock(file);
  std::vector<TuningEntry> entries = readEntries(file);
  const auto rival = findKeyOf(entry, entries);
  if (rival == entries.end() || rival->tuning.configuration == beaten || gainOf(*rival) < gainOf(entry))
    replaceFile(file, printTuningFile(withEntry(std::move(entries), entry)));
}

} // namespace mdh::tuner

#include "codegen/tuner/nests/store.h"

#include "codegen/tuner/files.h"
#include "codegen/tuner/search/technique.h"

#include <algorithm>

namespace mdh::tuner {
namespace {

using codegen::TuningEntry;

double gainOf(const TuningEntry& entry) {
  return entry.cost && entry.defaultCost ? -excessOf(*entry.cost, *entry.defaultCost) : 0;
}

auto findKeyOf(const TuningEntry& entry, std::vector<TuningEntry>& entries) {
  return std::ranges::find_if(entries, [&](const TuningEntry& other) { return other.tuning.hasKeyOf(entry.tuning); });
}

} // namespace

std::vector<TuningEntry> readEntries(const std::filesystem::path& file) {
  std::error_code ignored;
  const std::string text = std::filesystem::exists(file, ignored) ? readFile(file, codegen::mostTuningFileBytes) : "";
  if (text.empty())
    return {};
  codegen::TuningFile parsed = codegen::parseTuningFile(text);
  if (!parsed.fault)
    return std::move(parsed.entries);
  const std::string_view before = std::string_view(text).substr(0, parsed.fault->offset);
  throw std::runtime_error(file.string() + ':' + std::to_string(1 + std::ranges::count(before, '\n')) + ':' +
                           std::to_string(before.size() - before.rfind('\n')) + ": " + parsed.fault->message);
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

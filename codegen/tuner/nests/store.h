// The tuning file, which other tuners may be changing too.
#pragma once

#include "codegen/tuning/file/tuning_file.h"

#include <filesystem>

namespace mdh::tuner {

/// None if the file is missing or empty. Throws a std::runtime_error, "file:line:column: ...", if it is malformed.
std::vector<codegen::TuningEntry> readEntries(const std::filesystem::path& file);

/// Puts `entry` in place of the one with its key, whose note stays.
std::vector<codegen::TuningEntry> withEntry(std::vector<codegen::TuningEntry> entries, codegen::TuningEntry entry);

/// Adds an entry that has won against `beaten`. If another tuner has put a third in its place meanwhile, the one with
/// the larger gain stays.
void storeEntry(const std::filesystem::path& file, const codegen::TuningEntry& entry,
                const std::optional<codegen::Configuration>& beaten);

} // namespace mdh::tuner

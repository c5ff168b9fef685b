// The tuning file, which other tuners may be changing too.
#pragma once

#include "codegen/tuning/file/tuning_file.h"

#include <filesystem>

namespace mdh::tuner {

/// None if the file is missing or empty. Throws a std::runtime_error, "file:line:column: ...", if it is malformed.
std::vector<codegen::TuningEntry> readEntries(const std::filesystem::path& file);

/// Throws likewise if the file has an invalid entry for this nest.
void checkEntriesOf(const ir::Nest& nest, const std::filesystem::path& file);

/// The tuning that a program built with these entries takes for a call with `wanted`'s hash, device and sizes.
std::optional<codegen::Tuning> selectedFor(const codegen::Tuning& wanted,
                                           const std::vector<codegen::TuningEntry>& entries);

/// Puts `entry` in place of the one with its key, whose note stays.
std::vector<codegen::TuningEntry> withEntry(std::vector<codegen::TuningEntry> entries, codegen::TuningEntry entry);

/// Adds an entry that has won against `beaten`. If another tuner has put a third in its place meanwhile, the one with
/// the larger gain stays.
void storeEntry(const std::filesystem::path& file, const codegen::TuningEntry& entry,
                const std::optional<codegen::Configuration>& beaten);

} // namespace mdh::tuner

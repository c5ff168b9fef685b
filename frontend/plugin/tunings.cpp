#include "frontend/plugin/tunings.h"

#include "codegen/tuning/file/tuning_file.h"
#include "frontend/plugin/report.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace mdh::frontend {
namespace {

using codegen::TuningEntry;

/// Without its folders, which change with the place from which the compiler runs.
std::string fileOf(const std::string& location) {
  return llvm::sys::path::filename(location.substr(0, location.rfind(':'))).str();
}

std::int64_t lineOf(llvm::StringRef location) {
  std::uint32_t line = 0;
  return location.rsplit(':').second.getAsInteger(10, line) ? 0 : line;
}

llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> readTuningFile(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (const std::error_code error = llvm::sys::fs::status(path, status))
    return error;
  if (status.type() == llvm::sys::fs::file_type::character_file)
    return std::make_error_code(std::errc::invalid_argument);
  if (status.getSize() > codegen::mostTuningFileBytes)
    return std::make_error_code(std::errc::file_too_large);
  return llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
}

/// A nest without a `name` clause is named after its function and its line, and the line may have changed too.
llvm::StringRef stemOf(llvm::StringRef name) {
  return name.rtrim("0123456789").ends_with("_") ? name.rtrim("0123456789_") : name;
}

/// The nest for which the entry was made, if that has changed and has not been tuned on the entry's device since.
std::optional<std::size_t> changedNestOf(const TuningEntry& entry, const std::vector<TuningEntry>& entries,
                                         std::span<const ir::Nest> nests, const std::vector<std::string>& hashes) {
  // Among the nests of one function: one with the same dimensions, and then the nearest.
  const auto unlikeliness = [&](std::size_t at) {
    const bool hasOtherSizes = codegen::checkTuning(nests[at], {"", {}, entry.tuning.sizes}).has_value();
    return std::tuple(hasOtherSizes, nests[at].name != entry.nest,
                      std::abs(lineOf(nests[at].location) - lineOf(entry.location)));
  };
  std::optional<std::size_t> likeliest;
  for (std::size_t at = 0; at < nests.size(); ++at)
    if (stemOf(nests[at].name) == stemOf(entry.nest) && fileOf(nests[at].location) == fileOf(entry.location) &&
        (!likeliest || unlikeliness(at) < unlikeliness(*likeliest)))
      likeliest = at;
  const auto supersedes = [&](const TuningEntry& other) {
    return other.tuning.hash == hashes[*likeliest] && other.tuning.device.isLike(entry.tuning.device);
  };
  return likeliest && llvm::none_of(entries, supersedes) ? likeliest : std::nullopt;
}

} // namespace

Tunings::Tunings(std::string path, std::span<const ir::Nest> nests) : path_(std::move(path)) {
  if (path_.empty())
    return;
  const llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> buffer = readTuningFile(path_);
  if (!buffer) {
    findings_.push_back({Message::TuningUnreadable, {path_, buffer.getError().message()}});
    return;
  }
  text_ = (*buffer)->getBuffer();
  const codegen::TuningFile file = codegen::parseTuningFile(text_);
  if (file.fault)
    findings_.push_back({Message::TuningMalformed, {file.fault->message}, file.fault->offset});
  std::vector<std::string> hashes;
  for (const ir::Nest& nest : nests)
    hashes.push_back(codegen::hashOf(nest));
  for (std::size_t number = 0; number < file.entries.size(); ++number) {
    const TuningEntry& entry = file.entries[number];
    const auto own = static_cast<std::size_t>(llvm::find(hashes, entry.tuning.hash) - hashes.begin());
    if (own == nests.size()) {
      if (const std::optional<std::size_t> changed = changedNestOf(entry, file.entries, nests, hashes))
        findings_.push_back({Message::TuningStale, {entry.nest}, file.offsetOf(number, "hash"), changed});
    } else if (const std::optional<codegen::TuningFault> fault = checkTuning(nests[own], entry.tuning)) {
      findings_.push_back({Message::TuningInvalid,
                           {nests[own].name, fault->message},
                           file.offsetOf(number, fault->part, fault->name),
                           own});
    } else {
      valid_.push_back(entry.tuning);
    }
  }
}

bool Tunings::cover(const ir::Nest& nest) const {
  return !valid_.empty() && std::ranges::count(valid_, codegen::hashOf(nest), &codegen::Tuning::hash) > 0;
}

void Tunings::report(clang::CompilerInstance& compiler, std::span<const clang::SourceLocation> directives) const {
  if (findings_.empty())
    return;
  clang::SourceManager& sources = compiler.getSourceManager();
  const clang::SourceLocation start =
      sources.getLocForStartOfFile(sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text_, path_)));
  for (const auto& [message, arguments, offset, nest] : findings_) {
    frontend::report(
        compiler.getDiagnostics(),
        {message, offset ? start.getLocWithOffset(static_cast<int>(*offset)) : clang::SourceLocation(), arguments});
    if (nest && *nest < directives.size())
      frontend::report(compiler.getDiagnostics(), {Message::TuningNestIsHere, directives[*nest]});
  }
}

} // namespace mdh::frontend

#include "frontend/plugin/bundle/user_files.h"

#include "codegen/print/text.h"

#include <clang/Lex/Lexer.h>

#include <algorithm>

namespace mdh::frontend {
namespace {

namespace fs = std::filesystem;

std::string beside(const std::string& file, const std::string& name) {
  return (fs::path(file).parent_path() / name).lexically_normal();
}

std::string inIncludeFolder(const std::string& name) {
  return (fs::path(bundle::includeFolder) / name).lexically_normal();
}

bool isBesideIncluder(const clang::SourceManager& sources, const Recording::Include& include) {
  const clang::OptionalFileEntryRef includer = sources.getFileEntryRefForID(sources.getFileID(include.hash));
  std::error_code ignored;
  return includer && !include.isAngled && fs::path(include.name).is_relative() &&
         fs::equivalent(fs::path(includer->getName().str()).parent_path() / include.name, include.file.getName().str(),
                        ignored);
}

/// "a/../b.h" needs the folder `a`, which the bundle may lack.
bool isDirect(const std::string& name) {
  return std::ranges::is_partitioned(fs::path(name), [](const fs::path& part) { return part == ".."; });
}

} // namespace

UserFiles::UserFiles(const clang::SourceManager& sources, const Recording& recording, const std::string& sourceName,
                     Diagnostics& diagnostics)
    : sources_(sources) {
  const clang::FileEntry* source = sources.getFileEntryForID(sources.getMainFileID());
  files_.emplace(source, File{sourceName, sources.getMainFileID()});
  byPath_.emplace(sourceName, source);
  for (const Recording::Include& include : recording.includes)
    place(include, recording);

  // Each reading of a file must agree on the text of a directive, so those that stay count as changes too.
  for (const Recording::Include& include : recording.includes) {
    const File *includer = find(sources.getFileID(include.hash)), *header = find(&include.file.getFileEntry());
    if (includer == nullptr)
      continue;
    const clang::CharSourceRange range = sources.getExpansionRange(include.nameRange.getBegin());
    const clang::SourceLocation end = include.nameRange.getBegin().isFileID()
                                          ? include.nameRange.getEnd()
                                          : clang::Lexer::getLocForEndOfToken(range.getEnd(), 0, sources, {});
    const unsigned first = sources.getFileOffset(range.getBegin());
    const unsigned last = sources.getFileOffset(sources.getExpansionLoc(end));
    const std::string text = header == nullptr || stillResolves(include, *includer)
                                 ? sources.getBufferData(includer->id).slice(first, last).str()
                                 : includeOperand(includer->path, header->path);
    if (!replace(range.getBegin(), last, text))
      diagnostics.push_back({Message::BundleComputedInclude, range.getBegin(), {include.name}});
  }
}

void UserFiles::place(const Recording::Include& include, const Recording& recording) {
  const clang::FileEntry* entry = &include.file.getFileEntry();
  const File* includer = find(sources_.getFileID(include.hash));
  // After `#pragma GCC system_header`, Clang takes a file's own neighbours for system headers.
  if (files_.contains(entry) || (include.isSystem && (includer == nullptr || !isBesideIncluder(sources_, include))))
    return;
  const auto id = std::ranges::find(recording.files, entry, [&](auto one) { return sources_.getFileEntryForID(one); });
  if (id == recording.files.end())
    return;
  const std::string path = pathFor(include, includer);
  files_.emplace(entry, File{path, *id});
  byPath_.emplace(path, entry);
}

bool UserFiles::isFree(const std::string& path) const {
  const fs::path first = *fs::path(path).begin();
  const auto collides = [&](const auto& other) {
    return other.first == path || other.first.starts_with(path + '/') || path.starts_with(other.first + '/');
  };
  return first != "/" && first != ".." && first != bundle::buildFile && path != bundle::includeFolder &&
         bundle::isPlainPath(path) && std::ranges::none_of(byPath_, collides);
}

std::string UserFiles::pathFor(const Recording::Include& include, const File* includer) const {
  const std::string spare = std::string(bundle::ownFolder) + "/headers/";
  if (includer != nullptr) {
    std::string path =
        isBesideIncluder(sources_, include) ? beside(includer->path, include.name) : inIncludeFolder(include.name);
    if (isFree(path) && (*fs::path(path).begin() != bundle::ownFolder || path.starts_with(spare)))
      return path;
  }
  std::string name = fs::path(include.name).filename();
  if (!bundle::isPlainPath(name))
    name = codegen::identifierFrom(name) + ".h";
  std::string path = spare + name;
  for (int count = 2; !isFree(path); ++count)
    path = std::string(spare).append(std::to_string(count)).append("_").append(name);
  return path;
}

bool UserFiles::stillResolves(const Recording::Include& include, const File& includer) const {
  auto found = include.isAngled ? byPath_.end() : byPath_.find(beside(includer.path, include.name));
  if (found == byPath_.end())
    found = byPath_.find(inIncludeFolder(include.name));
  return isDirect(include.name) && found != byPath_.end() && found->second == &include.file.getFileEntry();
}

const UserFiles::File* UserFiles::find(const clang::FileEntry* entry) const {
  const auto found = files_.find(entry);
  return found == files_.end() ? nullptr : &found->second;
}

bool UserFiles::replace(clang::SourceLocation begin, unsigned end, std::string text) {
  const auto [id, offset] = sources_.getDecomposedLoc(begin);
  auto& edits = files_.at(sources_.getFileEntryForID(id)).edits;
  const std::pair edit(end, std::move(text));
  const auto next = edits.lower_bound(offset);
  if (next != edits.end() && next->first < end)
    return next->first == offset && next->second == edit;
  if (next != edits.begin() && std::prev(next)->second.first > offset)
    return false;
  edits.emplace(offset, edit);
  return true;
}

bundle::Files UserFiles::texts() const {
  bundle::Files texts;
  for (const auto& [entry, file] : files_) {
    const llvm::StringRef original = sources_.getBufferData(file.id);
    std::string& text = texts[file.path];
    unsigned done = 0;
    for (const auto& [begin, edit] : file.edits) {
      text.append(original.slice(done, begin)).append(edit.second);
      done = edit.first;
    }
    text.append(original.substr(done));
  }
  return texts;
}

std::string includeOperand(const std::string& from, const std::string& to) {
  return '"' + (fs::path("/") / to).lexically_relative((fs::path("/") / from).parent_path()).string() + '"';
}

} // namespace mdh::frontend

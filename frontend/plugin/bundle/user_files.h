// The user's source and headers: where each lies in the bundle, and how its text changes on the way.
#pragma once

#include "codegen/bundle/bundle.h"
#include "frontend/diagnostics.h"
#include "frontend/plugin/bundle/recording.h"

#include <clang/Basic/SourceManager.h>

namespace mdh::frontend {

class UserFiles {
public:
  struct File {
    std::string path;                                                ///< In the bundle.
    clang::FileID id;                                                ///< Of the first time that it was read.
    std::map<unsigned, std::pair<unsigned, std::string>> edits = {}; ///< From an offset: the end, and the new text.
  };

  /// Gives each header the place where its `#include` finds it. If there is none, the directive is changed.
  UserFiles(const clang::SourceManager& sources, const Recording& recording, const std::string& sourceName,
            Diagnostics& diagnostics);

  /// Null for a system header.
  const File* find(clang::FileID id) const { return find(sources_.getFileEntryForID(id)); }
  const File* find(const clang::FileEntry* entry) const;
  const std::map<const clang::FileEntry*, File>& all() const { return files_; }

  /// Fails if the bytes from `begin` to the offset `end` already have another change.
  bool replace(clang::SourceLocation begin, unsigned end, std::string text);
  bundle::Files texts() const;

private:
  void place(const Recording::Include& include, const Recording& recording);
  bool isFree(const std::string& path) const;
  std::string pathFor(const Recording::Include& include, const File* includer) const;
  bool stillResolves(const Recording::Include& include, const File& includer) const;

  const clang::SourceManager& sources_;
  std::map<const clang::FileEntry*, File> files_;
  std::map<std::string, const clang::FileEntry*> byPath_;
};

/// The operand of an `#include` in the bundle's file `from` that finds its file `to`.
std::string includeOperand(const std::string& from, const std::string& to);

} // namespace mdh::frontend

// The user's files are frozen in the bundle, so only a macro from outside can change a nest: by being expanded in it,
// or through a condition. This works on raw text, because the branches that were skipped matter most.
#include "frontend/plugin/bundle/settings.h"

#include <clang/Lex/Preprocessor.h>

namespace mdh::frontend {
namespace {

using Names = std::vector<std::string>;

/// A file's identifiers and preprocessor directives, by their offsets.
struct Outline {
  struct Conditional {
    unsigned begin = 0, end = ~0U;
    Names tested = {}; ///< By any of its branches.
  };
  struct Definition {
    unsigned offset = 0;
    Names body;
  };
  std::map<unsigned, std::string> identifiers;
  std::vector<Conditional> conditionals;
  std::multimap<std::string, Definition> definitions;
};

void addDirective(Outline& outline, std::vector<std::size_t>& open, unsigned offset, const Names& words) {
  if (words.empty())
    return;
  const std::string& keyword = words.front();
  if (keyword.starts_with("if")) {
    open.push_back(outline.conditionals.size());
    outline.conditionals.push_back({offset});
  }
  if ((keyword == "define" || keyword == "undef") && words.size() > 1) {
    outline.definitions.emplace(words[1], Outline::Definition{offset, {words.begin() + 2, words.end()}});
  } else if (!open.empty() && (keyword.starts_with("if") || keyword.starts_with("elif"))) {
    Names& tested = outline.conditionals[open.back()].tested;
    tested.insert(tested.end(), words.begin() + 1, words.end());
  } else if (!open.empty() && keyword == "endif") {
    outline.conditionals[open.back()].end = offset;
    open.pop_back();
  }
}

Outline outlineOf(const clang::Preprocessor& preprocessor, clang::FileID id) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  clang::Lexer lexer(id, sources.getBufferOrFake(id), sources, preprocessor.getLangOpts());
  Outline outline;
  std::vector<std::size_t> open;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof);) {
    const clang::Token first = token;
    Names words;
    do {
      if (token.is(clang::tok::raw_identifier))
        outline.identifiers[sources.getFileOffset(token.getLocation())] =
            words.emplace_back(preprocessor.getSpelling(token));
      lexer.LexFromRawLexer(token);
    } while (!token.isAtStartOfLine() && token.isNot(clang::tok::eof));
    if (first.is(clang::tok::hash))
      addDirective(outline, open, sources.getFileOffset(first.getLocation()), words);
  }
  return outline;
}

class Closure {
public:
  Closure(const clang::Preprocessor& preprocessor, const Recording& recording, const UserFiles& files)
      : sources_(preprocessor.getSourceManager()), recording_(recording) {
    for (const auto& [entry, file] : files.all())
      outlines_.emplace(entry, outlineOf(preprocessor, file.id));
  }

  void addText(clang::SourceRange written) {
    if (written.isInvalid())
      return;
    const clang::SourceRange range = sources_.getExpansionRange(written).getAsRange();
    const auto [id, begin] = sources_.getDecomposedLoc(range.getBegin());
    const auto outline = outlines_.find(sources_.getFileEntryForID(id));
    if (outline == outlines_.end())
      return;
    const unsigned end = sources_.getFileID(range.getEnd()) == id ? sources_.getFileOffset(range.getEnd()) : ~0U;
    const auto& identifiers = outline->second.identifiers;
    for (auto next = identifiers.lower_bound(begin); next != identifiers.end() && next->first <= end; ++next)
      addName(next->second);
    addConditions(outline->first, begin, end);

    const auto isInside = [&](clang::SourceLocation at) { return range.getBegin() <= at && at <= range.getEnd(); };
    for (const Recording::Expansion& expansion : recording_.expansions)
      if (isInside(expansion.range.getBegin())) // The name may be pasted together.
        addName(expansion.macro->getName().str());
    for (const clang::FileID included : recording_.files)
      if (isInside(sources_.getIncludeLoc(included)))
        addText({sources_.getLocForStartOfFile(included), sources_.getLocForEndOfFile(included)});
  }

  MacroUses finish() {
    while (!pending_.empty()) {
      const std::string name = pending_.pop_back_val();
      for (const auto& [entry, outline] : outlines_)
        for (const auto& definition : llvm::make_range(outline.definitions.equal_range(name))) {
          addConditions(entry, definition.second.offset, definition.second.offset);
          for (const std::string& word : definition.second.body)
            addName(word);
        }
    }
    return std::move(uses_);
  }

private:
  void addName(const std::string& name) {
    if (uses_.named.insert(name).second)
      pending_.push_back(name);
  }

  /// Those that overlap the bytes, and those on the way to their file.
  void addConditions(const clang::FileEntry* entry, unsigned begin, unsigned end) {
    const auto outline = outlines_.find(entry);
    if (outline == outlines_.end())
      return;
    for (const Outline::Conditional& conditional : outline->second.conditionals)
      if (conditional.begin <= end && begin <= conditional.end)
        for (const std::string& name : conditional.tested) {
          uses_.tested.insert(name);
          addName(name);
        }
    if (!reached_.insert(entry).second)
      return;
    for (const Recording::Include& include : recording_.includes)
      if (&include.file.getFileEntry() == entry) {
        const auto [id, offset] = sources_.getDecomposedLoc(include.hash);
        addConditions(sources_.getFileEntryForID(id), offset, offset);
      }
  }

  const clang::SourceManager& sources_;
  const Recording& recording_;
  std::map<const clang::FileEntry*, Outline> outlines_;
  std::set<const clang::FileEntry*> reached_;
  llvm::SmallVector<std::string> pending_;
  MacroUses uses_;
};

} // namespace

MacroUses findMacroUses(const clang::Preprocessor& preprocessor, const Recording& recording, const UserFiles& files,
                        const std::vector<clang::SourceRange>& ranges) {
  Closure closure(preprocessor, recording, files);
  for (const clang::SourceRange range : ranges)
    closure.addText(range);
  return closure.finish();
}

} // namespace mdh::frontend

#include "frontend/plugin/bundle/calls.h"

#include "codegen/print/text.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace mdh::frontend {
namespace {

/// A `#pragma` line, or the outermost macro around some `_Pragma`s, in one reading of its file.
struct Site {
  clang::SourceLocation begin, end; ///< `end` is behind the last byte.
  std::vector<std::size_t> directives = {};

  bool contains(clang::SourceLocation location) const { return begin <= location && location < end; }
};

std::string asComment(llvm::StringRef text) {
  std::string comment = "/* ";
  for (const char next : text) {
    if ((comment.back() == '*' && next == '/') || (comment.back() == '/' && next == '*'))
      comment += ' ';
    comment += next;
  }
  return comment + " */";
}

/// Compilers check no indentation against a statement that comes from a macro.
std::string throughMacro(llvm::StringRef code) {
  std::string text = "#define __mdh_code";
  for (const llvm::StringRef line : llvm::split(code.rtrim(), '\n'))
    text.append(" \\\n  ").append(line);
  return text + "\n__mdh_code\n#undef __mdh_code\n";
}

/// The code is already expanded, so no macro may touch it again.
std::string shielded(const clang::Preprocessor& preprocessor, const std::string& code) {
  std::set<std::string> macros;
  clang::Lexer lexer({}, preprocessor.getLangOpts(), code.data(), code.data(), code.data() + code.size());
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token))
    if (token.is(clang::tok::raw_identifier) && token.getRawIdentifier() != "_Pragma" &&
        preprocessor.getIdentifierInfo(token.getRawIdentifier())->hadMacroDefinition())
      macros.insert(token.getRawIdentifier().str());
  std::string before, after;
  for (const std::string& macro : macros) {
    before.append("#pragma push_macro(\"").append(macro).append("\")\n#undef ").append(macro) += '\n';
    after.append("#pragma pop_macro(\"").append(macro).append("\")\n");
  }
  return before + throughMacro(code) + after;
}

class CallInserter {
public:
  CallInserter(clang::Preprocessor& preprocessor, const Recording& recording, std::span<const Call> calls,
               UserFiles& files, Diagnostics& diagnostics)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), recording_(recording), calls_(calls),
        files_(files), diagnostics_(diagnostics) {}

  bundle::Files run(const std::string& guard) {
    bundle::Files included;
    for (const std::vector<Site>& readings : findPlaces()) {
      if (!std::ranges::all_of(readings, [&](const Site& site) { return canReplace(site, readings); }))
        continue;
      const Site& first = readings.front();
      const std::string name = std::to_string(first.directives.front() + 1) + '_' +
                               codegen::identifierFrom(calls_[first.directives.front()].name);
      const std::string path = std::string(bundle::ownFolder) + "/calls/" + name + ".inc";
      if (!files_.replace(first.begin, sources_.getFileOffset(first.end), replacement(first, path)))
        diagnostics_.push_back({Message::BundleSiteVaries, first.begin});
      included[path] = callFile(readings, guard, name);
    }
    return included;
  }

private:
  /// The sites that share their text, in the order in which they are read.
  std::vector<std::vector<Site>> findPlaces() const {
    std::vector<std::vector<Site>> places;
    std::map<std::pair<const clang::FileEntry*, unsigned>, std::size_t> positions;
    for (std::size_t number = 0; number < recording_.directives.size(); ++number) {
      const clang::SourceLocation begin = sources_.getExpansionLoc(recording_.directives[number].begin);
      const auto [id, offset] = sources_.getDecomposedLoc(begin);
      const auto [position, isNew] = positions.try_emplace({sources_.getFileEntryForID(id), offset}, places.size());
      std::vector<Site>& readings = isNew ? places.emplace_back() : places[position->second];
      if (readings.empty() || readings.back().begin != begin)
        readings.push_back({begin, endOf(recording_.directives[number], begin)});
      readings.back().directives.push_back(number);
    }
    return places;
  }

  clang::SourceLocation endOf(const Recording::Directive& directive, clang::SourceLocation begin) const {
    if (directive.begin.isFileID() && directive.end.isFileID())
      return directive.end;
    clang::SourceLocation last = sources_.getExpansionRange(directive.end).getEnd();
    for (const Recording::Expansion& expansion : recording_.expansions)
      if (expansion.range.getBegin() == begin)
        last = std::max(last, expansion.range.getEnd());
    return preprocessor_.getLocForEndOfToken(last);
  }

  unsigned lengthOf(const Site& site) const {
    return sources_.getFileOffset(site.end) - sources_.getFileOffset(site.begin);
  }

  /// How many times the preprocessor passes the site's text.
  std::ptrdiff_t readingsOf(const Site& site) const {
    const std::pair<clang::FileID, unsigned> place = sources_.getDecomposedLoc(site.begin);
    return std::ranges::count_if(recording_.files, [&](clang::FileID id) {
      if (sources_.getFileEntryForID(id) != sources_.getFileEntryForID(place.first))
        return false;
      const clang::SourceLocation location = sources_.getComposedLoc(id, place.second);
      return std::ranges::none_of(recording_.skipped, [&](clang::SourceRange range) {
        return Site{range.getBegin(), range.getEnd()}.contains(location);
      });
    });
  }

  bool canReplace(const Site& site, const std::vector<Site>& readings) {
    const auto refuse = [&](Message message, std::vector<std::string> arguments = {}) {
      diagnostics_.push_back({message, site.begin, std::move(arguments)});
      return false;
    };
    if (files_.find(sources_.getFileID(site.begin)) == nullptr)
      return refuse(Message::BundleSystemHeader);
    if (readingsOf(site) != std::ssize(readings) || lengthOf(site) != lengthOf(readings.front()))
      return refuse(Message::BundleSiteVaries);
    if (std::ranges::count_if(recording_.pragmas, [&](auto pragma) { return site.contains(pragma); }) >
        std::ssize(site.directives))
      return refuse(Message::BundleOtherPragma);
    for (const auto& [range, macro] : recording_.expansions)
      for (const char* name : {"__COUNTER__", "__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__"})
        if (site.contains(range.getBegin()) && macro->getName() == name)
          return refuse(Message::BundleChangingMacro, {name});
    return true;
  }

  /// No line moves, unless other code shares the line with a macro.
  std::string replacement(const Site& site, const std::string& path) const {
    const auto [id, offset] = sources_.getDecomposedLoc(site.begin);
    const llvm::StringRef text = sources_.getBufferData(id);
    const llvm::StringRef before = text.take_front(offset).rtrim(" \t");
    const llvm::StringRef after = text.substr(offset + lengthOf(site)).ltrim(" \t\r");
    std::string line = "#include " + includeOperand(files_.find(id)->path, path) + ' ' +
                       asComment(text.substr(offset, lengthOf(site)).rtrim('\r'));
    if (before.ends_with("\n") && !before.drop_back().rtrim('\r').ends_with("\\") && after.starts_with("\n"))
      return line;
    return '\n' + line + "\n#line " + std::to_string(sources_.getPresumedLineNumber(site.end)) + '\n';
  }

  std::string spellingOf(const clang::Token& token) const {
    std::string spelling = preprocessor_.getSpelling(token);
    const clang::SourceLocation place = sources_.getExpansionLoc(token.getLocation());
    if (spelling == '"' + clang::Lexer::Stringify(sources_.getPresumedLoc(place).getFilename()) + '"') // __FILE__
      return codegen::stringLiteral(files_.find(sources_.getFileID(place))->path);
    return spelling;
  }

  /// What the site's macro expands to, with a call for each directive.
  std::string codeOf(const Site& site) const {
    std::string code;
    const auto isFresh = [&] { return code.empty() || code.back() == '\n'; };
    auto directive = site.directives.begin();
    const auto addCalls = [&](std::size_t tokens) {
      for (; directive != site.directives.end() && recording_.directives[*directive].tokensBefore <= tokens;
           ++directive)
        code.append(isFresh() ? "" : "\n").append(calls_[*directive].text) += '\n';
    };
    int depth = 0;
    for (std::size_t at = 0; at < recording_.tokens.size(); ++at) {
      const clang::Token& token = recording_.tokens[at];
      if (sources_.getExpansionLoc(token.getLocation()) != site.begin)
        continue;
      addCalls(at);
      code.append(isFresh() ? "" : " ").append(spellingOf(token));
      depth += (token.is(clang::tok::l_paren) ? 1 : 0) - (token.is(clang::tok::r_paren) ? 1 : 0);
      if (depth <= 0 && token.isOneOf(clang::tok::semi, clang::tok::l_brace, clang::tok::r_brace))
        code += '\n';
    }
    addCalls(recording_.tokens.size());
    return code;
  }

  std::string callFile(const std::vector<Site>& readings, const std::string& guard, const std::string& name) const {
    std::string text = "/* Generated by mdhcc. Runs the nest that follows as a kernel, or else its loop. */\n"
                       "#pragma GCC system_header\n#ifndef " +
                       guard + "\n#error \"compile this file with -include " + std::string(bundle::settingsHeader) +
                       ", as the bundle's CMakeLists.txt does\"\n";
    for (const Site& site : readings) {
      const std::string seen = guard + '_' + name + "_read_" + std::to_string(&site - readings.data() + 1);
      text.append("#elif !defined(").append(seen).append(")\n#define ").append(seen).append("\n");
      text += shielded(preprocessor_, codeOf(site));
    }
    return text + "#else\n#error \"this nest is included more often than when the bundle was made\"\n#endif\n";
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const Recording& recording_;
  std::span<const Call> calls_;
  UserFiles& files_;
  Diagnostics& diagnostics_;
};

} // namespace

bundle::Files insertCalls(clang::Preprocessor& preprocessor, const Recording& recording, std::span<const Call> calls,
                          const std::string& guard, UserFiles& files, Diagnostics& diagnostics) {
  return CallInserter(preprocessor, recording, calls, files, diagnostics).run(guard);
}

std::string copiesFile(const clang::Preprocessor& preprocessor, const std::string& code) {
  return "/* Generated by mdhcc. The functions that regions call, with hooks that keep the host's data current. */\n"
         "#pragma GCC system_header\n" +
         shielded(preprocessor, code);
}

} // namespace mdh::frontend

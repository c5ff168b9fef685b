#include "frontend/plugin/inject.h"

#include "frontend/plugin/pragma.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/Expr.h>
#include <clang/Lex/Preprocessor.h>

namespace mdh::frontend {
namespace {

/// As if `#pragma clang diagnostic` stood at both ends. A system header's silence would not do: it ends where a
/// warning points at the user's next statement, or under -Wsystem-headers.
void silenceWarnings(clang::DiagnosticsEngine& engine, clang::SourceLocation begin, clang::SourceLocation end) {
  engine.pushMappings(begin);
  engine.setSeverityForAll(clang::diag::Flavor::WarningOrError, clang::diag::Severity::Ignored, begin);
  engine.popMappings(end);
}

/// `locate` gives the location of a token from its offset.
std::vector<clang::Token> tokensIn(clang::Preprocessor& preprocessor, clang::FileID file,
                                   const std::function<clang::SourceLocation(unsigned)>& locate) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  std::vector<clang::Token> tokens;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.is(clang::tok::raw_identifier)) {
      const llvm::StringRef name = preprocessor.LookUpIdentifierInfo(token)->getName();
      token.setFlagValue(clang::Token::DisableExpand, name != "_Pragma" && !name.starts_with("__mdh_"));
    }
    token.setLocation(locate(sources.getFileOffset(token.getLocation())));
    token.setFlag(clang::Token::IsReinjected);
    tokens.push_back(token);
  }
  return tokens;
}

/// Each line counts as a macro, since Clang checks no indentation against those.
std::vector<clang::Token> tokensOf(clang::Preprocessor& preprocessor, std::span<const SourceLine> lines,
                                   clang::SourceLocation directive) {
  std::string text = "\n";
  std::vector<unsigned> starts;
  for (const SourceLine& line : lines) {
    text += '\n'; // A note on a line numbers the next.
    starts.push_back(text.size());
    std::ranges::replace_copy(line.text, std::back_inserter(text), '\n', ' ');
    text += '\n';
  }
  clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::FileID file = sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, "<mdh>"),
                                                  clang::SrcMgr::C_System, 0, 0, sources.getExpansionLoc(directive));
  silenceWarnings(preprocessor.getDiagnostics(), sources.getComposedLoc(file, 0), sources.getLocForEndOfFile(file));
  std::vector<clang::SourceLocation> expansions;
  for (const auto& [line, start] : llvm::zip(lines, starts)) {
    sources.AddLineNote(sources.getComposedLoc(file, start - 1), line.number,
                        static_cast<int>(sources.getLineTableFilenameID(line.file)), /*IsFileEntry=*/false,
                        /*IsFileExit=*/false, clang::SrcMgr::C_System);
    const clang::SourceLocation begin = sources.getComposedLoc(file, start);
    expansions.push_back(sources.createExpansionLoc(begin, begin, begin, line.text.size()));
  }
  return tokensIn(preprocessor, file, [&](unsigned offset) {
    const auto line = static_cast<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin() - 1);
    return expansions[line].getLocWithOffset(static_cast<int>(offset - starts[line]));
  });
}

} // namespace

void injectText(clang::Preprocessor& preprocessor, const std::string& text, clang::SourceLocation directive) {
  clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::FileID file =
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, "<mdh>"), clang::SrcMgr::C_System);
  // The text counts as a macro that expands at the directive, which is where debug information then puts it.
  const clang::SourceLocation begin =
      sources.createExpansionLoc(sources.getLocForStartOfFile(file), directive, directive, text.size());
  silenceWarnings(preprocessor.getDiagnostics(), begin, begin.getLocWithOffset(static_cast<int>(text.size())));
  enterTokens(preprocessor, tokensIn(preprocessor, file, [&](unsigned offset) {
                return begin.getLocWithOffset(static_cast<int>(offset));
              }));
}

void defineMacro(clang::Preprocessor& preprocessor, const Macro& macro) {
  clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::FileID file =
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(macro.body, "<mdh>"), clang::SrcMgr::C_System);
  const std::vector<clang::Token> tokens =
      tokensIn(preprocessor, file, [&](unsigned offset) { return sources.getComposedLoc(file, offset); });
  clang::MacroInfo* info = preprocessor.AllocateMacroInfo(tokens.front().getLocation());
  std::vector<clang::IdentifierInfo*> parameters;
  for (const std::string& parameter : macro.parameters) {
    parameters.push_back(preprocessor.getIdentifierInfo(parameter == "..." ? "__VA_ARGS__" : parameter));
    if (parameter == "...")
      info->setIsC99Varargs();
  }
  if (!parameters.empty())
    info->setIsFunctionLike();
  info->setParameterList(parameters, preprocessor.getPreprocessorAllocator());
  info->setTokens(tokens, preprocessor.getPreprocessorAllocator());
  info->setDefinitionEndLoc(tokens.back().getLocation());
  preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(macro.name), info);
}

void injectLines(clang::Preprocessor& preprocessor, std::span<const SourceLine> lines,
                 clang::SourceLocation directive) {
  enterTokens(preprocessor, tokensOf(preprocessor, lines, directive), /*expand=*/true);
}

// Clang has no callback before the end of a file. But the watcher's token is the parser's own, which has not seen it
// yet.
void injectLinesAtEnd(clang::Preprocessor& preprocessor, std::span<const SourceLine> lines, const clang::Token& end) {
  std::vector<clang::Token> tokens = tokensOf(preprocessor, lines, end.getLocation());
  tokens.emplace_back(end).setFlag(clang::Token::IsReinjected);
  enterTokens(preprocessor, tokens, /*expand=*/true);
  preprocessor.Lex(const_cast<clang::Token&>(end));
}

void injectAssembly(clang::ASTContext& context, clang::ASTConsumer& consumer, const std::string& assembly,
                    clang::SourceLocation location) {
  const clang::QualType type = context.getStringLiteralArrayType(context.CharTy, assembly.size());
  auto* literal =
      clang::StringLiteral::Create(context, assembly, clang::StringLiteralKind::Ordinary, false, type, location);
  clang::TranslationUnitDecl* unit = context.getTranslationUnitDecl();
  auto* declaration = clang::FileScopeAsmDecl::Create(context, unit, literal, location, location);
  unit->addDecl(declaration); // A precompiled header keeps only what its unit lists.
  consumer.HandleTopLevelDecl(clang::DeclGroupRef(declaration));
}

} // namespace mdh::frontend

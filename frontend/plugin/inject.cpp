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

} // namespace

void injectText(clang::Preprocessor& preprocessor, const std::string& text, clang::SourceLocation directive) {
  clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::FileID file =
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, "<mdh>"), clang::SrcMgr::C_System);
  // The text counts as a macro that expands at the directive, which is where debug information then puts it.
  const clang::SourceLocation begin =
      sources.createExpansionLoc(sources.getLocForStartOfFile(file), directive, directive, text.size());
  silenceWarnings(preprocessor.getDiagnostics(), begin, begin.getLocWithOffset(static_cast<int>(text.size())));

  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  std::vector<clang::Token> tokens;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.is(clang::tok::raw_identifier))
      preprocessor.LookUpIdentifierInfo(token);
    token.setLocation(begin.getLocWithOffset(static_cast<int>(sources.getFileOffset(token.getLocation()))));
    token.setFlag(clang::Token::IsReinjected);
    tokens.push_back(token);
  }
  enterTokens(preprocessor, tokens);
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

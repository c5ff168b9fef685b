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

/// A system header, in effect, whose one line counts as the directive's.
clang::FileID addBuffer(clang::SourceManager& sources, const std::string& text, clang::SourceLocation directive) {
  const clang::PresumedLoc place = sources.getPresumedLoc(directive);
  const clang::FileID file =
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(" \n" + text, place.getFilename()),
                           clang::SrcMgr::C_System, 0, 0, sources.getExpansionLoc(directive));
  // A line note that names a file costs that file its checksum in the debug information, and assemblers warn unless all
  // files have one or none. So name it only if a line marker has done that already.
  const int name =
      place.getFileID().isValid() ? -1 : static_cast<int>(sources.getLineTableFilenameID(place.getFilename()));
  sources.AddLineNote(sources.getLocForStartOfFile(file), place.getLine(), name, /*IsFileEntry=*/false,
                      /*IsFileExit=*/false, clang::SrcMgr::C_System);
  return file;
}

} // namespace

void injectText(clang::Preprocessor& preprocessor, const std::string& text, clang::SourceLocation directive) {
  clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::FileID file = addBuffer(sources, text, directive);
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  std::vector<clang::Token> tokens;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.is(clang::tok::raw_identifier))
      preprocessor.LookUpIdentifierInfo(token);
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

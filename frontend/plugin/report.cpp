#include "frontend/plugin/report.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>

namespace mdh::frontend {

using Level = clang::DiagnosticIDs::Level;

clang::DiagnosticBuilder startReport(clang::DiagnosticsEngine& engine, Level level, clang::SourceLocation location,
                                     std::string_view format) {
  return engine.Report(location, engine.getDiagnosticIDs()->getCustomDiagID(level, format));
}

void report(clang::DiagnosticsEngine& engine, const Diagnostic& diagnostic) {
  constexpr std::array levels{Level::Error, Level::Warning, Level::Note, Level::Remark};
  const clang::DiagnosticBuilder builder =
      startReport(engine, levels.at(static_cast<std::size_t>(severityOf(diagnostic.message))), diagnostic.location,
                  textOf(diagnostic.message));
  for (const std::string& argument : diagnostic.arguments)
    builder << argument;
  for (const FixIt& fix : diagnostic.fixIts)
    builder << clang::FixItHint::CreateReplacement(fix.range, fix.text);
}

std::string render(const clang::Preprocessor& preprocessor, const clang::DiagnosticOptions& options,
                   const Diagnostics& diagnostics) {
  std::string text;
  llvm::raw_string_ostream out(text);
#if LLVM_VERSION_MAJOR >= 22
  clang::DiagnosticOptions settings = options;
  clang::TextDiagnosticPrinter printer(out, settings);
#else
  const auto settings = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>(options);
  clang::TextDiagnosticPrinter printer(out, settings.get());
#endif
  clang::DiagnosticsEngine engine(preprocessor.getDiagnostics().getDiagnosticIDs(), settings, &printer,
                                  /*ShouldOwnClient=*/false);
  engine.setSourceManager(&preprocessor.getSourceManager());
  printer.BeginSourceFile(preprocessor.getLangOpts(), nullptr);
  for (const Diagnostic& diagnostic : diagnostics)
    report(engine, diagnostic);
  printer.EndSourceFile();
  return text;
}

} // namespace mdh::frontend

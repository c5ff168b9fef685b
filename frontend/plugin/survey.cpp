#include "frontend/plugin/survey.h"

#include "frontend/plugin/collector.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/SaveAndRestore.h>

namespace mdh::frontend {
namespace {

thread_local bool surveying = false;

class SurveyAction : public clang::ASTFrontendAction {
public:
  SurveyAction(Survey& survey, TimeLimit limit, bool isForBundle)
      : survey_(survey), limit_(std::move(limit)), isForBundle_(isForBundle) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    return makeCollector(compiler.getPreprocessor(), survey_, limit_, isForBundle_);
  }

private:
  Survey& survey_;
  TimeLimit limit_;
  bool isForBundle_;
};

/// The same input and language, without anything that prints or writes.
std::shared_ptr<clang::CompilerInvocation> silentInvocation(const clang::CompilerInvocation& outer,
                                                            const clang::FrontendInputFile& input) {
  auto invocation = std::make_shared<clang::CompilerInvocation>(outer);
  invocation->getDependencyOutputOpts() = {};
  invocation->getHeaderSearchOpts().Verbose = false;
  invocation->getPreprocessorOpts().RetainRemappedFileBuffers = true;
  invocation->getLangOpts().SpellChecking = false;

  clang::FrontendOptions& frontend = invocation->getFrontendOpts();
  frontend.Inputs = {input};
  frontend.DisableFree = false;
  frontend.ShowStats = false;
  frontend.StatsFile.clear();

  clang::DiagnosticOptions& diagnostics = invocation->getDiagnosticOpts();
  diagnostics.IgnoreWarnings = true;
  diagnostics.ShowCarets = false; // With them Clang prints "1 error generated".
  diagnostics.VerifyDiagnostics = false;
  diagnostics.DiagnosticLogFile.clear();
  diagnostics.DiagnosticSerializationFile.clear();
  return invocation;
}

/// Standard input and pipes can be read only once.
void shareInput(clang::CompilerInstance& outer, clang::CompilerInstance& nested) {
  nested.setFileManager(&outer.getFileManager());
#if LLVM_VERSION_MAJOR >= 22
  nested.createSourceManager();
#else
  nested.createSourceManager(outer.getFileManager());
#endif
  const clang::SourceManager& sources = outer.getSourceManager();
  if (const clang::OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getMainFileID()))
    nested.getSourceManager().overrideFileContents(*file, sources.getBufferOrFake(sources.getMainFileID()));
}

} // namespace

std::vector<ir::Nest> Survey::irNests() const {
  std::vector<ir::Nest> all;
  all.reserve(nests.size());
  for (const SurveyedNest& nest : nests)
    all.push_back(nest.translation.nest);
  return all;
}

ir::Shapes Survey::shapes() const {
  ir::Shapes all;
  for (const SurveyedNest& nest : nests)
    all.insert(nest.translation.host.shapes.begin(), nest.translation.host.shapes.end());
  return all;
}

Survey surveyInput(clang::CompilerInstance& outer, const clang::FrontendInputFile& input,
                   const PluginOptions& options) {
  const llvm::SaveAndRestore flag(surveying, true);
  Survey survey;
  clang::IgnoringDiagConsumer silence;
#if LLVM_VERSION_MAJOR >= 22
  clang::CompilerInstance nested(silentInvocation(outer.getInvocation(), input), outer.getPCHContainerOperations(),
                                 outer.getModuleCachePtr());
  nested.setVirtualFileSystem(&outer.getVirtualFileSystem());
#else
  clang::CompilerInstance nested(outer.getPCHContainerOperations(), &outer.getModuleCache());
  nested.setInvocation(silentInvocation(outer.getInvocation(), input));
#endif
  nested.createDiagnostics(&silence, /*ShouldOwnClient=*/false);
  shareInput(outer, nested);
  SurveyAction action(
      survey,
      {options.analysisSeconds, {outer.getFrontendOpts().OutputFile, options.output}, &outer.getDiagnosticOpts()},
      options.emitsBundle);
  nested.ExecuteAction(action);
  for (SurveyedNest& nest : survey.nests)
    codegen::permitTensorCores(nest.translation.nest, options.usesTensorCores, options.allowsTf32);
  for (ir::Fusion& fusion : survey.regions.fusions)
    codegen::permitTensorCores(fusion.nest, options.usesTensorCores, options.allowsTf32);
  return survey;
}

bool isSurveying() { return surveying; }

} // namespace mdh::frontend

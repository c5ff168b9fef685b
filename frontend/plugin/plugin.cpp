// The plugin's part in the real parse. At the first directive it surveys the file; at each one it injects a call or a
// region's copy; at the end it reports what the survey found, or adds the kernels. A file without a directive is left
// alone.
#include "frontend/fusion/plan.h"
#include "frontend/plugin/bundle/emit.h"
#include "frontend/plugin/call_text.h"
#include "frontend/plugin/inject.h"
#include "frontend/plugin/kernels.h"
#include "frontend/plugin/options.h"
#include "frontend/plugin/pragma.h"
#include "frontend/plugin/region/hook_text.h"
#include "frontend/plugin/region/render.h"
#include "frontend/plugin/region/shared_statics.h"
#include "frontend/plugin/remark.h"
#include "frontend/plugin/report.h"
#include "frontend/plugin/survey.h"
#include "frontend/plugin/tunings.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/TargetParser/Host.h>

#include <utility>

namespace mdh::frontend {
namespace {

using Level = clang::DiagnosticIDs::Level;

bool producesCode(clang::frontend::ActionKind action) {
  using enum clang::frontend::ActionKind;
  return llvm::is_contained(
      {EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly, EmitCodeGenOnly, EmitObj, GeneratePCH, GenerateModule}, action);
}

/// The object's notes promise control-flow protection for all its code, the kernels included.
std::vector<std::string> targetFlags(const clang::CompilerInstance& compiler) {
  std::vector<std::string> flags{"--target=" + compiler.getTarget().getTriple().str()};
  if (compiler.getCodeGenOpts().CFProtectionBranch || compiler.getCodeGenOpts().CFProtectionReturn)
    flags.emplace_back("-fcf-protection=full");
  if (compiler.getLangOpts().BranchTargetEnforcement || compiler.getLangOpts().hasSignReturnAddress())
    flags.emplace_back("-mbranch-protection=standard");
  return flags;
}

std::optional<Diagnostic> checkLanguageAndTarget(const clang::CompilerInstance& compiler, clang::SourceLocation at) {
  const clang::LangOptions& language = compiler.getLangOpts();
  if (language.CPlusPlus || language.ObjC || language.OpenCL)
    return Diagnostic{Message::DirectiveOutsideC, at};
  const llvm::Triple& target = compiler.getTarget().getTriple();
  const llvm::Triple host(llvm::sys::getProcessTriple());
  if (target.getArch() != host.getArch() || target.getOS() != host.getOS() || target.isX32())
    return Diagnostic{Message::DirectiveForeignTarget, at, {target.str(), host.str()}};
  return std::nullopt;
}

class Consumer : public clang::ASTConsumer {
public:
  Consumer(clang::CompilerInstance& compiler, clang::FrontendInputFile input, PluginOptions options)
      : compiler_(compiler), engine_(compiler.getDiagnostics()), input_(std::move(input)), options_(std::move(options)),
        listener_(compiler.getPreprocessor(), [this](const Pragma& pragma) { onDirective(pragma); }),
        recording_(options_.emitsBundle ? startRecording(compiler.getPreprocessor()) : nullptr) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl* declaration : group)
      if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration))
        shareStatics(*function);
    return true;
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    reportSurvey();
    tunings().report(compiler_, nestDirectives_);
    if (options_.remarks && !engine_.hasErrorOccurred())
      reportRemarks();
    if (!symbolPrefix_.empty() && !engine_.hasErrorOccurred())
      addKernels(context);
    if (options_.emit != nullptr || options_.emitsMlir)
      writeOutput();
    if (recording_ && !engine_.hasErrorOccurred())
      for (const Diagnostic& diagnostic : emitBundle(compiler_, *recording_, survey_, options_, tunings().valid()))
        report(engine_, diagnostic);
  }

private:
  void onDirective(const Pragma& pragma) {
    const clang::SourceLocation location = pragma.location;
    if (const std::optional<Diagnostic> refusal = checkLanguageAndTarget(compiler_, location)) {
      report(engine_, *refusal);
      return;
    }
    if (directives_.empty())
      runSurvey();
    const std::size_t number = directives_.size();
    directives_.push_back(location);
    if (recording_)
      recording_->add(pragma);
    if (number >= survey_.directives.size())
      return;
    const Survey::Directive& directive = survey_.directives[number];
    if (!directive.isRegion)
      nestDirectives_.push_back(location);
    if (symbolPrefix_.empty())
      return;
    if (!directive.isRegion)
      injectText(compiler_.getPreprocessor(), textOf({directive.number, false}), location);
    else if (const Code& copy = survey_.regions.copies[directive.number]; !copy.empty())
      injectLines(compiler_.getPreprocessor(), linesOf(copy), location);
  }

  std::string textOf(const NestCall& call) const {
    const SurveyedNest& nest = survey_.nests[call.nest];
    return callText(nest.translation, nest.registerVariables, symbolPrefix_, call);
  }

  std::vector<SourceLine> linesOf(const Code& code) const {
    return render(code, [&](const NestCall& call) { return textOf(call); });
  }

  void runSurvey() {
    survey_ = surveyInput(compiler_, input_, options_);
    nests_ = survey_.irNests();
    // A tuning was measured on its nest alone, and may well beat the defaults of a fused one.
    std::erase_if(survey_.regions.fusions, [&](const ir::Fusion& fusion) {
      return std::ranges::any_of(fusion.members, [&](std::size_t nest) { return tunings().cover(nests_[nest]); });
    });
    if (nests_.empty() || !producesCode(compiler_.getFrontendOpts().ProgramAction))
      return;
    symbolPrefix_ = symbolPrefixFor(nests_, generatorOptions());
    if (!survey_.regions.nests.empty())
      for (const Macro& macro : hook::macros("__attribute__((__internal_linkage__))"))
        defineMacro(compiler_.getPreprocessor(), macro);
    if (!survey_.regions.functions.empty())
      compiler_.getPreprocessor().setTokenWatcher([this, isDone = false](const clang::Token& token) mutable {
        const clang::SourceManager& sources = compiler_.getSourceManager();
        if (token.is(clang::tok::eof) && sources.isWrittenInMainFile(token.getLocation()) &&
            !std::exchange(isDone, true))
          injectLinesAtEnd(compiler_.getPreprocessor(), linesOf(survey_.regions.functions), token);
      });
  }

  codegen::Options generatorOptions() {
    return {.shapes = survey_.shapes(),
            .tunings = tunings().valid(),
            .printsAtfDirectives = options_.emitsAtfDirectives,
            .regionNests = survey_.regions.nests,
            .fusions = survey_.regions.fusions};
  }

  void reportRemarks() {
    for (std::size_t number = 0; number < nests_.size(); ++number)
      startReport(engine_, Level::Remark, nestDirectives_[number], "%0") << remarkOn(nests_[number], tunings().valid());
    const clang::SourceManager& sources = compiler_.getSourceManager();
    for (auto [remark, file, offset] : survey_.regions.remarks) {
      const clang::FileID id = file != nullptr ? sources.translateFile(file) : sources.getMainFileID();
      remark.location = sources.getComposedLoc(id, offset);
      report(engine_, remark);
    }
    for (const ir::Fusion& one : survey_.regions.fusions)
      report(engine_, {Message::RegionFuses, nestDirectives_[one.members.front()], {fusion::describe(one, nests_)}});
  }

  /// Not before the survey, if there is one.
  const Tunings& tunings() { return tunings_ ? *tunings_ : tunings_.emplace(options_.tuningFile, nests_); }

  /// Waits for the end of the file, since a message may point into a function that follows its nest.
  void reportSurvey() {
    const bool locationsAgree = survey_.endOffset == compiler_.getSourceManager().getNextLocalOffset();
    if (locationsAgree)
      for (const Diagnostic& diagnostic : survey_.diagnostics)
        report(engine_, diagnostic);
    if (directives_.size() != survey_.directives.size() && !engine_.hasErrorOccurred())
      report(engine_, {Message::DirectiveInternalError, directives_.front(), {"two parses of this file differ"}});
  }

  void addKernels(clang::ASTContext& context) {
    std::vector<std::string> flags = targetFlags(compiler_);
    if (!options_.kernelOptimization.empty())
      flags.push_back(options_.kernelOptimization);
    codegen::Options options = generatorOptions();
    options.symbolPrefix = symbolPrefix_;
    Result<std::string> assembly = compileKernels(nests_, options, flags);
    if (!assembly) {
      report(engine_, {Message::DirectiveKernelsFailed, directives_.front(), {assembly.error().message}});
      return;
    }
    if (compiler_.getCodeGenOpts().getInlineAsmDialect() == clang::CodeGenOptions::IAD_Intel)
      *assembly = "\t.att_syntax\n" + *assembly + "\t.intel_syntax noprefix\n";
    injectAssembly(context, compiler_.getASTConsumer(), *assembly, directives_.front());
  }

  std::string exportMlir() {
    std::vector<std::vector<std::string>> spellings;
    for (const SurveyedNest& nest : survey_.nests) {
      spellings.emplace_back();
      for (const HostInterface::Argument& argument : nest.translation.host.arguments)
        spellings.back().push_back(argument.copy ? '&' + argument.copy->variable : argument.expression);
    }
    const auto [text, functions] =
        codegen::mlir::exportNests(nests_, options_.mlirForm.value_or(codegen::mlir::Form::Named), spellings);
    for (std::size_t number = 0; number < functions.size(); ++number)
      if (!functions[number].obstacle.empty())
        report(engine_, {Message::NotInLinalg, nestDirectives_[number], {functions[number].obstacle}});
    return text;
  }

  /// Clang renames the temporary file when the parse ends well. After an error no older output stays, as with -c.
  void writeOutput() {
    const std::string text = engine_.hasErrorOccurred() ? ""
                             : options_.emitsMlir       ? exportMlir()
                                                        : options_.emit(nests_, generatorOptions());
    if (engine_.hasErrorOccurred()) {
      if (options_.output != "-" && llvm::sys::fs::is_regular_file(options_.output))
        std::ignore = llvm::sys::fs::remove(options_.output);
      return;
    }
    if (const auto stream = compiler_.createOutputFile(options_.output, /*Binary=*/false, /*RemoveFileOnSignal=*/true,
                                                       /*UseTemporary=*/true))
      *stream << text;
  }

  clang::CompilerInstance& compiler_;
  clang::DiagnosticsEngine& engine_;
  clang::FrontendInputFile input_;
  PluginOptions options_;
  PragmaListener listener_;
  std::shared_ptr<Recording> recording_; ///< Only for a bundle.
  std::vector<clang::SourceLocation> directives_, nestDirectives_;
  Survey survey_;
  std::vector<ir::Nest> nests_;
  std::optional<Tunings> tunings_;
  std::string symbolPrefix_; ///< Empty unless calls and kernels are wanted.
};

class Action : public clang::PluginASTAction {
protected:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const clang::CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    if (isSurveying())
      return false;
    Result<PluginOptions> options = parsePluginOptions(arguments);
    if (options && options->emitsBundle && producesCode(compiler.getFrontendOpts().ProgramAction))
      options = Error{"a bundle cannot be made together with an object; add '-fsyntax-only'"};
    if (options)
      options_ = *options;
    else
      startReport(compiler.getDiagnostics(), Level::Error, {}, "%0") << options.error().message;
    return static_cast<bool>(options);
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    const auto& inputs = compiler.getFrontendOpts().Inputs;
    const auto* input = llvm::find_if(inputs, [&](const auto& one) { return one.isFile() && one.getFile() == file; });
    return std::make_unique<Consumer>(compiler, input != inputs.end() ? *input : inputs.front(), options_);
  }

private:
  PluginOptions options_;
};

const clang::FrontendPluginRegistry::Add<Action> registration("mdh", "runs marked loop nests as parallel kernels");

} // namespace
} // namespace mdh::frontend

#include "frontend/plugin/bundle/emit.h"

#include "codegen/print/text.h"
#include "frontend/plugin/bundle/assumptions.h"
#include "frontend/plugin/bundle/calls.h"
#include "frontend/plugin/bundle/hidden_statics.h"
#include "frontend/plugin/bundle/settings.h"
#include "frontend/plugin/call_text.h"
#include "frontend/plugin/kernels.h"
#include "frontend/plugin/region/render.h"

#include <clang/Basic/LangStandard.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

namespace mdh::frontend {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> problemWithInput(const clang::CompilerInstance& compiler, const std::string& sourceName) {
  const clang::PreprocessorOptions& options = compiler.getPreprocessorOpts();
  if (!sourceName.ends_with(".c"))
    return "a bundle needs a source file whose name ends in '.c'";
  if (!bundle::isPlainPath(sourceName))
    return "CMake cannot build a file named '" + sourceName + "'; rename it";
  if (!options.ImplicitPCHInclude.empty() || compiler.getLangOpts().Modules)
    return "a bundle needs the text of its headers; build it without precompiled headers and modules";
  if (!options.MacroIncludes.empty())
    return "a bundle cannot keep '-imacros'; use '-include'";
  return std::nullopt;
}

/// The user's flags that change what the source means, as both gcc and Clang spell them.
void addLanguageFlags(const clang::CompilerInstance& compiler, bundle::Recipe& recipe) {
  const clang::LangOptions& language = compiler.getLangOpts();
  // A call declares variables in a `for`, which needs C99.
  const char* year = language.C23 ? "2x" : language.C17 ? "17" : language.C11 ? "11" : "99";
  recipe.sourceFlags.push_back(std::string(language.GNUMode ? "-std=gnu" : "-std=c") + year);
  const std::initializer_list<std::pair<bool, const char*>> flags{
      {language.GNUInline, "-fgnu89-inline"},
      {!language.CharIsSigned, "-funsigned-char"},
      {language.ShortEnums, "-fshort-enums"},
      {language.isSignedOverflowDefined(), "-fwrapv"},
      {language.MicrosoftExt, "-fms-extensions"},
      {compiler.getCodeGenOpts().RelaxedAliasing && compiler.getCodeGenOpts().OptimizationLevel > 0,
       "-fno-strict-aliasing"},
      {language.POSIXThreads, "-pthread"},
      {language.OpenMP != 0, "-fopenmp"},
  };
  for (const auto& [isSet, flag] : flags)
    if (isSet)
      recipe.sourceFlags.emplace_back(flag);
  if (language.PackStruct != 0)
    recipe.sourceFlags.push_back("-fpack-struct=" + std::to_string(language.PackStruct));
  if (language.POSIXThreads)
    recipe.linkFlags.emplace_back("-pthread");
  if (language.OpenMP != 0)
    recipe.linkFlags.emplace_back("-fopenmp");
}

class Bundler {
public:
  Bundler(clang::CompilerInstance& compiler, const Recording& recording, const Survey& survey, bundle::Recipe recipe,
          std::span<const codegen::Tuning> tunings)
      : compiler_(compiler), recording_(recording), survey_(survey), recipe_(std::move(recipe)),
        options_{.sourceFolder = bundle::kernelFolder,
                 .tunings = tunings,
                 .regionNests = survey.regions.nests,
                 .fusions = survey.regions.fusions},
        files_(compiler.getSourceManager(), recording, recipe_.sourceName, diagnostics_) {
    for (const SurveyedNest& nest : survey.nests) {
      nests_.push_back(nest.translation.nest);
      options_.shapes.insert(nest.translation.host.shapes.begin(), nest.translation.host.shapes.end());
    }
    // Two files may take equal nests from one header.
    options_.symbolPrefix = prefix_ =
        symbolPrefixFor(nests_, options_) + '_' + codegen::identifierFrom(fs::path(recipe_.sourceName).stem().string());
    statics_.emplace(compiler.getASTContext(), prefix_);
  }

  Diagnostics write(const std::string& folder) {
    addLanguageFlags(compiler_, recipe_);
    addHostCode();
    if (!diagnostics_.empty())
      return diagnostics_;
    recipe_.unit = codegen::generate(nests_, options_);
    recipe_.unit.host += descriptorAccessors(recipe_.unit, prefix_);
    if (const std::optional<Error> error = bundle::writeFolder(bundle::assemble(recipe_), folder, inputs()))
      return {{Message::BundleFailed, {}, {error->message}}};
    return {};
  }

private:
  void addHostCode() {
    std::vector<clang::SourceRange> ranges = survey_.regions.ranges;
    for (const SurveyedNest& nest : survey_.nests) {
      Assumptions assumptions = assumptionsOf(compiler_.getASTContext(), nest.function, nest.loop);
      ranges.insert(ranges.end(), assumptions.ranges.begin(), assumptions.ranges.end());
      assertions_.push_back(std::move(assumptions.assertions));
    }
    std::vector<Call> calls;
    for (const auto& [directive, recorded] : llvm::zip(survey_.directives, recording_.directives)) {
      calls.push_back(directive.isRegion ? Call{"region", textOf(survey_.regions.copies[directive.number])}
                                         : Call{nests_[directive.number].name, textOf({directive.number, false})});
      ranges.emplace_back(recorded.begin, recorded.end);
    }
    clang::Preprocessor& preprocessor = compiler_.getPreprocessor();
    const std::string guard = prefix_ + "_settings";
    recipe_.host = insertCalls(preprocessor, recording_, calls, guard, files_, diagnostics_);
    recipe_.host.merge(files_.texts());
    if (!survey_.regions.functions.empty())
      includeAtEnd("copies.inc", copiesFile(preprocessor, textOf(survey_.regions.functions)));
    if (const std::string definitions = statics_->definitions(); !definitions.empty())
      includeAtEnd("statics.inc", definitions);
    const MacroUses uses = findMacroUses(preprocessor, recording_, files_, ranges);
    recipe_.host[std::string(bundle::settingsHeader)] = settingsText(preprocessor, recording_, files_, uses, guard);
    if (uses.tested.contains("NDEBUG")) // CMake's build types set it unasked.
      recipe_.sourceFlags.emplace_back("-UNDEBUG");
  }

  std::string textOf(const NestCall& call) {
    const SurveyedNest& nest = survey_.nests[call.nest];
    return statics_->redirect(
        callText(nest.translation, nest.registerVariables, prefix_, call, assertions_[call.nest]));
  }

  std::string textOf(const Code& code) {
    const auto linkageOf = [&](const CopyLinkage& copy) {
      return "__asm__(" + codegen::stringLiteral(prefix_ + "_copy_of_" + copy.function) +
             R"() __attribute__((__visibility__("hidden"))))";
    };
    std::string text;
    for (const SourceLine& line : render(code, {[&](const NestCall& call) { return textOf(call); }, linkageOf}))
      text.append(text.empty() ? "" : "\n").append(line.text);
    return text;
  }

  void includeAtEnd(const std::string& name, const std::string& text) {
    const std::string path = std::string(bundle::ownFolder) + '/' + name;
    recipe_.host[path] = text;
    // The source's last line may lack its end, or end in a backslash.
    recipe_.host[recipe_.sourceName] += "\n\n#include " + includeOperand(recipe_.sourceName, path) + '\n';
  }

  std::vector<fs::path> inputs() const {
    std::vector<fs::path> paths;
    for (const clang::FileID id : recording_.files)
      if (const clang::OptionalFileEntryRef file = compiler_.getSourceManager().getFileEntryRefForID(id))
        paths.emplace_back(file->getName().str());
    return paths;
  }

  clang::CompilerInstance& compiler_;
  const Recording& recording_;
  const Survey& survey_;
  bundle::Recipe recipe_;
  codegen::Options options_;
  Diagnostics diagnostics_;
  UserFiles files_;
  std::vector<ir::Nest> nests_;
  std::vector<std::vector<std::string>> assertions_; ///< For each nest.
  std::optional<HiddenStatics> statics_;
  std::string prefix_;
};

} // namespace

Diagnostics emitBundle(clang::CompilerInstance& compiler, const Recording& recording, const Survey& survey,
                       const PluginOptions& options, std::span<const codegen::Tuning> tunings) {
  const clang::SourceManager& sources = compiler.getSourceManager();
  const clang::OptionalFileEntryRef source = sources.getFileEntryRefForID(sources.getMainFileID());
  const std::string sourceName = source ? fs::path(source->getName().str()).filename() : "";
  if (const std::optional<std::string> problem = problemWithInput(compiler, sourceName))
    return {{Message::BundleFailed, {}, {*problem}}};
  return Bundler(compiler, recording, survey, {.sourceName = sourceName, .runtimeFolder = options.bundleRuntime},
                 tunings)
      .write(options.output);
}

} // namespace mdh::frontend

#include "frontend/plugin/bundle/recording.h"

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include <utility>

namespace mdh::frontend {
namespace {

class Recorder : public clang::PPCallbacks {
public:
  Recorder(const clang::SourceManager& sources, std::shared_ptr<Recording> recording)
      : sources_(sources), recording_(std::move(recording)) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason reason, clang::SrcMgr::CharacteristicKind /*kind*/,
                   clang::FileID /*previous*/) override {
    const clang::FileID file = sources_.getFileID(location);
    if (reason == EnterFile && location == sources_.getLocForStartOfFile(file)) // Not so at a line marker.
      recording_->files.push_back(file);
  }

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& /*keyword*/, llvm::StringRef name,
                          bool isAngled, clang::CharSourceRange nameRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*searchPath*/, llvm::StringRef /*relativePath*/,
                          const clang::Module* /*module*/, bool /*isImported*/,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (file)
      recording_->includes.push_back({hash, nameRange, name.str(), isAngled, isSystem(kind), *file});
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/, clang::SourceRange range,
                    const clang::MacroArgs* /*arguments*/) override {
    recording_->expansions.push_back({sources_.getExpansionRange(range).getAsRange(), name.getIdentifierInfo()});
  }

  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind /*introducer*/) override {
    recording_->pragmas.push_back(sources_.getExpansionLoc(location));
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*endif*/) override {
    recording_->skipped.push_back(range);
  }

private:
  const clang::SourceManager& sources_;
  std::shared_ptr<Recording> recording_;
};

} // namespace

std::shared_ptr<Recording> startRecording(clang::Preprocessor& preprocessor) {
  auto recording = std::make_shared<Recording>();
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(preprocessor.getSourceManager(), recording));
  preprocessor.setTokenWatcher([recording](const clang::Token& token) {
    if (!token.isAnnotation() && token.getLocation().isMacroID())
      recording->tokens.push_back(token);
  });
  return recording;
}

} // namespace mdh::frontend

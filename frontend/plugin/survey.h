// The nested parse. A nest can be translated only when the whole file is known, but its call must be in place before
// Clang parses its loop. So the first directive starts a second, silent parse of the same input.
#pragma once

#include "frontend/diagnostics.h"
#include "frontend/plugin/options.h"
#include "frontend/plugin/region/regions.h"
#include "frontend/translate.h"

#include <set>
#include <string>
#include <vector>

namespace clang {
class CompilerInstance;
class FrontendInputFile;
} // namespace clang

namespace mdh::frontend {

struct SurveyedNest {
  Translation translation;
  std::set<std::string> registerVariables; ///< Those visible at the directive.
  clang::SourceLocation function, loop;
};

/// Empty if the file has ordinary errors, which the real parse will report.
struct Survey {
  /// Two parses of one input number their locations alike. So these hold in the real parse too, provided that it gains
  /// no injected text. It then ends at the same `endOffset`.
  Diagnostics diagnostics;
  clang::SourceLocation::UIntTy endOffset = 0;
  /// The rest is empty if there are diagnostics.
  struct Directive {
    bool isRegion = false;
    std::size_t number = 0; ///< Among the nests, or the regions.
  };
  std::vector<Directive> directives = {};
  std::vector<SurveyedNest> nests = {};
  Regions regions = {};

  std::vector<ir::Nest> irNests() const;
  ir::Shapes shapes() const; ///< Of all nests.
};

Survey surveyInput(clang::CompilerInstance& outer, const clang::FrontendInputFile& input, const PluginOptions& options);

/// Clang starts the plugin in the nested parse too, where it must do nothing.
bool isSurveying();

} // namespace mdh::frontend

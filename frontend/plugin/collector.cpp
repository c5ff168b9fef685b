#include "frontend/plugin/collector.h"

#include "frontend/plugin/advice.h"
#include "frontend/plugin/region/copies.h"
#include "frontend/plugin/report.h"
#include "frontend/plugin/resolve.h"
#include "frontend/plugin/watchdog.h"
#include "ir/verify.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/Stmt.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>
#include <utility>

namespace mdh::frontend {
namespace {

/// One directive on its way to a nest. It stops at its first errors.
struct Site {
  Pragma pragma;
  Diagnostics diagnostics = {};
  std::optional<DirectiveSyntax> syntax = {};
  clang::SourceLocation next = {}; ///< Of the token after it; invalid at the end of the file.
  const clang::FunctionDecl* function = nullptr;
  const clang::ForStmt* loop = nullptr;
  std::optional<Directive> directive = {};
  std::set<std::string> registerVariables = {};
  bool holdsDirective = false;
  const clang::Stmt* regionBody = nullptr;

  bool isRegion() const { return syntax && syntax->isRegion; }
  void refuse(Message message, std::vector<std::string> arguments = {}) {
    diagnostics.push_back({message, pragma.location, std::move(arguments)});
  }
  void refuseAsMisplaced(Message message) {
    refuse(message);
    if (next.isValid())
      diagnostics.push_back({Message::DirectiveFollowedBy, next});
  }
  void noteOther(const Site& other) { diagnostics.push_back({Message::DirectiveOther, other.pragma.location}); }
};

std::set<std::string> registerVariablesAt(const std::vector<Local>& locals, std::optional<std::size_t> latest) {
  std::set<std::string> names;
  for (; latest; latest = locals[*latest].previous)
    if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(locals[*latest].declaration))
      if (variable->getStorageClass() == clang::SC_Register)
        names.insert(variable->getNameAsString());
  return names;
}

class Collector : public clang::SemaConsumer {
public:
  Collector(clang::Preprocessor& preprocessor, Survey& survey, TimeLimit limit, bool isForBundle)
      : preprocessor_(preprocessor), survey_(survey), limit_(std::move(limit)), isForBundle_(isForBundle),
        listener_(preprocessor, [this](Pragma pragma) { addSite(std::move(pragma)); }) {
    preprocessor.setTokenWatcher([this](const clang::Token& token) {
      if (!isResolving_)
        tokens_.push_back(token);
      for (; followed_ < sites_.size(); ++followed_)
        if (token.isNot(clang::tok::eof))
          sites_[followed_].next = token.getLocation();
    });
  }

  void InitializeSema(clang::Sema& sema) override { sema_ = &sema; }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    if (preprocessor_.getDiagnostics().hasErrorOccurred())
      return false;
    for (clang::Decl* declaration : group)
      if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration))
        if (function->doesThisDeclarationHaveABody() && placed_ < followed_)
          placeSites(*function);
    return true;
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    survey_.endOffset = context.getSourceManager().getNextLocalOffset();
    reserveNames();
    Watchdog watchdog(std::chrono::seconds(limit_.seconds), limit_.outputs);
    for (Site& site : sites_) {
      if (site.isRegion())
        finishRegion(site);
      else
        finish(site, context, watchdog);
      watchdog.remember(textOf(site.diagnostics));
      survey_.diagnostics.insert(survey_.diagnostics.end(), site.diagnostics.begin(), site.diagnostics.end());
    }
    if (survey_.diagnostics.empty() && !regions_.empty()) {
      watchdog.start(
          textOf({{Message::AnalysisTooSlow, regions_.front().directive, {std::to_string(limit_.seconds)}}}));
      copyAllRegions();
    }
    if (!survey_.diagnostics.empty())
      survey_ = {std::move(survey_.diagnostics), survey_.endOffset};
  }

private:
  void addSite(Pragma pragma) {
    Site& site = sites_.emplace_back(Site{std::move(pragma)});
    site.syntax = parseDirective(site.pragma.plainTokens, site.pragma.end, site.diagnostics);
  }

  void placeSites(clang::FunctionDecl& function) {
    const std::span<Site> sites = std::span(sites_).subspan(placed_, followed_ - placed_);
    placed_ = followed_;
    const llvm::SaveAndRestore resolving(isResolving_, true);
    std::vector<clang::SourceLocation> marked, regions;
    for (const Site& site : sites)
      if (site.syntax)
        (site.isRegion() ? regions : marked).push_back(site.next);
    const Placements placements = findLoops(function, marked, regions);
    for (Site& site : sites) {
      if (site.isRegion()) {
        placeRegion(site, function, placements);
        continue;
      }
      const auto found = placements.loops.find(site.next);
      if (!site.syntax || found == placements.loops.end() || !claimLoop(site, found->second))
        continue;
      site.function = &function;
      site.registerVariables = registerVariablesAt(placements.locals, found->second.latestLocal);
      site.directive = resolveDirective(*sema_, function, site.pragma, *site.syntax, placements.locals, found->second,
                                        site.diagnostics);
    }
  }

  void placeRegion(Site& site, const clang::FunctionDecl& function, const Placements& placements) {
    const auto found = placements.blocks.find(site.next);
    if (found == placements.blocks.end())
      return;
    const auto& [body, enclosingNest, isOpenMpLoop] = found->second;
    site.function = &function;
    site.regionBody = body;
    const auto owner = owners_.find(enclosingNest != nullptr ? enclosingNest : llvm::dyn_cast<clang::ForStmt>(body));
    if (owner != owners_.end()) {
      site.refuse(Message::RegionInNest);
      site.noteOther(sites_[owner->second]);
    } else if (isOpenMpLoop) {
      site.refuse(Message::DirectiveOnOpenMpLoop);
    }
  }

  bool claimLoop(Site& site, const Placement& placement) {
    site.loop = placement.loop;
    const auto [owner, isFirst] = owners_.emplace(site.loop, &site - sites_.data());
    if (!isFirst) {
      site.refuse(Message::DirectiveTwice);
      site.noteOther(sites_[owner->second]);
    } else if (placement.enclosingNest != nullptr) {
      site.refuse(Message::DirectiveNested);
      Site& outer = sites_[owners_.at(placement.enclosingNest)];
      site.noteOther(outer);
      outer.holdsDirective = true;
    } else if (placement.isOpenMpLoop) {
      site.refuse(Message::DirectiveOnOpenMpLoop);
    }
    return site.diagnostics.empty();
  }

  /// The users' names come first, so that a made-up one never takes theirs.
  void reserveNames() {
    for (Site& site : sites_) {
      if (!site.directive || !site.syntax || !site.syntax->name)
        continue;
      if (const auto [other, isNew] = names_.emplace(site.directive->name, &site); !isNew) {
        site.diagnostics.push_back(
            {Message::DirectiveNameTaken, site.pragma.plainTokens[*site.syntax->name].location, {other->first}});
        site.noteOther(*other->second);
      }
    }
  }

  std::string makeName(const Site& site, unsigned line) {
    const std::string stem = site.function->getNameAsString() + "_" + std::to_string(line);
    std::string name = stem;
    for (int count = 2; !names_.emplace(name, &site).second; ++count)
      name = stem + "_" + std::to_string(count);
    return name;
  }

  std::string textOf(const Diagnostics& diagnostics) const {
    return diagnostics.empty() ? "" : render(preprocessor_, *limit_.style, diagnostics);
  }

  void finishRegion(Site& site) {
    if (site.regionBody == nullptr)
      site.refuseAsMisplaced(Message::RegionNotBeforeBlock);
    survey_.directives.push_back({true, regions_.size()});
    regions_.push_back({site.pragma.location, site.function, site.regionBody});
  }

  void copyAllRegions() {
    NestsByLoop nests;
    for (std::size_t at = 0; at < sites_.size(); ++at)
      if (const auto [isRegion, number] = survey_.directives[at]; !isRegion)
        nests[sites_[at].loop] = {number, &survey_.nests[number].translation};
    try {
      const Tokens tokens(preprocessor_, std::move(tokens_));
      survey_.regions = copyRegions({regions_, tokens, nests, facts_, isForBundle_}, survey_.diagnostics);
    } catch (const std::exception& error) {
      survey_.diagnostics.push_back({Message::DirectiveInternalError, regions_.front().directive, {error.what()}});
    }
  }

  void finish(Site& site, clang::ASTContext& context, Watchdog& watchdog) {
    if (!site.diagnostics.empty())
      return;
    if (!site.directive || !site.syntax) {
      site.refuseAsMisplaced(Message::DirectiveNotBeforeFor);
      return;
    }
    watchdog.start(textOf({{Message::AnalysisTooSlow, site.pragma.location, {std::to_string(limit_.seconds)}}}));
    std::optional<Translation> translation =
        translate(context, facts_, *site.function, *site.loop, *site.directive, site.diagnostics);
    if (!translation) {
      if (site.diagnostics.empty())
        site.refuse(Message::DirectiveInternalError, {"the nest was refused without a reason"});
      watchdog.start(textOf(site.diagnostics));
      if (!site.holdsDirective)
        advise({context, facts_, *site.function, *site.loop, *site.directive, {context, site.pragma, *site.syntax}},
               site.diagnostics);
      return;
    }
    ir::Nest& nest = translation->nest;
    const clang::PresumedLoc place = context.getSourceManager().getPresumedLoc(site.pragma.location);
    nest.location = llvm::sys::path::filename(place.getFilename()).str() + ":" + std::to_string(place.getLine());
    nest.name = site.directive->name.empty() ? makeName(site, place.getLine()) : site.directive->name;
    survey_.directives.push_back({false, survey_.nests.size()});
    if (const std::optional<Error> error = ir::verify(nest))
      site.refuse(Message::DirectiveInternalError, {error->message});
    else
      survey_.nests.push_back({std::move(*translation), std::move(site.registerVariables), site.function->getLocation(),
                               site.loop->getBeginLoc()});
  }

  clang::Preprocessor& preprocessor_;
  clang::Sema* sema_ = nullptr;
  Survey& survey_;
  TimeLimit limit_;
  bool isForBundle_;
  FactsByFunction facts_;
  PragmaListener listener_;
  std::vector<Site> sites_;
  std::vector<PlacedRegion> regions_;
  std::vector<clang::Token> tokens_;
  bool isResolving_ = false; ///< The tokens now come from a directive, not from the file.
  std::size_t followed_ = 0; ///< The sites before this one know their next token.
  std::size_t placed_ = 0;   ///< The sites before this one have been looked for in their function.
  std::map<const clang::ForStmt*, std::size_t> owners_;
  std::map<std::string, const Site*> names_;
};

} // namespace

std::unique_ptr<clang::ASTConsumer> makeCollector(clang::Preprocessor& preprocessor, Survey& survey, TimeLimit limit,
                                                  bool isForBundle) {
  return std::make_unique<Collector>(preprocessor, survey, std::move(limit), isForBundle);
}

} // namespace mdh::frontend

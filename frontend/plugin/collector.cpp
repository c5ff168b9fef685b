#include "frontend/plugin/collector.h"

#include "frontend/plugin/advice.h"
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

  void refuse(Message message, std::vector<std::string> arguments = {}) {
    diagnostics.push_back({message, pragma.location, std::move(arguments)});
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
  Collector(clang::Preprocessor& preprocessor, Survey& survey, TimeLimit limit)
      : preprocessor_(preprocessor), survey_(survey), limit_(std::move(limit)),
        listener_(preprocessor, [this](Pragma pragma) { addSite(std::move(pragma)); }) {
    preprocessor.setTokenWatcher([this](const clang::Token& token) {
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
      finish(site, context, watchdog);
      watchdog.remember(textOf(site.diagnostics));
      survey_.diagnostics.insert(survey_.diagnostics.end(), site.diagnostics.begin(), site.diagnostics.end());
    }
    if (!survey_.diagnostics.empty())
      survey_.nests.clear();
  }

private:
  void addSite(Pragma pragma) {
    Site& site = sites_.emplace_back(Site{std::move(pragma)});
    site.syntax = parseDirective(site.pragma.plainTokens, site.pragma.end, site.diagnostics);
  }

  void placeSites(clang::FunctionDecl& function) {
    const std::span<Site> sites = std::span(sites_).subspan(placed_, followed_ - placed_);
    placed_ = followed_;
    std::vector<clang::SourceLocation> marked;
    for (const Site& site : sites)
      if (site.syntax)
        marked.push_back(site.next);
    const Placements placements = findLoops(function, marked);
    for (Site& site : sites) {
      const auto found = placements.loops.find(site.next);
      if (!site.syntax || found == placements.loops.end() || !claimLoop(site, found->second))
        continue;
      site.function = &function;
      site.registerVariables = registerVariablesAt(placements.locals, found->second.latestLocal);
      site.directive = resolveDirective(*sema_, function, site.pragma, *site.syntax, placements.locals, found->second,
                                        site.diagnostics);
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

  void finish(Site& site, clang::ASTContext& context, Watchdog& watchdog) {
    if (!site.diagnostics.empty())
      return;
    if (!site.directive || !site.syntax) {
      site.refuse(Message::DirectiveNotBeforeFor);
      if (site.next.isValid())
        site.diagnostics.push_back({Message::DirectiveFollowedBy, site.next});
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
  FactsByFunction facts_;
  PragmaListener listener_;
  std::vector<Site> sites_;
  std::size_t followed_ = 0; ///< The sites before this one know their next token.
  std::size_t placed_ = 0;   ///< The sites before this one have been looked for in their function.
  std::map<const clang::ForStmt*, std::size_t> owners_;
  std::map<std::string, const Site*> names_;
};

} // namespace

std::unique_ptr<clang::ASTConsumer> makeCollector(clang::Preprocessor& preprocessor, Survey& survey, TimeLimit limit) {
  return std::make_unique<Collector>(preprocessor, survey, std::move(limit));
}

} // namespace mdh::frontend

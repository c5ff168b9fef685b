#include "frontend/plugin/region/copies.h"

#include "frontend/plugin/region/function_copies.h"
#include "frontend/plugin/region/sequences.h"
#include "frontend/plugin/region/shared_statics.h"
#include "ir/walk.h"

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

/// Some nests make the host go through an array before each call.
std::optional<Diagnostic> remarkOnHostPass(const ir::Nest& nest, clang::SourceLocation place) {
  if (!nest.rowBuffers.empty())
    return Diagnostic{Message::WriteBackForRows, place, {nest.rowBuffers.front().buffer->name}};
  std::set<std::string> arrays;
  ir::forEachStmt(nest.setup, [&](const ir::Stmt& stmt) {
    if (const auto* loop = stmt.as<ir::For>())
      ir::forEachNode(loop->body, [&](const ir::Expr& node) {
        if (const auto* load = node.as<ir::Load>(); load != nullptr && load->buffer->memory == ir::Memory::Argument)
          arrays.insert(load->buffer->name);
      });
  });
  if (arrays.empty())
    return std::nullopt;
  return Diagnostic{Message::WriteBackOfSubscripts, place, {llvm::join(arrays, "' and '")}};
}

class Copier {
public:
  Copier(const RegionSources& sources, Diagnostics& diagnostics)
      : sources_(sources), tokens_(sources.tokens), diagnostics_(diagnostics), functions_(sources) {}

  Regions run() {
    for (const PlacedRegion& region : sources_.regions)
      result_.copies.push_back(canCopy(region) ? copy(region) : Code());
    for (const clang::FunctionDecl* function : called_) {
      llvm::append_range(result_.functions, functions_.copyOf(*function));
      result_.ranges.push_back(function->getSourceRange());
      addRemarks(functions_.hooksOf(*function).remarks);
    }
    std::vector<ir::Nest> nests(sources_.nests.size());
    std::vector<const clang::Stmt*> loops(nests.size());
    for (const auto& [loop, placed] : sources_.nests) {
      nests[placed.number] = placed.translation->nest;
      loops[placed.number] = loop;
    }
    for (const std::size_t number : result_.nests)
      if (const std::optional<Diagnostic> remark = remarkOnHostPass(nests[number], loops[number]->getBeginLoc()))
        addRemarks({*remark});
    result_.fusions = fusion::planFusions(nests, sequences_);
    return std::move(result_);
  }

private:
  bool canCopy(const PlacedRegion& region) {
    const std::size_t errors = diagnostics_.size();
    const Stretch stretch = tokens_.of(*region.body, true);
    if (const std::optional<clang::SourceLocation> pragma = tokens_.findLostPragma(stretch))
      diagnostics_.push_back({Message::RegionHoldsPragma, *pragma});
    if (const std::optional<clang::SourceLocation> name = tokens_.findClangsOwn(stretch); name && sources_.isForBundle)
      diagnostics_.push_back({Message::BundleCompilersMacro, *name});
    if (const clang::Stmt* jump = findComputedJump(*region.body))
      diagnostics_.push_back({Message::RegionComputedJump, jump->getBeginLoc()});
    // Such a jump runs the user's own text, which has no hooks.
    const std::vector<const clang::VarDecl*> statics = uniqueStaticsIn(*region.body);
    for (const auto& [jump, label] : jumpsIn(*region.function->getBody()))
      if (!statics.empty() && errors == diagnostics_.size() && !stretch.holds(tokens_.at(jump->getBeginLoc())) &&
          stretch.holds(tokens_.at(label->getBeginLoc())))
        diagnostics_.push_back(
            {Message::RegionEnteredWithStatic, jump->getBeginLoc(), {statics[0]->getNameAsString()}});
    if (errors == diagnostics_.size())
      return true;
    diagnostics_.push_back({Message::InThisRegion, region.directive});
    return false;
  }

  Code copy(const PlacedRegion& region) {
    Hooked hooked = functions_.hook(*region.body, *region.function);
    std::set<std::size_t> nests = hooked.nests;
    std::set<const clang::Stmt*> finishing = hooked.finishing;
    std::set<const clang::FunctionDecl*> starters;
    llvm::SetVector<const clang::FunctionDecl*> callees;
    addInOrder(hooked.callees, callees);
    for (std::size_t next = 0; next < callees.size(); ++next) {
      const Hooked& inner = functions_.hooksOf(*callees[next]);
      nests.insert(inner.nests.begin(), inner.nests.end());
      finishing.insert(inner.finishing.begin(), inner.finishing.end());
      if (inner.mayStartNests)
        starters.insert(callees[next]);
      addInOrder(inner.callees, callees);
    }
    addRemarks({nests.empty() ? Diagnostic{Message::RegionWithoutNests, region.directive}
                              : Diagnostic{Message::RegionCovers,
                                           region.directive,
                                           {std::to_string(nests.size()) + (nests.size() == 1 ? " nest" : " nests")}}});
    addRemarks(hooked.remarks);
    if (nests.empty())
      return {};
    result_.nests.merge(nests);
    result_.ranges.push_back(region.body->getSourceRange());
    called_.insert(callees.begin(), callees.end());
    llvm::append_range(sequences_, sequencesIn(*region.body, {sources_.nests, starters, finishing}));

    const Stretch stretch = tokens_.of(*region.body, true);
    separateLabels(*region.body, hooked.edits);
    hooked.edits.wrap(stretch, {"if (1) { __mdh_hooks __mdh_guard_region"}, " } else");
    return hooked.edits.apply(tokens_, stretch);
  }

  /// The output must not depend on addresses.
  void addInOrder(const std::set<const clang::FunctionDecl*>& functions,
                  llvm::SetVector<const clang::FunctionDecl*>& all) const {
    std::vector<const clang::FunctionDecl*> sorted(functions.begin(), functions.end());
    std::ranges::sort(sorted, {}, [&](const clang::FunctionDecl* one) { return tokens_.at(one->getLocation()); });
    all.insert(sorted.begin(), sorted.end());
  }

  /// The copy gets labels of its own, and none of a `switch` around the region.
  void separateLabels(const clang::Stmt& body, Edits& edits) const {
    const Stretch stretch = tokens_.of(body, true);
    const auto rename = [&](const clang::LabelDecl& label, clang::SourceLocation place) {
      const std::size_t target = tokens_.at(label.getStmt()->getIdentLoc());
      if (stretch.holds(target))
        edits.replace({tokens_.at(place), tokens_.at(place)},
                      {"__mdh_label_" + std::to_string(stretch.first) + '_' + std::to_string(target)});
    };
    std::set<const clang::Stmt*> ownCases;
    for (const auto& [jump, label] : jumpsIn(body))
      ownCases.insert(label);
    walkAll(body, [&](const clang::Stmt& stmt) {
      if (const auto* attributed = dyn_cast<clang::AttributedStmt>(&stmt);
          attributed && llvm::isa<clang::NullStmt>(attributed->getSubStmt()))
        edits.replace({tokens_.at(stmt.getBeginLoc()), tokens_.of(stmt).last}, {";"}); // `fallthrough` needs its label.
      else if (const auto* label = dyn_cast<clang::LabelStmt>(&stmt))
        rename(*label->getDecl(), label->getIdentLoc());
      else if (const auto* leap = dyn_cast<clang::GotoStmt>(&stmt))
        rename(*leap->getLabel(), leap->getLabelLoc());
      else if (const auto* one = dyn_cast<clang::SwitchCase>(&stmt); one != nullptr && !ownCases.contains(one))
        edits.replace({tokens_.at(one->getKeywordLoc()), tokens_.at(one->getColonLoc())}, {});
      else if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
        for (const clang::Decl* declaration : group->decls())
          if (const auto* local = dyn_cast<clang::LabelDecl>(declaration); local != nullptr && local->getStmt())
            renameDeclared(*local, *group, rename);
      return true;
    });
  }

  /// A `__label__` takes the location of its statement.
  void renameDeclared(const clang::LabelDecl& label, const clang::DeclStmt& group, const auto& rename) const {
    for (std::size_t at = tokens_.of(group).first; at < tokens_.of(group).last; ++at)
      if (tokens_[at].getIdentifierInfo() == label.getIdentifier())
        rename(label, tokens_[at].getLocation());
  }

  void addRemarks(const Diagnostics& remarks) {
    const clang::SourceManager& sources = tokens_.preprocessor().getSourceManager();
    for (const Diagnostic& remark : remarks) {
      const auto [file, offset] = sources.getDecomposedExpansionLoc(remark.location);
      if (remarked_.emplace(remark.location, remark.message).second)
        result_.remarks.push_back({{remark.message, {}, remark.arguments}, sources.getFileEntryForID(file), offset});
    }
  }

  const RegionSources& sources_;
  const Tokens& tokens_;
  Diagnostics& diagnostics_;
  FunctionCopies functions_;
  llvm::SetVector<const clang::FunctionDecl*> called_;
  std::vector<fusion::Sequence> sequences_;
  std::set<std::pair<clang::SourceLocation, Message>> remarked_;
  Regions result_;
};

} // namespace

Regions copyRegions(const RegionSources& sources, Diagnostics& diagnostics) {
  return Copier(sources, diagnostics).run();
}

} // namespace mdh::frontend

#include "frontend/plugin/region/sequences.h"

#include "frontend/plugin/region/library_calls.h"
#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringExtras.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

/// Calls are followed as if inlined, which could take exponential time.
constexpr std::size_t mostCalls = 1000;

class Tracer {
public:
  explicit Tracer(const RegionOutline& outline) : outline_(outline) {}

  std::vector<fusion::Sequence> run(const clang::Stmt& region) {
    visit(region);
    endSequence();
    for (fusion::Sequence& sequence : sequences_)
      for (const fusion::Sequence::Use& use : sequence.uses)
        for (const std::string& array : use.arrays)
          if (mortal_.contains(array))
            sequence.shortLived.insert(array);
    return std::move(sequences_);
  }

private:
  void visit(const clang::Stmt& stmt) {
    if (const auto nest = outline_.nests.find(&stmt); nest != outline_.nests.end())
      addUse(stmt, nest->second);
    else if (outline_.finishing.contains(&stmt))
      endSequence();
    else if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(stmt) && holdsNests(stmt))
      visitLoop(stmt);
    else if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt); branch != nullptr && branch->getElse() != nullptr)
      visitBranches(*branch);
    else
      visitPlain(stmt);
  }

  void visitPlain(const clang::Stmt& stmt) {
    for (const clang::Stmt* part : evaluatedPartsOf(stmt))
      visit(*part);
    if (const auto* call = dyn_cast<clang::CallExpr>(&stmt))
      visitCall(*call);
    else if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
      visitDeclarations(*group);
    else if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&stmt))
      noteHostAccess(*element);
    else if (const clang::Expr* target = assignedBy(stmt); target != nullptr && target->getType()->isPointerType())
      notePointerAssignment(stmt, *target);
  }

  const clang::FunctionDecl* followedCalleeOf(const clang::Stmt& stmt) const {
    const auto* call = dyn_cast<clang::CallExpr>(&stmt);
    const clang::FunctionDecl* function = call != nullptr ? call->getDirectCallee() : nullptr;
    return function != nullptr && outline_.callees.contains(function->getDefinition()) ? function->getDefinition()
                                                                                       : nullptr;
  }

  bool holdsNests(const clang::Stmt& top) const {
    bool holds = false;
    walk(top, [&](const clang::Stmt& stmt) {
      holds = holds || outline_.nests.contains(&stmt) || followedCalleeOf(stmt) != nullptr;
      return !holds;
    });
    return holds;
  }

  /// What the next iteration overwrites before it reads it is dead at the end of this one.
  void visitLoop(const clang::Stmt& loop) {
    endSequence();
    const std::size_t first = footprints_.size();
    visitPlain(loop);
    endSequence();
    std::set<std::string> seen;
    for (const auto& [array, overwrites] : std::span(footprints_).subspan(first))
      if (seen.insert(array).second && overwrites && !reassigned_.contains(array) && !usedByHost_.contains(array))
        mortal_.insert(array);
  }

  void visitBranches(const clang::IfStmt& branch) {
    visit(*branch.getCond());
    const fusion::Sequence before = current_;
    for (const clang::Stmt* side : {branch.getThen(), branch.getElse()}) {
      if (side == branch.getElse() && holdsNests(*side)) {
        endSequence();
        current_ = before;
      }
      visit(*side);
    }
  }

  void visitCall(const clang::CallExpr& call) {
    if (call.getDirectCallee() != nullptr && call.getNumArgs() == 1 && libraryNameOf(*call.getDirectCallee()) == "free")
      mortal_.insert(nameOf(*call.getArg(0)));
    const clang::FunctionDecl* function = followedCalleeOf(call);
    if (function == nullptr)
      return;
    if (++calls_ > mostCalls || !active_.insert(function).second) {
      endSequence();
      return;
    }
    for (unsigned position = 0; position < std::min(call.getNumArgs(), function->getNumParams()); ++position)
      names_[function->getParamDecl(position)] = nameOf(*call.getArg(position));
    visit(*function->getBody());
    active_.erase(function);
  }

  void visitDeclarations(const clang::DeclStmt& group) {
    for (const clang::Decl* declaration : group.decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration); variable && variable->hasLocalStorage()) {
        names_[variable] =
            variable->getType()->isPointerType() && variable->hasInit() ? nameOf(*variable->getInit()) : freshName();
        if (variable->getType()->isArrayType())
          mortal_.insert(names_[variable]);
      }
  }

  void notePointerAssignment(const clang::Stmt& stmt, const clang::Expr& target) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(&target);
    if (reference == nullptr)
      return;
    reassigned_.insert(nameOf(target));
    const auto* assignment = dyn_cast<clang::BinaryOperator>(&stmt);
    std::string name = assignment != nullptr && assignment->getOpcode() == clang::BO_Assign
                           ? nameOf(*assignment->getRHS())
                           : freshName();
    names_[reference->getDecl()->getCanonicalDecl()] = std::move(name);
  }

  /// Only `&a[0]` and rows are no accesses, and they cost a fusion at worst.
  void noteHostAccess(const clang::ArraySubscriptExpr& element) {
    if (element.getType()->isArrayType() || isZero(*element.getIdx()))
      return;
    const clang::Expr* base = element.getBase()->IgnoreParenCasts();
    while (const auto* row = dyn_cast<clang::ArraySubscriptExpr>(base))
      base = row->getBase()->IgnoreParenCasts();
    const std::string array = nameOf(*base);
    usedByHost_.insert(array);
    if (written_.contains(array))
      endSequence();
  }

  static bool isZero(const clang::Expr& value) {
    const auto* literal = dyn_cast<clang::IntegerLiteral>(value.IgnoreParenImpCasts());
    return literal != nullptr && literal->getValue() == 0;
  }

  std::string freshName() { return '#' + std::to_string(++freshNames_); }

  const std::string& nameOf(const clang::Decl& variable) {
    const auto [known, isNew] = names_.try_emplace(variable.getCanonicalDecl());
    return isNew ? known->second = freshName() : known->second;
  }

  /// Equal for expressions that probably give one address.
  std::string nameOf(const clang::Expr& pointer) {
    const clang::Expr* expr = pointer.IgnoreParenCasts();
    if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr))
      return nameOf(*reference->getDecl());
    if (const auto* member = dyn_cast<clang::MemberExpr>(expr))
      return nameOf(*member->getBase()) + '.' + member->getMemberDecl()->getNameAsString();
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
        unary != nullptr && (unary->getOpcode() == clang::UO_AddrOf || unary->getOpcode() == clang::UO_Deref))
      return nameOf(*unary->getSubExpr());
    if (const auto* literal = dyn_cast<clang::IntegerLiteral>(expr))
      return llvm::toString(literal->getValue(), 10, false);
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr))
      return isZero(*element->getIdx()) ? nameOf(*element->getBase())
                                        : '(' + nameOf(*element->getBase()) + '+' + nameOf(*element->getIdx()) + ')';
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr))
      return '(' + nameOf(*binary->getLHS()) + binary->getOpcodeStr().str() + nameOf(*binary->getRHS()) + ')';
    return freshName();
  }

  /// `text` is how the nest spells the array: a variable, maybe with members.
  std::string nameOf(llvm::StringRef text, const std::map<std::string, const clang::Decl*>& variables) {
    const llvm::StringRef variable = text.take_front(text.find_first_of(".-[ "));
    const auto found = variables.find(variable.str());
    if (found == variables.end())
      return text.str(); // A global that a callee uses.
    std::string members = text.substr(variable.size()).str();
    for (std::size_t arrow = 0; (arrow = members.find("->")) != std::string::npos;)
      members.replace(arrow, 2, ".");
    return nameOf(*found->second) + members;
  }

  void addUse(const clang::Stmt& loop, const PlacedNest& placed) {
    std::map<std::string, const clang::Decl*> variables;
    walk(loop, [&](const clang::Stmt& stmt) {
      if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt))
        variables.emplace(reference->getDecl()->getNameAsString(), reference->getDecl());
      return true;
    });
    const auto& [nest, host] = *placed.translation;
    fusion::Sequence::Use& use = current_.uses.emplace_back(fusion::Sequence::Use{placed.number});
    for (const ir::Buffer& buffer : nest.buffers) {
      if (buffer->memory != ir::Memory::Argument)
        continue;
      const auto shape = host.shapes.find(buffer);
      const std::string& array =
          use.arrays.emplace_back(shape != host.shapes.end() ? nameOf(shape->second.name, variables) : "");
      for (const ir::Footprint& footprint : nest.footprints) {
        if (footprint.buffer != buffer)
          continue;
        footprints_.emplace_back(array, footprint.use == ir::Footprint::Use::Overwrite);
        if (footprint.use != ir::Footprint::Use::Read)
          written_.insert(array);
      }
    }
  }

  void endSequence() {
    if (!current_.uses.empty())
      sequences_.push_back(current_);
    current_ = {};
    written_.clear();
  }

  const RegionOutline& outline_;
  std::vector<fusion::Sequence> sequences_;
  fusion::Sequence current_;
  std::map<const clang::Decl*, std::string> names_;
  std::vector<std::pair<std::string, bool>> footprints_; ///< Of each footprint so far: its array, and if it overwrites.
  std::set<std::string> written_;                        ///< By the current sequence.
  std::set<std::string> mortal_, reassigned_, usedByHost_;
  std::set<const clang::FunctionDecl*> active_;
  std::size_t freshNames_ = 0, calls_ = 0;
};

} // namespace

std::vector<fusion::Sequence> sequencesIn(const clang::Stmt& region, const RegionOutline& outline) {
  return Tracer(outline).run(region);
}

} // namespace mdh::frontend

#include "frontend/plugin/region/function_copies.h"

#include "codegen/print/text.h"
#include "frontend/plugin/region/hook_text.h"
#include "frontend/plugin/region/shared_statics.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/Support/SaveAndRestore.h>

namespace mdh::frontend {
namespace {

constexpr std::size_t deepestCalls = 200;

Callee opaque(std::string obstacle) { return {Callee::Kind::Opaque, false, std::move(obstacle)}; }

/// A copy drops all attributes, and these change what the function means or how it is called.
bool needsItsAttributes(const clang::FunctionDecl& function) {
  return function.hasAttr<clang::TargetAttr>() || function.isMultiVersion() || function.hasAttr<clang::NakedAttr>() ||
         function.hasAttr<clang::OverloadableAttr>() || function.hasAttr<clang::ReturnsTwiceAttr>() ||
         function.getType()->castAs<clang::FunctionType>()->getCallConv() != clang::CC_C ||
         llvm::isa<clang::VectorType>(function.getReturnType());
}

/// At the end of the file, a local tag may come to mean a later one of the file's, or be packed in another way.
bool hasTypeThatMayChange(const clang::FunctionDecl& function, bool mayPackingChange) {
  const clang::TranslationUnitDecl& file = *function.getTranslationUnitDecl();
  return llvm::any_of(function.decls(), [&](const clang::Decl* declaration) {
    const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration);
    return tag != nullptr && (mayPackingChange || (tag->getIdentifier() != nullptr &&
                                                   file.lookup(tag->getDeclName()).find_first<clang::TagDecl>()));
  });
}

/// Null if there is no statement of these kinds.
template <class... Kinds> const clang::Stmt* findFirst(const clang::Stmt& top) {
  const clang::Stmt* found = nullptr;
  walkAll(top, [&](const clang::Stmt& stmt) {
    if (found == nullptr && llvm::isa<Kinds...>(stmt))
      found = &stmt;
    return found == nullptr;
  });
  return found;
}

} // namespace

const clang::Stmt* findComputedJump(const clang::Stmt& top) {
  return findFirst<clang::IndirectGotoStmt, clang::AddrLabelExpr>(top);
}

const SharedVariables& FunctionCopies::sharedIn(const clang::FunctionDecl& function) {
  return shared_.try_emplace(&function, function, sources_.facts, sources_.nests).first->second;
}

Hooked FunctionCopies::hook(const clang::Stmt& top, const clang::FunctionDecl& function) {
  return addHooks(top, {sources_.tokens, sources_.nests, sharedIn(function),
                        [this](const clang::FunctionDecl& callee) { return calleeOf(callee); }});
}

Callee FunctionCopies::calleeOf(const clang::FunctionDecl& function) {
  if (const auto known = functions_.find(&function); known != functions_.end())
    return known->second.callee;
  if (function.isWeak() || function.getBody() == nullptr)
    return opaque("may be replaced by another definition");
  if (!sources_.tokens.has(function.getLocation()))
    return opaque("comes from a precompiled header");
  if (depth_ >= deepestCalls)
    return opaque("lies more than " + std::to_string(deepestCalls) + " calls deep");
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);

  // Until its body has been seen, a recursive call must assume the most.
  Function& entry = functions_[&function];
  entry.callee = {Callee::Kind::Copied, true};
  const bool sizesNeedHooks = llvm::any_of(function.parameters(), [&](const clang::ParmVarDecl* parameter) {
    return llvm::any_of(sizesIn(parameter->getType()), [&](auto* size) { return hook(*size, function).hasHooks; });
  });
  if (sizesNeedHooks)
    return entry.callee = opaque("reads memory for the size of a parameter");
  if (std::string obstacle = obstacleTo(function); !obstacle.empty())
    entry.callee = opaque(std::move(obstacle));
  entry.hooked = hook(*function.getBody(), function);
  if (!entry.hooked.hasHooks)
    entry.callee = {};
  else if (entry.callee.kind == Callee::Kind::Copied)
    entry.callee.mayStartNests = entry.hooked.mayStartNests;
  return entry.callee;
}

std::string FunctionCopies::obstacleTo(const clang::FunctionDecl& function) {
  const Tokens& tokens = sources_.tokens;
  const clang::Stmt& body = *function.getBody();
  if (needsItsAttributes(function))
    return "has attributes that a copy with hooks would lose";
  for (std::size_t at = tokens.at(function.getBeginLoc()); at < tokens.at(function.getLocation()); ++at)
    if (tokens[at].is(clang::tok::l_brace))
      return "defines the type that it returns";
  if (tokens.findLostPragma(tokens.of(body)))
    return "holds a pragma that a copy with hooks would lose";
  const Tokens::LaterPragmas later = tokens.pragmasAfter(tokens.of(body).last);
  if (later.changeArithmetic || hasTypeThatMayChange(function, later.changePacking))
    return "would mean something else at the end of the file, where its copy with hooks must stand";
  if (sources_.isForBundle && tokens.findClangsOwn(tokens.of(body)))
    return "uses a macro that each compiler defines in its own way";
  if (findComputedJump(body) != nullptr)
    return "takes the address of a label";
  // A region's static variables stand twice in its function, once in its copy.
  const bool hasStaticsInRegion = std::ranges::any_of(sources_.regions, [&](const PlacedRegion& region) {
    return region.function == &function && !staticsIn(*region.body).empty();
  });
  if (hasStaticsInRegion ||
      (sources_.isForBundle ? !uniqueStaticsIn(body).empty()
                            : findFirst<clang::OMPExecutableDirective>(body) != nullptr && !staticsIn(body).empty()))
    return "has a static variable that a copy with hooks could not share";
  return "";
}

std::string FunctionCopies::parameterGuardsOf(const clang::FunctionDecl& function) {
  std::string guards;
  for (const clang::ParmVarDecl* parameter : function.parameters())
    if (sharedIn(function).has(*parameter))
      guards += hook::lifetimeGuard(parameter->getNameAsString(), sources_.tokens.at(parameter->getLocation()));
  return guards;
}

/// The declaration before it has said all that the copy needs of linkage and attributes.
void FunctionCopies::renameInHead(const clang::FunctionDecl& function, Stretch head, Edits& edits) const {
  using namespace clang::tok;
  const Tokens& tokens = sources_.tokens;
  const std::size_t name = tokens.at(function.getLocation());
  for (std::size_t at = head.first; at <= head.last; ++at) {
    if (at == name) {
      edits.replace({at, at}, {std::string(copyPrefix) + function.getNameAsString()});
    } else if (at < name && tokens[at].isOneOf(kw_static, kw_extern, kw_inline, kw__Noreturn)) {
      edits.replace({at, at}, {});
    } else if (at < name && tokens[at].is(kw___attribute)) {
      edits.replace({at, tokens.closerOf(at + 1)}, {});
      at = tokens.closerOf(at + 1);
    }
  }
}

Code FunctionCopies::copyOf(const clang::FunctionDecl& function) {
  const Tokens& tokens = sources_.tokens;
  const std::string name = function.getNameAsString();
  const Stretch body = tokens.of(*function.getBody());
  const Stretch whole{tokens.at(function.getBeginLoc()), body.last};
  Edits edits = hooksOf(function).edits;
  renameInHead(function, {whole.first, body.first - 1}, edits);
  walkAll(*function.getBody(), [&](const clang::Stmt& stmt) {
    if (const auto* predefined = llvm::dyn_cast<clang::PredefinedExpr>(&stmt))
      edits.replace(tokens.of(stmt), {codegen::stringLiteral(predefined->getFunctionName()->getString())});
    if (const auto* place = llvm::dyn_cast<clang::SourceLocExpr>(&stmt);
        place != nullptr && place->getIdentKind() == clang::SourceLocIdentKind::Function)
      edits.replace(tokens.of(stmt), {"((const char *)" + codegen::stringLiteral(name) + ')'});
    return true;
  });
  edits.wrap(body, {"{ __mdh_hooks" + parameterGuardsOf(function)}, "}");
  edits.wrap(whole, {"__mdh_declare_copy(" + name + ");"});
  return edits.apply(tokens, whole);
}

} // namespace mdh::frontend

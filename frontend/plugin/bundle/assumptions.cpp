#include "frontend/plugin/bundle/assumptions.h"

#include "codegen/print/text.h"
#include "frontend/clang_versions.h"
#include "frontend/plugin/placement.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

namespace mdh::frontend {
namespace {

/// Everything that a loop refers to, directly or not.
class Uses {
public:
  explicit Uses(const clang::ForStmt& loop) : ranges{loop.getSourceRange()}, pending_{&loop} {
    drain();
    direct = named_;
    for (std::size_t next = 0; next < declarations.size(); ++next) { // NOLINT(modernize-loop-convert): it grows.
      visit(*declarations[next]);
      drain();
    }
  }

  std::vector<clang::SourceRange> ranges;
  llvm::SetVector<const clang::Decl*> declarations;
  llvm::SetVector<const clang::ValueDecl*> direct; ///< Those that the loop itself names.

private:
  void drain() {
    while (!pending_.empty())
      if (const clang::Stmt* statement = pending_.pop_back_val())
        visit(*statement);
  }

  void visit(const clang::Stmt& statement) {
    if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&statement)) {
      declarations.insert(reference->getDecl());
      named_.insert(reference->getDecl());
    } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&statement)) {
      declarations.insert(member->getMemberDecl());
    } else if (const auto* group = llvm::dyn_cast<clang::DeclStmt>(&statement)) {
      declarations.insert(group->decl_begin(), group->decl_end());
    } else if (const auto* trait = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&statement)) {
      visit(trait->getTypeOfArgument());
    }
    if (const auto* expression = llvm::dyn_cast<clang::Expr>(&statement))
      visit(expression->getType());
    pending_.append(statement.child_begin(), statement.child_end());
  }

  void visit(clang::QualType type) {
    while (!type.isNull()) {
      if (const auto* alias = type->getAs<clang::TypedefType>())
        declarations.insert(alias->getDecl());
      if (const clang::TagDecl* tag = type->getAsTagDecl())
        declarations.insert(tag);
      type = type->isArrayType() ? type->getAsArrayTypeUnsafe()->getElementType() : type->getPointeeType();
    }
  }

  void visit(const clang::Decl& declaration) {
    if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      visit(*variable);
      return;
    }
    ranges.push_back(declaration.getSourceRange());
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      if (const clang::FunctionDecl* definition = function->getDefinition())
        declarations.insert(definition);
      pending_.push_back(function->getBody());
    } else if (const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&declaration)) {
      visit(alias->getUnderlyingType());
    } else if (const auto* constant = llvm::dyn_cast<clang::EnumConstantDecl>(&declaration)) {
      declarations.insert(llvm::cast<clang::Decl>(constant->getDeclContext()));
      pending_.push_back(constant->getInitExpr());
    } else if (const auto* field = llvm::dyn_cast<clang::FieldDecl>(&declaration)) {
      visit(field->getType());
    }
  }

  /// The value of a constant may be built into the kernels. Any other variable's is passed to them.
  void visit(const clang::VarDecl& variable) {
    visit(variable.getType());
    const clang::VarDecl* initialized = nullptr;
    const clang::Expr* value = variable.getAnyInitializer(initialized);
    if (value != nullptr && variable.getType().isConstant(variable.getASTContext())) {
      ranges.push_back(initialized->getSourceRange());
      pending_.push_back(value);
    }
    ranges.push_back(variable.clang::DeclaratorDecl::getSourceRange());
  }

  llvm::SmallVector<const clang::Stmt*> pending_;
  llvm::SetVector<const clang::ValueDecl*> named_;
};

class Asserter {
public:
  Asserter(const clang::ASTContext& context, const clang::ForStmt& loop, const Uses& uses)
      : context_(context), loop_(loop), uses_(uses) {}

  std::vector<std::string> run() {
    for (const clang::ValueDecl* declaration : uses_.direct) {
      const std::string name = declaration->getNameAsString();
      if (!precedesLoop(*declaration))
        continue;
      if (const auto* constant = llvm::dyn_cast<clang::EnumConstantDecl>(declaration)) {
        const std::string value = llvm::toString(constant->getInitVal(), 10);
        require(name + " == " + value + (constant->getInitVal().isSigned() ? "" : "u"), name + " to be " + value);
      } else if (llvm::isa<clang::VarDecl>(declaration)) {
        describe(name, declaration->getType());
      }
    }
    for (const clang::Decl* declaration : uses_.declarations)
      describeNamedRecord(llvm::dyn_cast<clang::RecordDecl>(declaration));
    return std::move(assertions_);
  }

private:
  bool precedesLoop(const clang::Decl& declaration) const {
    return declaration.getLocation().isValid() &&
           context_.getSourceManager().isBeforeInTranslationUnit(declaration.getLocation(), loop_.getBeginLoc());
  }

  void require(const std::string& condition, const std::string& need) {
    assertions_.push_back("_Static_assert(" + condition + ", " + codegen::stringLiteral("the kernels need " + need) +
                          ");");
  }

  void requireSize(const std::string& lvalue, clang::QualType type) {
    const std::string size = std::to_string(context_.getTypeSizeInChars(type).getQuantity());
    require("sizeof(" + lvalue + ") == " + size, lvalue + " to have " + size + " bytes");
  }

  void describe(const std::string& lvalue, clang::QualType written) {
    const clang::QualType type = written.getCanonicalType().getUnqualifiedType();
    if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
      if (type->isConstantArrayType() && !type->isVariablyModifiedType())
        requireSize(lvalue, type);
      describe(lvalue + "[0]", array->getElementType());
    } else if (type->isPointerType()) {
      describe(lvalue + "[0]", type->getPointeeType());
    } else if (const clang::TagDecl* tag = type->getAsTagDecl()) {
      if (tag->getDefinition() == nullptr || !precedesLoop(*tag->getDefinition()) || !described_.insert(tag).second)
        return;
      requireSize(lvalue, type);
      if (const auto* record = llvm::dyn_cast<clang::RecordDecl>(tag))
        describeFields(lvalue, *record, 0);
    } else if (type->isArithmeticType()) {
      clang::PrintingPolicy policy = context_.getPrintingPolicy();
      policy.Bool = false;
      const std::string name = type.getAsString(policy);
      require("__builtin_types_compatible_p(__typeof__(" + lvalue + "), " + name + ')', lvalue + " to be " + name);
    }
  }

  void describeFields(const std::string& lvalue, const clang::RecordDecl& record, std::uint64_t start) {
    for (const clang::FieldDecl* field : record.fields()) {
      const std::uint64_t offset = start + (context_.getFieldOffset(field) / context_.getCharWidth());
      if (field->isAnonymousStructOrUnion()) {
        describeFields(lvalue, *field->getType()->getAsRecordDecl(), offset);
      } else if (!field->isBitField() && uses_.declarations.contains(field)) {
        const std::string name = field->getNameAsString(), member = (lvalue + '.').append(name);
        require(("__builtin_offsetof(__typeof__(" + lvalue + "), ").append(name) + ") == " + std::to_string(offset),
                member + " at offset " + std::to_string(offset));
        describe(member, field->getType());
      }
    }
  }

  /// One that no variable leads to, as behind a cast.
  void describeNamedRecord(const clang::RecordDecl* record) {
    if (record == nullptr || !record->getDeclContext()->isFileContext())
      return;
    const clang::TypedefNameDecl* alias = record->getTypedefNameForAnonDecl();
    if (alias == nullptr && record->getName().empty())
      return;
    const std::string name =
        alias != nullptr ? alias->getNameAsString() : (record->getKindName() + " " + record->getName()).str();
    describe("(*(" + name + " *)0)", typeDeclaredBy(*record));
  }

  const clang::ASTContext& context_;
  const clang::ForStmt& loop_;
  const Uses& uses_;
  std::set<const clang::TagDecl*> described_;
  std::vector<std::string> assertions_;
};

} // namespace

Assumptions assumptionsOf(clang::ASTContext& context, clang::SourceLocation function, clang::SourceLocation loop) {
  for (const clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    if (!llvm::isa<clang::FunctionDecl>(declaration) || declaration->getLocation() != function)
      continue;
    const clang::ForStmt& statement = *findLoops(*declaration->getAsFunction(), {loop}).loops.at(loop).loop;
    const Uses uses(statement);
    return {Asserter(context, statement, uses).run(), uses.ranges};
  }
  return {};
}

} // namespace mdh::frontend

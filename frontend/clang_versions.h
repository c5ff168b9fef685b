// What differs between the versions of Clang that the plugin builds against. The survey and the rendering of
// diagnostics have their own few lines, which need heavier headers.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Stmt.h>
#include <llvm/Config/llvm-config.h>

namespace mdh::frontend {

inline unsigned bitWidthOf(const clang::FieldDecl& field) {
#if LLVM_VERSION_MAJOR >= 22
  return field.getBitWidthValue();
#else
  return field.getBitWidthValue(field.getASTContext());
#endif
}

inline clang::QualType typeDeclaredBy(const clang::RecordDecl& record) {
#if LLVM_VERSION_MAJOR >= 22
  return record.getASTContext().getCanonicalTagType(&record);
#else
  return record.getASTContext().getRecordType(&record);
#endif
}

/// The statement that gives a statement expression its value.
inline const clang::Stmt* resultOf(const clang::CompoundStmt& body) {
#if LLVM_VERSION_MAJOR >= 22
  return body.body_back();
#else
  return body.getStmtExprResult();
#endif
}

} // namespace mdh::frontend

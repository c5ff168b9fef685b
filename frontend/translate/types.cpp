// C's types: their scalars, sizes and leaves.
#include "frontend/clang_versions.h"
#include "frontend/translate/translator.h"

namespace mdh::frontend {
namespace {

using analysis::refuse;
using ir::Scalar;
using llvm::dyn_cast;

/// The number that a union's members read in different ways. Null if it is too large for one.
clang::QualType numberInUnion(const clang::ASTContext& context, clang::QualType type) {
  const auto bits = static_cast<unsigned>(context.getTypeSize(type));
  for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields())
    if (field->getType()->isArithmeticType() && !field->isBitField() && context.getTypeSize(field->getType()) == bits)
      return field->getType();
  return bits <= 64 ? context.getIntTypeForBitwidth(bits, 0) : clang::QualType();
}

} // namespace

std::optional<ir::HalfFormat> halfFormatOf(clang::QualType type) {
  if (type->isBFloat16Type())
    return ir::HalfFormat::Bfloat;
  return type->isFloat16Type() ? std::optional(ir::HalfFormat::Ieee) : std::nullopt;
}

std::string keywordOf(ir::HalfFormat format) { return format == ir::HalfFormat::Ieee ? "_Float16" : "__bf16"; }

Scalar Translator::scalarOf(clang::QualType type, clang::SourceLocation location) const {
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float) || halfFormatOf(type))
    return Scalar::F32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return Scalar::F64;
  if (!type->isIntegerType() || type->isBitIntType() || context_.getTypeSize(type) > 64)
    refuse(Message::UnsupportedType, location, {type.getAsString(context_.getPrintingPolicy())});
  return ir::integerOfSize(static_cast<int>(context_.getTypeSize(type) / 8), type->isSignedIntegerOrEnumerationType());
}

clang::QualType Translator::storedAs(clang::QualType type) const {
  return halfFormatOf(type) ? context_.getQualifiedType(context_.UnsignedShortTy, type.getQualifiers()) : type;
}

ir::Expr Translator::bytesOf(clang::QualType type, clang::SourceLocation location) const {
  if (type->isVoidType())
    return ir::indexConstant(1);
  const clang::VariableArrayType* row = context_.getAsVariableArrayType(type);
  if (row == nullptr && !type->isIncompleteType() && type->isConstantSizeType())
    return ir::indexConstant(context_.getTypeSizeInChars(type).getQuantity());
  if (row == nullptr || !rowBytes_.contains(row->getSizeExpr()))
    refuse(Message::UnknownRowSize, location, {type.getAsString(context_.getPrintingPolicy())});
  return rowBytes_.at(row->getSizeExpr());
}

/// Evaluates the lengths that are written in this type. Those behind a name were evaluated where it was declared.
void Translator::bindRows(clang::QualType type) {
  const clang::Type* written = type.getTypePtr();
  if (!type->isVariablyModifiedType() || llvm::isa<clang::TypedefType, clang::TypeOfExprType, clang::AutoType>(written))
    return;
  if (const auto* pointer = dyn_cast<clang::PointerType>(written)) {
    bindRows(pointer->getPointeeType());
  } else if (const auto* array = dyn_cast<clang::ArrayType>(written)) {
    bindRows(array->getElementType());
    const auto* row = dyn_cast<clang::VariableArrayType>(array);
    if (const clang::Expr* length = row != nullptr ? row->getSizeExpr() : nullptr) {
      const ir::Expr count = snapshot(ir::cast(Scalar::Index, number(length)), "length");
      rowBytes_[length] = count * bytesOf(array->getElementType(), length->getExprLoc());
    }
  } else if (written->getLocallyUnqualifiedSingleStepDesugaredType().getTypePtr() != written) {
    bindRows(written->getLocallyUnqualifiedSingleStepDesugaredType());
  }
}

void Translator::addLeaves(const Leaf& whole, clang::SourceLocation location, std::vector<Leaf>& leaves) const {
  const auto reject = [&] {
    refuse(Message::UnsupportedType, location, {whole.type.getAsString(context_.getPrintingPolicy())});
  };
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(whole.type)) {
    const std::int64_t size = context_.getTypeSizeInChars(array->getElementType()).getQuantity();
    for (std::int64_t position = 0; position < array->getSExtSize() && size > 0; ++position)
      addLeaves({whole.offset + position * size, array->getElementType(), whole.member, whole.suffix}, location,
                leaves);
  } else if (whole.type->isUnionType()) {
    const clang::QualType number = numberInUnion(context_, whole.type);
    if (number.isNull())
      reject();
    addLeaves({whole.offset, number, nullptr, whole.suffix}, location, leaves);
  } else if (const clang::RecordDecl* record = whole.type->getAsRecordDecl()) {
    for (const clang::FieldDecl* field : record->fields()) {
      const auto bit = whole.offset * 8 + static_cast<std::int64_t>(context_.getFieldOffset(field));
      const std::string suffix = whole.suffix + "_" + field->getNameAsString();
      if (!field->isBitField()) {
        addLeaves({bit / 8, field->getType(), field, suffix}, location, leaves);
        continue;
      }
      for (std::int64_t byte = bit / 8; byte * 8 < bit + bitWidthOf(*field); ++byte)
        if (leaves.empty() || leaves.back().offset < byte)
          addLeaves({byte, context_.UnsignedCharTy, nullptr, suffix}, location, leaves);
    }
  } else if (whole.type->isAnyComplexType()) {
    for (Leaf part : complexParts(whole, location)) {
      part.type = context_.getQualifiedType(part.type, whole.type.getQualifiers());
      addLeaves(part, location, leaves);
    }
  } else if (whole.type->isArrayType()) {
    refuse(Message::UnsupportedConstruct, location, {"a local array whose length is not constant"});
  } else if (std::ssize(leaves) == analysis::limits::localScalars) {
    analysis::refuseAsTooLarge(location, analysis::limits::localScalars, "numbers in one local array or struct");
  } else {
    leaves.push_back({whole.offset, storedAs(whole.type), whole.member, whole.suffix});
  }
}

std::vector<Leaf> Translator::leavesOf(clang::QualType type, clang::SourceLocation location) const {
  std::vector<Leaf> leaves;
  addLeaves({0, type, nullptr, ""}, location, leaves);
  return leaves;
}

std::int64_t Translator::unitOf(clang::QualType pointer) const {
  const clang::QualType pointee = context_.getBaseElementType(pointer->getPointeeType());
  return pointee->isIncompleteType() ? 1
                                     : std::min<std::int64_t>(8, context_.getTypeAlignInChars(pointee).getQuantity());
}

/// `const int n = 4; float a[n];` has a variable length only by C's rules.
clang::QualType Translator::withFoldedLengths(clang::QualType type) const {
  const clang::VariableArrayType* array = context_.getAsVariableArrayType(type);
  clang::Expr::EvalResult length;
  if (array == nullptr || array->getSizeExpr() == nullptr || !array->getSizeExpr()->EvaluateAsInt(length, context_) ||
      !length.Val.getInt().isStrictlyPositive() || length.Val.getInt().getActiveBits() > 31)
    return type;
  const clang::QualType element = withFoldedLengths(array->getElementType());
  if (element->isVariablyModifiedType())
    return type;
  return context_.getConstantArrayType(element, length.Val.getInt(), nullptr, clang::ArraySizeModifier::Normal, 0);
}

} // namespace mdh::frontend

#include "frontend/translate/shapes.h"

#include "frontend/translate/translator.h"

#include <clang/AST/ASTContext.h>

namespace mdh::frontend {
namespace {

/// Nested structs multiply. What lies in members past this many is named by its distance in bytes.
constexpr std::size_t mostParts = 256;

class ShapeBuilder {
public:
  ShapeBuilder(const clang::ASTContext& context, ir::Shape& shape) : context_(context), parts_(shape.parts) {}

  void addElements(clang::QualType element, std::span<const ir::Expr> rowSizes, unsigned depth) {
    clang::QualType fixed = element;
    while (const clang::VariableArrayType* row = context_.getAsVariableArrayType(fixed))
      fixed = row->getElementType();
    const bool varies = element != fixed;
    if (fixed->isFunctionType() || (varies && rowSizes.empty()))
      return;
    parts_.push_back({.member = std::nullopt,
                      .size = fixed->isIncompleteType() ? 1 : bytesOf(fixed),
                      .sizeFactor = varies ? *rowSizes[0].as<ir::Var>() : nullptr,
                      .depth = depth});
    addPartsOf(element, rowSizes, depth + 1);
  }

  void addPartsOf(clang::QualType type, std::span<const ir::Expr> rowSizes, unsigned depth) {
    if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
      addElements(array->getElementType(), rowSizes.subspan(rowSizes.empty() ? 0 : 1), depth);
      return;
    }
    if (const std::optional<ir::HalfFormat> format = halfFormatOf(type))
      parts_.push_back({.member = keywordOf(*format), .size = bytesOf(type), .depth = depth});
    if (type->isAnyComplexType()) {
      const std::int64_t size = bytesOf(type) / 2;
      parts_.push_back({.member = "__real__", .size = size, .depth = depth});
      parts_.push_back({.member = "__imag__", .offset = size, .size = size, .depth = depth});
    }
    const clang::RecordDecl* record = type->getAsRecordDecl();
    if (record == nullptr || type->isIncompleteType())
      return;
    for (const clang::FieldDecl* field : record->fields()) {
      if (field->isBitField() || parts_.size() >= mostParts)
        continue;
      const bool isFlexible = field->getType()->isIncompleteArrayType();
      parts_.push_back({.member = field->getNameAsString(),
                        .offset = static_cast<std::int64_t>(context_.getFieldOffset(field) / 8),
                        .size = isFlexible ? std::numeric_limits<std::int64_t>::max() : bytesOf(field->getType()),
                        .depth = depth});
      addPartsOf(field->getType(), {}, depth + 1);
    }
  }

private:
  std::int64_t bytesOf(clang::QualType type) const {
    return type->isConstantSizeType() ? context_.getTypeSizeInChars(type).getQuantity() : 0;
  }

  const clang::ASTContext& context_;
  std::vector<ir::Shape::Part>& parts_;
};

} // namespace

ir::Shape shapeOfObject(const clang::ASTContext& context, std::string name, clang::QualType type,
                        std::span<const ir::Expr> rowSizes) {
  ir::Shape shape{std::move(name)};
  ShapeBuilder(context, shape).addPartsOf(type, rowSizes, 0);
  return shape;
}

ir::Shape shapeOfPointee(const clang::ASTContext& context, std::string name, clang::QualType pointee,
                         std::span<const ir::Expr> rowSizes) {
  ir::Shape shape{std::move(name)};
  ShapeBuilder(context, shape).addElements(pointee, rowSizes, 0);
  return shape;
}

} // namespace mdh::frontend

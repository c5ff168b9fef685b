// The storage of the variables that a nest declares, and their initialisers.
#include "frontend/translate/translator.h"

namespace mdh::frontend {
namespace {

using analysis::Root;
using ir::Scalar;
using llvm::dyn_cast;

/// A union is one number, so its arrays do not count.
bool holdsArray(clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return type->isArrayType() ||
         (record != nullptr && !record->isUnion() &&
          llvm::any_of(record->fields(), [](const clang::FieldDecl* field) { return holdsArray(field->getType()); }));
}

} // namespace

PointerCell Translator::createCell(const std::string& name, clang::QualType type, clang::SourceLocation location) {
  PointerCell cell{.offset = ir::makeVar(name, Scalar::Index),
                   .unit = unitOf(type),
                   .row = ir::makeVar(name + "_row", Scalar::Index)};
  program_.assigned[cell.offset].location = program_.assigned[cell.row].location = location;
  return cell;
}

void Translator::initializeText(const Place& place, clang::QualType type, const clang::StringLiteral& text) {
  const std::vector<Leaf> leaves = leavesOf(type, text.getExprLoc());
  for (std::size_t position = 0; position < leaves.size(); ++position) {
    const Leaf& leaf = leaves[position];
    const std::int64_t code = position < text.getLength() ? text.getCodeUnit(position) : 0;
    writeScalar(partOf(place, leaf.offset, nullptr), leaf.type,
                ir::intConstant(scalarOf(leaf.type, text.getExprLoc()), code));
  }
}

Place Translator::createLocal(const std::string& name, clang::QualType type, const clang::Expr* source,
                              clang::SourceLocation location, bool isFixed) {
  Object& object = objects_.emplace_back(Object{name});
  const std::vector<Leaf> leaves = leavesOf(type, location);
  if (holdsArray(type))
    object.root = &program_.roots.emplace_back(Root{Root::Kind::Private, name});
  for (const Leaf& leaf : leaves) {
    if (leaf.type->isPointerType()) {
      PointerCell& cell = object.pointers[leaf.offset];
      if (isFixed && type->isPointerType())
        continue;
      cell = createCell(name + leaf.suffix, leaf.type, location);
      for (const ir::Var& part : {cell.offset, cell.row})
        emit(ir::Declare{part, ir::indexConstant(0)});
      continue;
    }
    const Scalar scalar = scalarOf(leaf.type, location);
    if (object.root == nullptr) {
      emit(ir::Declare{object.scalars[leaf.offset] = ir::makeVar(name + leaf.suffix, scalar), ir::zeroOf(scalar)});
    } else if (ir::Buffer& buffer = object.privateBuffers[scalar]; !buffer) {
      const ir::Expr length = bytesOf(type, location) / ir::indexConstant(ir::sizeOf(scalar));
      buffer = ir::makeBuffer({.name = name, .element = scalar, .memory = ir::Memory::Private, .shape = {length}});
      // Each type has its own buffer, and so its own root.
      program_.sites[buffer] = {&program_.roots.emplace_back(*object.root), name, location, location};
      emit(ir::Allocate{buffer});
    }
  }
  return {.object = &object, .offset = ir::indexConstant(0), .source = source};
}

void Translator::clear(const Place& place, clang::QualType type) {
  const clang::SourceLocation location = place.source->getExprLoc();
  for (const Leaf& leaf : leavesOf(type, location))
    if (leaf.type->isPointerType())
      clearPointer(partOf(place, leaf.offset, leaf.member));
    else
      writeScalar(partOf(place, leaf.offset, leaf.member), leaf.type, ir::zeroOf(scalarOf(leaf.type, location)));
}

void Translator::initialize(const Place& place, clang::QualType type, const clang::Expr* initializer) {
  const Descent descent(*this);
  const auto* list = dyn_cast<clang::InitListExpr>(initializer->IgnoreParens());
  if (llvm::isa<clang::ImplicitValueInitExpr>(initializer) || (list != nullptr && list->getNumInits() == 0)) {
    clear(place, type);
  } else if (const auto* text = dyn_cast<clang::StringLiteral>(initializer->IgnoreParenImpCasts());
             text != nullptr && type->isArrayType()) {
    initializeText(place, type, *text);
  } else if (list == nullptr) {
    write(place, type, evaluate(initializer));
  } else if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type);
             array != nullptr && !list->isStringLiteralInit()) {
    const std::int64_t size = context_.getTypeSizeInChars(array->getElementType()).getQuantity();
    for (unsigned position = 0; position < array->getZExtSize(); ++position) {
      const Place element = partOf(place, position * size, nullptr);
      if (position < list->getNumInits())
        initialize(element, array->getElementType(), list->getInit(position));
      else
        clear(element, array->getElementType());
    }
  } else if (const clang::FieldDecl* chosen = list->getInitializedFieldInUnion()) {
    if (chosen->isBitField() || context_.getTypeSize(chosen->getType()) < context_.getTypeSize(type))
      clear(place, type);
    initialize(partOf(place, 0, chosen->isBitField() ? chosen : nullptr), chosen->getType(), list->getInit(0));
  } else if (const clang::RecordDecl* record = type->getAsRecordDecl(); record != nullptr && !list->isTransparent()) {
    unsigned position = 0;
    for (const clang::FieldDecl* field : record->fields())
      if (!field->isUnnamedBitField())
        initialize(partOf(place, static_cast<std::int64_t>(context_.getFieldOffset(field) / 8), field),
                   field->getType(), list->getInit(position++));
  } else if (type->isAnyComplexType() && list->getNumInits() == 2) {
    const auto [real, imaginary] = complexParts({0, type, nullptr, ""}, list->getExprLoc());
    initialize(place, real.type, list->getInit(0));
    initialize(partOf(place, imaginary.offset, nullptr), imaginary.type, list->getInit(1));
  } else {
    initialize(place, type, list->getInit(0));
  }
}

} // namespace mdh::frontend

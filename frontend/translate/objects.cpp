// Types, and the storage of variables inside and outside the nest.
#include "frontend/analysis/queries.h"
#include "frontend/clang_versions.h"
#include "frontend/translate/shapes.h"
#include "frontend/translate/translator.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

namespace mdh::frontend {
namespace {

using analysis::refuse;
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

/// The number that a union's members read in different ways. Null if it is too large for one.
clang::QualType numberInUnion(const clang::ASTContext& context, clang::QualType type) {
  const auto bits = static_cast<unsigned>(context.getTypeSize(type));
  for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields())
    if (field->getType()->isArithmeticType() && !field->isBitField() && context.getTypeSize(field->getType()) == bits)
      return field->getType();
  return bits <= 64 ? context.getIntTypeForBitwidth(bits, 0) : clang::QualType();
}

} // namespace

Scalar Translator::scalarOf(clang::QualType type, clang::SourceLocation location) const {
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float) || type->isFloat16Type())
    return Scalar::F32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return Scalar::F64;
  if (!type->isIntegerType() || type->isBitIntType() || context_.getTypeSize(type) > 64)
    refuse(Message::UnsupportedType, location, {type.getAsString(context_.getPrintingPolicy())});
  return ir::integerOfSize(static_cast<int>(context_.getTypeSize(type) / 8), type->isSignedIntegerOrEnumerationType());
}

clang::QualType Translator::storedAs(clang::QualType type) const {
  return type->isFloat16Type() ? context_.getQualifiedType(context_.UnsignedShortTy, type.getQualifiers()) : type;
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

PointerCell Translator::createCell(const std::string& name, clang::QualType type, clang::SourceLocation location) {
  PointerCell cell{.offset = ir::makeVar(name, Scalar::Index),
                   .unit = unitOf(type),
                   .row = ir::makeVar(name + "_row", Scalar::Index)};
  program_.assigned[cell.offset].location = program_.assigned[cell.row].location = location;
  return cell;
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

ir::Var Translator::addParameter(const std::string& name, Scalar type, std::string expression) {
  return program_.parameters.emplace_back(analysis::Parameter{ir::makeVar(name, type), std::move(expression)}).var;
}

/// The sizes come from `sizeof`, since the variables in an array's declarator may have changed since.
void Translator::describeRows(Root& root, clang::QualType type, std::string hostName) {
  clang::QualType fixed = type;
  while (const clang::VariableArrayType* row = context_.getAsVariableArrayType(fixed))
    fixed = row->getElementType();
  if (fixed->isIncompleteType() || fixed->isFunctionType())
    return;
  const std::int64_t unit = std::max<std::int64_t>(1, context_.getTypeSizeInChars(fixed).getQuantity());
  for (; const clang::VariableArrayType* row = context_.getAsVariableArrayType(type); hostName += "[0]") {
    const ir::Var size =
        addParameter(root.name + "_stride", Scalar::Index, "sizeof(" + hostName + ") / " + std::to_string(unit));
    root.rowSizes.emplace_back(size);
    rowBytes_.emplace(row->getSizeExpr(), size * ir::indexConstant(unit));
    type = row->getElementType();
  }
  while (type->isArrayType() || type->isRecordType() || type->isAnyComplexType()) {
    root.rowBytes.push_back(context_.getTypeSizeInChars(type).getQuantity());
    if (!type->isArrayType())
      break;
    type = context_.getAsArrayType(type)->getElementType();
  }
}

Place Translator::createPointee(const std::string& name, const std::string& pointer, clang::QualType type) {
  Root& root = program_.roots.emplace_back(Root{Root::Kind::Pointee, name, {pointer}});
  root.isNonNull = ir::cast(Scalar::Bool, addParameter("has_" + name, Scalar::I32, "(" + pointer + " != 0)"));
  describeRows(root, type->getPointeeType(), "(*" + pointer + ")");
  root.shape = shapeOfPointee(context_, name, type->getPointeeType(), root.rowSizes);
  return {&objects_.emplace_back(Object{.name = name, .root = &root, .isOuter = true}), ir::indexConstant(0)};
}

Object& Translator::createOuter(const clang::VarDecl& variable, const std::string& hostName) {
  const std::string name = variable.getNameAsString();
  const clang::QualType type = variable.getType();
  const bool isSealed = !factsOf(function_).mayBePointedAt(variable);
  Root& root =
      program_.roots.emplace_back(Root{isSealed ? Root::Kind::Sealed : Root::Kind::Object, name, {"&" + hostName}});
  if (variable.hasAttr<clang::AliasAttr>() || variable.hasAttr<clang::AsmLabelAttr>())
    root.kind = Root::Kind::Pointee;
  Object& object = objects_.emplace_back(Object{.name = name, .isOuter = true});
  const bool isMovingPointer = isSealed && type->isPointerType() && assignedInNest_.contains(&variable);
  const bool isReadWhole = type->isRecordType() ? isSealed && isSplitIntoVariables(variable) : !type->isArrayType();
  if (isReadWhole && variable.getStorageClass() != clang::SC_Register &&
      (!isSealed || isMovingPointer || type->isRecordType() || type->isAnyComplexType()))
    program_.hostReads.push_back({"&" + hostName, "sizeof(" + hostName + ")"});
  if (isMovingPointer) {
    addMovingPointer(variable, root, object);
  } else if (isSealed && isSplitIntoVariables(variable)) {
    addMembers(variable, {0, type, nullptr, ""}, object);
  } else if (type->isPointerType()) {
    const Place& target = object.pointers[0].target.emplace(createPointee(name, hostName, type));
    target.object->root->holder = isSealed ? nullptr : &root;
  } else if (type->isAnyComplexType()) {
    addNumber(variable, {0, type, nullptr, ""}, root, hostName, object);
  } else if (type->isArrayType() || type->isRecordType()) {
    if (variable.getStorageClass() == clang::SC_Register)
      refuse(Message::UnsupportedConstruct, variable.getLocation(), {"a 'register' struct or array"});
    object.root = &root;
    const clang::ArrayType* array = context_.getAsArrayType(type);
    if (array == nullptr || llvm::isa<clang::VariableArrayType>(array))
      describeRows(root, array != nullptr ? type : context_.CharTy, hostName);
    else
      describeRows(root, array->getElementType(), hostName + "[0]");
    root.shape = shapeOfObject(context_, name, type, root.rowSizes);
    if (!type->isIncompleteType() && !(type->isRecordType() && type->getAsRecordDecl()->hasFlexibleArrayMember()))
      root.bytes = bytesOf(type, variable.getLocation());
  } else {
    if (isSealed)
      root.address = {.copy = HostInterface::Copy{name}};
    root.shape = shapeOfObject(context_, name, type, {});
    object.scalars[0] = addOuterVariable(variable, root, type, hostName);
  }
  return object;
}

/// An lvalue for the variable that is valid before the nest. A callee may use a global that a local hides there.
std::optional<std::string> Translator::hostNameOf(const clang::VarDecl& variable) const {
  std::string name = variable.getNameAsString();
  const bool comesFirst = context_.getSourceManager().isBeforeInTranslationUnit(
      (activations_.size() == 1 ? variable : *variable.getFirstDecl()).getLocation(), loop_.getBeginLoc());
  if (comesFirst && (activations_.size() == 1 ||
                     (variable.getFirstDecl()->isFileVarDecl() && !variable.getFirstDecl()->isLocalExternDecl() &&
                      !facts_.at(&function_).declares(name))))
    return name;
  if (!variable.hasLinkage() || (!comesFirst && !variable.hasExternalFormalLinkage()))
    return std::nullopt;
  const clang::QualType type = variable.getType().getCanonicalType();
  clang::QualType base = context_.getBaseElementType(type);
  while (base->isPointerType())
    base = context_.getBaseElementType(base->getPointeeType());
  if (!base->isBuiltinType())
    return std::nullopt;
  std::string declarator;
  llvm::raw_string_ostream out(declarator);
  type.print(out, context_.getPrintingPolicy(), name);
  const std::string storage = variable.getTLSKind() == clang::VarDecl::TLS_None ? "extern " : "extern __thread ";
  return "(*__extension__({ " + storage + declarator + "; &" + name + "; }))";
}

Place Translator::placeOf(const clang::DeclRefExpr& reference) {
  const auto* variable = dyn_cast<clang::VarDecl>(reference.getDecl());
  if (variable == nullptr)
    unsupported(reference);
  const auto& locals = activations_.back().locals;
  if (const auto local = locals.find(variable); local != locals.end())
    return {local->second, ir::indexConstant(0)};
  if (const auto known = outerObjects_.find(variable->getCanonicalDecl()); known != outerObjects_.end())
    return {known->second, ir::indexConstant(0)};
  factsOf(function_);
  if (const std::optional<std::string> hostName = hostNameOf(*variable))
    return {outerObjects_[variable->getCanonicalDecl()] = &createOuter(*variable, *hostName), ir::indexConstant(0)};
  // The host cannot name it, but a constant can be built on the spot.
  const clang::VarDecl* definition = nullptr;
  const clang::Expr* initializer = variable->getAnyInitializer(definition);
  if (initializer == nullptr || !context_.getBaseElementType(variable->getType()).isConstQualified())
    refuse(variable->isStaticLocal() ? Message::StaticInNest : Message::UnreachableVariable, reference.getLocation(),
           {variable->getNameAsString()});
  Place copy = createLocal(variable->getNameAsString(), definition->getType(), &reference, reference.getLocation());
  initialize(copy, definition->getType(), initializer);
  return copy;
}

} // namespace mdh::frontend

// The objects that are declared before the nest, and the C by which the host names them.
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

} // namespace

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

void Translator::describeAggregate(const clang::VarDecl& variable, const std::string& hostName, Root& root) {
  const clang::QualType type = variable.getType();
  if (variable.getStorageClass() == clang::SC_Register)
    refuse(Message::UnsupportedConstruct, variable.getLocation(), {"a 'register' struct or array"});
  const clang::ArrayType* array = context_.getAsArrayType(type);
  if (array == nullptr || llvm::isa<clang::VariableArrayType>(array))
    describeRows(root, array != nullptr ? type : context_.CharTy, hostName);
  else
    describeRows(root, array->getElementType(), hostName + "[0]");
  root.shape = shapeOfObject(context_, root.name, type, root.rowSizes);
  if (!type->isIncompleteType() && !(type->isRecordType() && type->getAsRecordDecl()->hasFlexibleArrayMember()))
    root.bytes = bytesOf(type, variable.getLocation());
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
    object.root = &root;
    describeAggregate(variable, hostName, root);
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
                      !factsOf(function_).declares(name))))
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

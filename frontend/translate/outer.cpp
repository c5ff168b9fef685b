// Pointers and structs that are declared before the nest, and that it assigns. Like scalars, they become variables of
// the program, so that they may serve as temporaries.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/queries.h"
#include "frontend/translate/ast_walk.h"
#include "frontend/translate/shapes.h"
#include "frontend/translate/translator.h"

#include <clang/AST/Attr.h>

namespace mdh::frontend {
namespace {

using analysis::refuse;
using analysis::Root;
using ir::Scalar;

constexpr std::int64_t largestSplitStruct = 128;

bool holdsOnlyNumbers(const clang::ASTContext& context, clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (type->isAnyComplexType())
    return !type.isVolatileQualified() && type->isComplexType() && holdsOnlyNumbers(context, partTypeOf(type));
  if (record == nullptr)
    return (type->isIntegerType() || type->isRealFloatingType()) && !type->isBitIntType() &&
           !type.isVolatileQualified() && context.getTypeSize(type) <= 64 &&
           (type->isIntegerType() || halfFormatOf(type) || context.getTypeSize(type) >= 32);
  return !record->isUnion() && llvm::all_of(record->fields(), [&](const clang::FieldDecl* field) {
    return !field->isBitField() && holdsOnlyNumbers(context, field->getType()) &&
           context.getFieldOffset(field) % context.getTypeAlign(field->getType()) == 0;
  });
}

} // namespace

void Translator::findAssignedVariables() {
  walk(loop_, [&](const clang::Stmt& stmt) {
    if (const clang::Expr* target = assignedBy(stmt))
      assignedInNest_.insert(variableOf(target));
    return true;
  });
}

ir::Var Translator::addOuterVariable(const clang::VarDecl& variable, const Root& root, clang::QualType type,
                                     std::string value) {
  const Scalar scalar = scalarOf(storedAs(type), variable.getLocation());
  if (const std::optional<ir::HalfFormat> format = halfFormatOf(type))
    value = "__extension__ (union { " + keywordOf(*format) + " __half; unsigned short __bits; }){" + value + "}.__bits";
  ir::Var result = ir::makeVar(root.name, scalar);
  program_.outerVariables.push_back(
      {result, addParameter(root.name, scalar, std::move(value)), &root, ir::makeBuffer({root.name, scalar})});
  outerScalars_.push_back(&variable);
  return result;
}

bool Translator::isSplitIntoVariables(const clang::VarDecl& variable) const {
  const clang::QualType type = variable.getType();
  return assignedInNest_.contains(&variable) && type->isRecordType() &&
         variable.getStorageClass() != clang::SC_Register && holdsOnlyNumbers(context_, type) &&
         context_.getTypeSizeInChars(type).getQuantity() <= largestSplitStruct;
}

void Translator::addMembers(const clang::VarDecl& variable, const Leaf& part, Object& object) {
  if (const clang::RecordDecl* record = part.type->getAsRecordDecl()) {
    for (const clang::FieldDecl* field : record->fields())
      addMembers(variable,
                 {part.offset + static_cast<std::int64_t>(context_.getFieldOffset(field) / 8), field->getType(), field,
                  part.suffix + (field->getName().empty() ? "" : "." + field->getNameAsString())},
                 object);
    return;
  }
  const std::string name = object.name + part.suffix;
  addNumber(variable, part, Root{Root::Kind::Sealed, name}, name, object);
}

/// Gives a number, or each part of a complex one, a variable and a root like `model`.
void Translator::addNumber(const clang::VarDecl& variable, const Leaf& number, const Root& model,
                           const std::string& lvalue, Object& object) {
  if (number.type->isAnyComplexType()) {
    if (variable.getStorageClass() == clang::SC_Register && assignedInNest_.contains(&variable))
      refuse(Message::UnsupportedConstruct, variable.getLocation(), {"an assignment to a complex 'register' variable"});
    const auto [real, imaginary] = complexParts(number, variable.getLocation());
    addNumber(variable, real, model, "__real__ " + lvalue, object);
    addNumber(variable, imaginary, model, "__imag__ " + lvalue, object);
    return;
  }
  Root& root = program_.roots.emplace_back(Root{model.kind, model.name, {"&" + lvalue}});
  root.shape = shapeOfObject(context_, lvalue, number.type, {});
  object.scalars[number.offset] = addOuterVariable(variable, root, number.type, lvalue);
}

void Translator::addMovingPointer(const clang::VarDecl& variable, const Root& root, Object& object) {
  PointerCell& cell = object.pointers[0] = createCell(object.name, variable.getType(), variable.getLocation());
  object.variable = &variable;
  movingPointers_.push_back(&object);
  if (!factsOf(function_).mayBeReadAfter(loop_, variable))
    return;
  if (variable.getStorageClass() == clang::SC_Register)
    refuse(Message::PointerStore, loop_.getBeginLoc(), {object.name});
  cell.address = addOuterVariable(variable, root, context_.UnsignedLongTy, "(unsigned long)" + object.name);
}

/// What the user's pointer holds if this assignment is the last.
void Translator::keepAddress(const Place& pointer, const PointerCell& cell) {
  const Root* root = cell.target->object->root;
  if (root->kind == Root::Kind::Private || root->pitch)
    refuse(Message::PointerStore, pointer.source->getBeginLoc(), {pointer.object->name});
  ir::Var& start = addresses_[root];
  if (!start)
    start = addParameter(root->name + "_address", Scalar::U64, "(unsigned long)(" + root->address.expression + ")");
  emit(ir::Assign{cell.address, start + ir::cast(Scalar::U64, cell.offset * ir::indexConstant(cell.unit))});
  program_.assigned[cell.address].location = pointer.source->getBeginLoc();
}

/// Leaves only the `++p` of a loop's step. The address that goes with it can wait until the loop has ended.
ir::Block Translator::takeAddresses(ir::Block& step) const {
  ir::Block addresses;
  for (const Object* pointer : movingPointers_) {
    const PointerCell& cell = pointer->pointers.at(0);
    const bool isStepped = std::ranges::any_of(step, [&](const ir::Stmt& stmt) {
      const auto* assign = stmt.as<ir::Assign>();
      return assign != nullptr && assign->var == cell.offset && ir::uses(assign->value, cell.offset);
    });
    const ir::VarSet read = ir::readIn(step);
    ir::Block rest;
    for (const ir::Stmt& stmt : step) {
      const auto* let = stmt.as<ir::Let>();
      if (isStepped && stmt.as<ir::Assign>() != nullptr && stmt.as<ir::Assign>()->var == cell.address)
        addresses.push_back(stmt);
      else if (!isStepped || let == nullptr || let->value != ir::Expr(cell.offset) || read.contains(let->var))
        rest.push_back(stmt);
    }
    step = std::move(rest);
  }
  return addresses;
}

/// A pointer that the nest aims at another array must not be read while it still has its old value.
void Translator::declareMovingPointers(const ir::Block& body) {
  for (const Object* pointer : movingPointers_) {
    const PointerCell& cell = pointer->pointers.at(0);
    if (!cell.startsAtTarget && analysis::readsOnEntry(body, cell.offset))
      refuse(Message::UnresolvedPointer, program_.assigned.at(cell.offset).location, {pointer->name});
    for (const ir::Var& part : {cell.offset, cell.row})
      program_.body.emplace_back(ir::Declare{part, ir::indexConstant(0)});
  }
}

/// The same address, counted from the start of another array. Null unless the host knows where both lie.
Place Translator::rebased(Place pointer, const Place& other, std::int64_t unit) {
  const auto isOnHost = [](const Place& place) {
    return place.object != nullptr && place.object->isOuter && place.object->root != nullptr && !place.row;
  };
  if (!isOnHost(pointer) || !isOnHost(other))
    return {};
  const auto addressOf = [](const Place& place) {
    return "(unsigned long)(" + place.object->root->address.expression + ")";
  };
  const ir::Var distance = addParameter(pointer.object->name + "_distance", Scalar::Index,
                                        "(long)(" + addressOf(pointer) + " - " + addressOf(other) + ")");
  pointer.offset = pointer.offset + analysis::inWholeUnits(distance, unit) * ir::indexConstant(unit);
  pointer.object = other.object;
  return pointer;
}

} // namespace mdh::frontend

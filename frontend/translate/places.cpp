// Lvalues, pointers, and reading and writing through them.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/queries.h"
#include "frontend/clang_versions.h"
#include "frontend/translate/shapes.h"
#include "frontend/translate/translator.h"
#include "ir/half.h"

#include <clang/AST/ExprCXX.h>

namespace mdh::frontend {
namespace {

using analysis::refuse;
using analysis::Root;
using ir::Scalar;
using llvm::dyn_cast;

/// Each pointer in a chain such as `a->b->c` doubles the text that reads it safely.
constexpr std::size_t maxPointerText = 4096;

bool isInMemory(const Object& object) { return object.root != nullptr && object.root->kind != Root::Kind::Private; }

bool isBitField(const Place& place) { return place.member != nullptr && place.member->isBitField(); }

} // namespace

ir::Expr inUnits(const ir::Expr& offset, std::int64_t unit) {
  if (const std::optional<std::int64_t> bytes = ir::asInteger(offset))
    return *bytes % unit == 0 ? ir::indexConstant(*bytes / unit) : ir::Expr();
  if (unit == 1)
    return offset;
  if (offset.is(ir::Op::Add) || offset.is(ir::Op::Sub)) {
    const ir::Expr lhs = inUnits(offset.operand(0), unit);
    const ir::Expr rhs = inUnits(offset.operand(1), unit);
    return lhs && rhs ? ir::binary(*offset.as<ir::Op>(), lhs, rhs) : ir::Expr();
  }
  for (std::size_t side = 2; offset.is(ir::Op::Mul) && side-- > 0;)
    if (const ir::Expr factor = inUnits(offset.operand(side), unit))
      return offset.operand(1 - side) * factor;
  return {};
}

/// Like `inUnits`, and leaves a pitch in bytes to a guard.
ir::Expr Translator::inGuardedUnits(const ir::Expr& offset, std::int64_t unit, const Place& place) {
  if (ir::Expr units = inUnits(offset, unit))
    return units;
  if (ir::asInteger(offset))
    refuse(Message::MisalignedAccess, place.source->getBeginLoc(), {textOf(place.source)});
  program_.byteAddress = {nullptr, textOf(place.source), place.source->getBeginLoc()};
  return analysis::inWholeUnits(offset, unit);
}

Place Translator::partOf(Place whole, std::int64_t offset, const clang::FieldDecl* member) {
  whole.offset = whole.offset + ir::indexConstant(offset);
  whole.member = member != nullptr ? member : whole.member;
  return whole;
}

Place Translator::advanced(Place pointer, const ir::Expr& elements, clang::QualType elementType) const {
  if (pointer.object != nullptr)
    pointer.offset = pointer.offset + ir::cast(Scalar::Index, elements) * bytesOf(elementType, loop_.getBeginLoc());
  pointer.entries.clear();
  return pointer;
}

/// The same place, whatever later statements do to the variables and memory that its offset reads.
Place Translator::frozen(Place place) {
  if (place.row)
    place.row = snapshot(place.row, place.object->name + "_row");
  for (std::int64_t unit = 8; place.object != nullptr; unit /= 2)
    if (const ir::Expr units = inUnits(place.offset, unit)) {
      place.offset = snapshot(units, place.object->name + "_at") * ir::indexConstant(unit);
      break;
    }
  return place;
}

Place Translator::memberOf(const clang::MemberExpr& member) {
  const auto* field = dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  if (field == nullptr)
    unsupported(member);
  const clang::Expr* base = member.getBase();
  Place place = member.isArrow() || !base->isGLValue() ? evaluate(base).place : lvalue(base);
  if (place.object == nullptr)
    refuse(Message::UnresolvedPointer, member.getExprLoc(), {textOf(base)});
  place.isPunned = place.isPunned || field->getParent()->isUnion();
  place.entries.clear();
  return partOf(place, static_cast<std::int64_t>(context_.getFieldOffset(field) / 8), field);
}

Place Translator::pointeeOf(const clang::Expr* pointer) {
  Place place = evaluate(pointer).place;
  place.source = pointer->IgnoreParenImpCasts();
  if (place.object == nullptr)
    refuse(Message::UnresolvedPointer, pointer->getExprLoc(), {textOf(pointer)});
  return place;
}

Place Translator::lvalue(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  const Descent descent(*this);
  const auto* dereference = dyn_cast<clang::UnaryOperator>(expr);
  Place place;
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr)) {
    place = placeOf(*reference);
  } else if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
    place = memberOf(*member);
  } else if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr);
             element != nullptr && element->getBase()->getType()->isPointerType()) {
    const Place base = evaluate(element->getBase()).place;
    place = advanced(base, number(element->getIdx()), element->getType());
  } else if (dereference != nullptr && dereference->getOpcode() == clang::UO_Deref) {
    place = evaluate(dereference->getSubExpr()).place;
  } else if (dereference != nullptr &&
             (dereference->getOpcode() == clang::UO_Real || dereference->getOpcode() == clang::UO_Imag)) {
    place = complexPart(*dereference);
  } else if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(expr)) {
    place = createLocal("literal", literal->getType(), expr, expr->getExprLoc());
    initialize(place, literal->getType(), literal->getInitializer());
  } else if (const auto* text = dyn_cast<clang::StringLiteral>(expr)) {
    place = createLocal("text", text->getType(), expr, expr->getExprLoc());
    initializeText(place, text->getType(), *text);
  } else if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expr)) {
    place = evaluate(temporary->getSubExpr()).place;
  } else {
    unsupported(*expr);
  }
  if (place.object == nullptr)
    refuse(Message::UnresolvedPointer, expr->getExprLoc(), {textOf(expr)});
  place.source = expr;
  llvm::FoldingSetNodeID profile;
  if (!targets_.empty())
    expr->Profile(profile, context_, true);
  for (const auto& [target, entry] : targets_)
    if (target == profile)
      analysis::addOnce(place.entries, entry);
  if (!place.entries.empty() && llvm::isa<clang::MemberExpr>(expr))
    namedMembers_.push_back(place);
  return place;
}

void Translator::checkAccess(const Place& place, clang::QualType type) const {
  if (type.isVolatileQualified() || type->isAtomicType())
    refuse(Message::VolatileAccess, place.source->getExprLoc(), {textOf(place.source)});
}

std::int64_t Translator::fixedOffsetOf(const Place& place) {
  const std::optional<std::int64_t> offset = ir::asInteger(place.offset);
  if (!offset)
    refuse(Message::UnsupportedConstruct, place.source->getExprLoc(),
           {"a computed address within '" + place.object->name + "'"});
  return *offset;
}

/// The variable that holds the place. The offset in it is absent if the place is all of it.
std::pair<ir::Var, ir::Expr> Translator::variableAt(const Place& place, Scalar type) const {
  const std::map<std::int64_t, ir::Var>& scalars = place.object->scalars;
  const bool isOneNumber = scalars.size() == 1 && scalars.contains(0) && place.object->pointers.empty();
  if (isOneNumber && !ir::asInteger(place.offset) && ir::sizeOf(type) < ir::sizeOf(scalars.at(0)->type.scalar))
    return {scalars.at(0), place.offset};
  const std::int64_t offset = fixedOffsetOf(place);
  if (const auto next = scalars.upper_bound(offset); next != scalars.begin()) {
    const auto& [start, variable] = *std::prev(next);
    const int size = ir::sizeOf(variable->type.scalar);
    if (offset + ir::sizeOf(type) <= start + size)
      return {variable, ir::sizeOf(type) == size ? ir::Expr() : ir::indexConstant(offset - start)};
  }
  refuse(Message::MixedTypes, place.source->getExprLoc(), {textOf(place.source), place.object->name});
}

std::pair<ir::Buffer, ir::Expr> Translator::elementAt(const Place& place, clang::QualType type) {
  const clang::SourceLocation location = place.source->getBeginLoc();
  const Scalar scalar = scalarOf(type, location);
  const Root& root = *place.object->root;
  const ir::Expr offset =
      place.row ? place.row * root.pitch * ir::indexConstant(root.pitchUnit) + place.offset : place.offset;
  const ir::Expr subscript = inGuardedUnits(offset, ir::sizeOf(scalar), place);
  if (!isInMemory(*place.object)) {
    if (!place.object->privateBuffers.contains(scalar))
      refuse(Message::MixedTypes, location, {textOf(place.source), place.object->name});
    return {place.object->privateBuffers.at(scalar), subscript};
  }
  const void* member = place.isPunned ? nullptr : place.member;
  const std::string text = textOf(place.source);
  ir::Buffer& site = sites_[{place.object->root, scalar, member, text}];
  if (!site) {
    site = ir::makeBuffer({place.object->name, scalar, ir::Memory::Argument, {}, {ir::indexConstant(1)}});
    program_.sites[site] = {place.object->root, text, location, {}, member, type->isBooleanType()};
  }
  return {site, subscript};
}

/// `A[i]` of a `float **A`: all such rows are one array, whose pitch the runtime provides.
Place Translator::readRowPointer(const Place& place, clang::QualType type) {
  Object& holder = *place.object;
  const clang::QualType element = type->getPointeeType();
  if (element->isIncompleteType() || element->isFunctionType() || type->isVariablyModifiedType())
    refuse(Message::PointerFromMemory, place.source->getBeginLoc(), {textOf(place.source)});
  const auto [table, position] = elementAt(place, context_.getUIntPtrType());
  Object*& rows = holder.rows[{place.member, element.getCanonicalType().getTypePtr()}];
  if (rows == nullptr) {
    const std::string name =
        place.member != nullptr ? holder.name + "_" + place.member->getNameAsString() : holder.name;
    Root& root = program_.roots.emplace_back(Root{Root::Kind::Pointee, name, holder.root->address});
    describeRows(root, element, {});
    root.shape = shapeOfPointee(context_, holder.root->shape.name, element, {});
    if (place.member != nullptr && place.member->getType()->isPointerType()) {
      const clang::QualType record = typeDeclaredBy(*place.member->getParent());
      root.shape.rowMember = place.member->getNameAsString();
      root.shape.parts.insert(root.shape.parts.begin(),
                              {.member = std::nullopt, .size = context_.getTypeSizeInChars(record).getQuantity()});
    }
    root.pitch = addParameter(name + "_stride", Scalar::Index, "0");
    root.pitchUnit = std::max<std::int64_t>(1, context_.getTypeSizeInChars(element).getQuantity());
    root.rowSizes.emplace_back(root.pitch);
    rows = &objects_.emplace_back(Object{.name = name, .root = &root, .isOuter = true, .table = table});
  }
  return {.object = rows, .offset = ir::indexConstant(0), .row = position};
}

Place Translator::readPointer(const Place& place, clang::QualType type) {
  Object& holder = *place.object;
  const std::string text = textOf(place.source);
  if (place.row || (isInMemory(holder) && holder.root->address.expression.size() > maxPointerText))
    refuse(Message::PointerFromMemory, place.source->getBeginLoc(), {text});
  if (isInMemory(holder) && !ir::asInteger(place.offset))
    return readRowPointer(place, type);
  const std::int64_t offset = fixedOffsetOf(place);
  if (isInMemory(holder) && !holder.pointers.contains(offset)) {
    if (type->isVariablyModifiedType())
      refuse(Message::PointerFromMemory, place.source->getBeginLoc(), {text});
    // The host reads it even if the loops are empty, when what holds it may be null.
    const std::string& base = holder.root->address.expression;
    const std::string address = "(const char *)" + base + " + " + std::to_string(offset);
    program_.hostReads.push_back({address, "sizeof(void *)"});
    std::string pointer = "*(void *const *)(" + address + ")";
    pointer = holder.root->isNonNull ? "(" + base + " ? " + pointer + " : (void *)0)" : "(" + pointer + ")";
    Root& root = *holder.pointers[offset]
                      .target.emplace(createPointee(analysis::identifierFrom(text), pointer, type))
                      .object->root;
    root.holder = holder.root;
    root.offsetInHolder = offset;
    root.shape.name = text;
  }
  const auto cell = holder.pointers.find(offset);
  if (holder.variable != nullptr && cell != holder.pointers.end()) {
    if (!cell->second.target) {
      cell->second.target = createPointee(holder.name, holder.name, holder.variable->getType());
      cell->second.startsAtTarget = true;
    }
    snapshot(cell->second.offset, holder.name); // Shows the read, even if only the target matters.
  }
  if (cell == holder.pointers.end() || !cell->second.target)
    refuse(Message::UnresolvedPointer, place.source->getBeginLoc(), {text});
  Place target = *cell->second.target;
  target.mayBeCleared = target.mayBeCleared || cell->second.wasCleared;
  if (cell->second.offset && target.object != nullptr && target.object->root != nullptr)
    target.offset = cell->second.offset * ir::indexConstant(cell->second.unit);
  if (cell->second.row && target.row)
    target.row = cell->second.row;
  return target;
}

Value Translator::read(const Place& place, clang::QualType type) {
  checkAccess(place, type);
  if (type->isRecordType())
    return {.place = place};
  if (type->isPointerType())
    return {.place = readPointer(place, type)};
  if (type->isAnyComplexType())
    return readComplex(place, type);
  if (const std::optional<ir::HalfFormat> format = halfFormatOf(type))
    return {ir::halfValue(read(place, storedAs(type)).scalar, *format)};
  if (isBitField(place))
    return {readBitField(place, type)};
  if (place.object->root == nullptr) {
    const Scalar scalar = scalarOf(type, place.source->getExprLoc());
    const auto [variable, offset] = variableAt(place, scalar);
    if (offset)
      return {partOfNumber(variable, offset, scalar)};
    const bool areIntegers = ir::isInteger(scalar) && ir::isInteger(variable->type.scalar);
    return {areIntegers ? ir::cast(scalar, variable) : ir::bitcast(scalar, variable)};
  }
  const auto [buffer, subscript] = elementAt(place, type);
  return {ir::load(buffer, {subscript})};
}

void Translator::writeScalar(const Place& place, clang::QualType type, const ir::Expr& value) {
  if (const std::optional<ir::HalfFormat> format = halfFormatOf(type)) {
    writeScalar(place, storedAs(type), ir::halfBits(value, *format));
    return;
  }
  if (isBitField(place)) {
    writeBitField(place, value);
    return;
  }
  const clang::SourceLocation location = place.source->getBeginLoc();
  std::vector<const SlotEntry*>* entries = nullptr;
  if (place.object->root == nullptr) {
    const auto [variable, offset] = variableAt(place, value.type().scalar);
    emit(ir::Assign{variable,
                    offset ? withPartOfNumber(variable, offset, value) : ir::bitcast(variable->type.scalar, value)});
    analysis::AssignedVariable& facts = program_.assigned[variable];
    facts.location = location;
    facts.isBool = type->isBooleanType();
    entries = &facts.entries;
  } else {
    const auto [buffer, subscript] = elementAt(place, type);
    emit(ir::Store{buffer, {subscript}, value});
    analysis::Site& site = program_.sites.at(buffer);
    site.storeLocation = location;
    entries = &site.entries;
  }
  // `best = p` assigns the target `best.x` too.
  std::vector<const SlotEntry*> naming = place.entries;
  for (const Place& member : namedMembers_)
    if (member.object == place.object && member.row == place.row &&
        ir::Polynomial(member.offset) == ir::Polynomial(place.offset))
      naming.insert(naming.end(), member.entries.begin(), member.entries.end());
  assignedEntries_.insert(naming.begin(), naming.end());
  for (const SlotEntry* entry : naming)
    analysis::addOnce(*entries, entry);
}

void Translator::writePointer(const Place& place, const Place& target) {
  const clang::SourceLocation location = place.source->getBeginLoc();
  if (place.object->isOuter && place.object->variable == nullptr)
    refuse(Message::PointerStore, location, {textOf(place.source)});
  const auto found = place.object->pointers.find(fixedOffsetOf(place));
  if (found == place.object->pointers.end())
    refuse(Message::MixedTypes, location, {textOf(place.source), place.object->name});
  PointerCell& cell = found->second;
  if (!cell.offset) {
    cell.target = frozen(target);
    return;
  }
  // Earlier reads, which a loop may repeat, have relied on the first target.
  const bool movesFreely = target.object != nullptr && target.object->root != nullptr;
  const Place& first = cell.target ? *cell.target : cell.target.emplace(target);
  if (first.object != target.object || first.member != target.member || first.isPunned != target.isPunned ||
      (target.mayBeCleared && (!first.mayBeCleared || cell.address)) ||
      (!movesFreely && target.object != nullptr && (first.offset != target.offset || !ir::asInteger(target.offset))))
    refuse(Message::UnresolvedPointer, location, {place.object->name});
  if (cell.address && !movesFreely)
    refuse(Message::PointerStore, location, {place.object->name});
  if (!movesFreely) {
    emit(ir::Assign{cell.offset, ir::indexConstant(0)});
    return;
  }
  program_.assigned[cell.offset].location = location;
  const ir::Expr units = inGuardedUnits(target.offset, cell.unit, place);
  const bool changesRow = target.row && target.row != ir::Expr(cell.row);
  const ir::Expr row = changesRow ? snapshot(target.row, cell.row->name) : ir::Expr();
  emit(ir::Assign{cell.offset, units});
  if (changesRow)
    emit(ir::Assign{cell.row, row});
  if (cell.address)
    keepAddress(place, cell);
}

void Translator::clearPointer(const Place& place) {
  const auto found = place.object->pointers.find(fixedOffsetOf(place));
  if (found == place.object->pointers.end() || found->second.target)
    refuse(Message::UnresolvedPointer, place.source->getBeginLoc(), {place.object->name});
  found->second.wasCleared = true;
}

void Translator::write(const Place& place, clang::QualType type, const Value& value) {
  checkAccess(place, type);
  if (type->isPointerType()) {
    writePointer(place, value.place);
  } else if (value.imaginary) {
    writeComplex(place, type, value);
  } else if (value.scalar) {
    writeScalar(place, type, value.scalar);
  } else {
    Place to = frozen(place);
    Place from = frozen(value.place);
    to.member = from.member = nullptr; // Unions and bit-fields have no member, and must not take the aggregate's.
    for (const Leaf& leaf : leavesOf(type, place.source->getExprLoc())) {
      const Descent descent(*this);
      write(partOf(to, leaf.offset, leaf.member), leaf.type, read(partOf(from, leaf.offset, leaf.member), leaf.type));
    }
  }
}

} // namespace mdh::frontend

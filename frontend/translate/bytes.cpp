// Numbers seen as bits: `memcpy` and `memset`, bit-fields, and parts of variables. The low byte comes first.
#include "frontend/clang_versions.h"
#include "frontend/translate/translator.h"

namespace mdh::frontend {
namespace {

using analysis::refuse;
using ir::Op;
using ir::Scalar;

constexpr std::int64_t byteBits = 8;

Scalar unsignedLike(Scalar type) { return ir::integerOfSize(ir::sizeOf(type), false); }
Scalar wordFor(std::int64_t bits) { return bits > 32 ? Scalar::U64 : Scalar::U32; }
std::int64_t widthOf(Scalar type) { return byteBits * ir::sizeOf(type); }
ir::Expr bitsOf(const ir::Expr& value, Scalar word) {
  return ir::cast(word, ir::bitcast(unsignedLike(value.type().scalar), value));
}
ir::Expr fromBits(Scalar type, const ir::Expr& bits) { return ir::bitcast(type, ir::cast(unsignedLike(type), bits)); }

/// To the left, or for a negative count to the right.
ir::Expr shifted(const ir::Expr& bits, std::int64_t count) {
  if (count == 0)
    return bits;
  return ir::binary(count > 0 ? Op::Shl : Op::Shr, bits, ir::intConstant(bits.type().scalar, std::abs(count)));
}

ir::Expr onesIn(Scalar word, std::int64_t count) {
  return ir::intConstant(word, static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - count)));
}

ir::Expr merged(const ir::Expr& old, const ir::Expr& bits, const ir::Expr& mask) {
  return ir::binary(Op::Or, ir::binary(Op::And, old, ir::unary(Op::Not, mask)), ir::binary(Op::And, bits, mask));
}

/// A number with this byte in each position.
ir::Expr filledWith(const ir::Expr& byte, Scalar type) {
  if (ir::asInteger(byte) == 0)
    return ir::zeroOf(type);
  const Scalar word = wordFor(widthOf(type));
  return fromBits(type, ir::cast(word, ir::cast(Scalar::U8, byte)) * ir::intConstant(word, 0x0101010101010101));
}

/// What the pointer pointed at before it was converted to `void *`.
clang::QualType elementTypeOf(const clang::ASTContext& context, const clang::Expr* pointer) {
  while (pointer->getType()->isVoidPointerType() && llvm::isa<clang::CastExpr>(pointer->IgnoreParens()))
    pointer = llvm::cast<clang::CastExpr>(pointer->IgnoreParens())->getSubExpr();
  if (!pointer->getType()->isPointerType() || pointer->getType()->getPointeeType()->isIncompleteType())
    return context.UnsignedCharTy;
  return context.getBaseElementType(pointer->getType()->getPointeeType());
}

/// `bytes / size`, if a constant factor shows that nothing remains.
ir::Expr countOf(const ir::Expr& bytes, std::int64_t size) {
  if (const std::optional<std::int64_t> known = ir::asInteger(bytes))
    return *known % size == 0 ? ir::indexConstant(*known / size) : ir::Expr();
  if (size == 1)
    return ir::cast(Scalar::Index, bytes);
  if (bytes.is(Op::Cast) && ir::isInteger(bytes.operand(0).type().scalar) &&
      ir::isSigned(bytes.operand(0).type().scalar) &&
      widthOf(bytes.operand(0).type().scalar) <= widthOf(bytes.type().scalar))
    return countOf(bytes.operand(0), size);
  for (std::size_t side = 0; bytes.is(Op::Mul) && side < 2; ++side)
    if (const ir::Expr factor = countOf(bytes.operand(side), size))
      return factor * ir::cast(Scalar::Index, bytes.operand(1 - side));
  return {};
}

Place byteAt(Place place, std::int64_t position) {
  place.offset = place.offset + ir::indexConstant(position);
  place.member = nullptr;
  return place;
}

} // namespace

ir::Expr partOfNumber(const ir::Expr& whole, const ir::Expr& offset, Scalar type) {
  const Scalar word = wordFor(widthOf(whole.type().scalar));
  return fromBits(type, ir::binary(Op::Shr, bitsOf(whole, word), ir::cast(word, offset * ir::indexConstant(byteBits))));
}

ir::Expr withPartOfNumber(const ir::Expr& whole, const ir::Expr& offset, const ir::Expr& part) {
  const Scalar word = wordFor(widthOf(whole.type().scalar));
  const ir::Expr count = ir::cast(word, offset * ir::indexConstant(byteBits));
  const ir::Expr mask = ir::binary(Op::Shl, onesIn(word, widthOf(part.type().scalar)), count);
  return fromBits(whole.type().scalar,
                  merged(bitsOf(whole, word), ir::binary(Op::Shl, bitsOf(part, word), count), mask));
}

// A bit-field is accessed byte by byte, since its neighbours may be ordinary members.
ir::Expr Translator::readBitField(const Place& place, clang::QualType type) {
  const auto first = static_cast<std::int64_t>(context_.getFieldOffset(place.member)) % byteBits;
  const std::int64_t width = bitWidthOf(*place.member);
  const Scalar word = wordFor(width);
  ir::Expr bits = ir::zeroOf(word);
  for (std::int64_t byte = 0; byte * byteBits < first + width; ++byte) {
    const ir::Expr part = ir::cast(word, read(byteAt(place, byte), context_.UnsignedCharTy).scalar);
    bits = ir::binary(Op::Or, bits, shifted(part, byte * byteBits - first));
  }
  const Scalar extended = ir::integerOfSize(ir::sizeOf(word), type->isSignedIntegerOrEnumerationType());
  const std::int64_t spare = widthOf(word) - width;
  return convert(shifted(ir::cast(extended, shifted(bits, spare)), -spare), type, place.source->getExprLoc());
}

void Translator::writeBitField(const Place& place, const ir::Expr& value) {
  const auto first = static_cast<std::int64_t>(context_.getFieldOffset(place.member)) % byteBits;
  const std::int64_t width = bitWidthOf(*place.member);
  const Scalar word = wordFor(width);
  const ir::Expr bits = snapshot(ir::cast(word, value), place.member->getNameAsString());
  const Place fixed = frozen(place);
  for (std::int64_t byte = 0; byte * byteBits < first + width; ++byte) {
    const std::int64_t count = first - byte * byteBits;
    const ir::Expr old = ir::cast(word, read(byteAt(fixed, byte), context_.UnsignedCharTy).scalar);
    writeScalar(byteAt(fixed, byte), context_.UnsignedCharTy,
                ir::cast(Scalar::U8, merged(old, shifted(bits, count), shifted(onesIn(word, width), count))));
  }
}

std::vector<Leaf> Translator::leavesIn(clang::QualType element, std::int64_t bytes, const clang::CallExpr& call) const {
  const std::int64_t size = context_.getTypeSizeInChars(element).getQuantity();
  std::vector<Leaf> leaves;
  for (std::int64_t offset = 0; offset < bytes && size > 0; offset += size)
    addLeaves({offset, element, nullptr, ""}, call.getExprLoc(), leaves);
  std::erase_if(leaves, [&](const Leaf& leaf) { return leaf.offset >= bytes; });
  return leaves;
}

/// Reads all before it writes any, as `memmove` must. False if a pointer or padding would become a number.
bool Translator::copyBytes(const Place& to, const std::vector<Leaf>& targets, const Place& from,
                           const std::vector<Leaf>& sources, std::int64_t bytes) {
  const auto endOf = [&](const Leaf& leaf) {
    return leaf.offset + context_.getTypeSizeInChars(leaf.type).getQuantity();
  };
  std::vector<Value> values;
  for (const Leaf& leaf : sources) {
    const Value value = read(partOf(from, leaf.offset, leaf.member), leaf.type);
    values.push_back(value.scalar ? Value{snapshot(value.scalar, from.object->name)}
                                  : Value{.place = frozen(value.place)});
  }
  std::size_t first = 0;
  for (const Leaf& leaf : targets) {
    while (first < sources.size() && endOf(sources[first]) <= leaf.offset)
      ++first;
    const Place target = partOf(to, leaf.offset, leaf.member);
    if (first < sources.size() && sources[first].offset == leaf.offset && endOf(sources[first]) == endOf(leaf) &&
        endOf(leaf) <= bytes && sources[first].type->isPointerType() == leaf.type->isPointerType()) {
      Value value = values[first];
      if (value.scalar)
        value.scalar = ir::bitcast(scalarOf(leaf.type, to.source->getExprLoc()), value.scalar);
      write(target, leaf.type, value);
      continue;
    }
    const Scalar type = scalarOf(leaf.type, to.source->getExprLoc());
    ir::Expr bits = ir::zeroOf(Scalar::U64);
    std::int64_t filled = leaf.offset;
    for (std::size_t next = first; next < sources.size() && sources[next].offset < endOf(leaf); ++next) {
      if (!values[next].scalar || sources[next].offset > filled)
        return false;
      const std::int64_t count = (sources[next].offset - leaf.offset) * byteBits;
      bits = ir::binary(Op::Or, bits, shifted(bitsOf(values[next].scalar, Scalar::U64), count));
      filled = endOf(sources[next]);
    }
    if (filled < std::min(bytes, endOf(leaf)))
      return false;
    if (endOf(leaf) > bytes)
      bits = merged(bitsOf(read(target, leaf.type).scalar, Scalar::U64), bits,
                    onesIn(Scalar::U64, (bytes - leaf.offset) * byteBits));
    write(target, leaf.type, {fromBits(type, bits)});
  }
  return true;
}

Value Translator::memoryCall(const clang::CallExpr& expr, std::string_view name) {
  const auto reject = [&](const std::string& reason) {
    refuse(Message::UnsupportedCall, expr.getExprLoc(), {std::string(name), reason});
  };
  const bool copies = name != "memset";
  const clang::QualType type = elementTypeOf(context_, expr.getArg(0));
  const clang::QualType fromType = copies ? elementTypeOf(context_, expr.getArg(1)) : type;
  const Place to = frozen(pointeeOf(expr.getArg(0)));
  const Place from = copies ? frozen(pointeeOf(expr.getArg(1))) : Place();
  const ir::Expr byte = copies ? ir::Expr() : snapshot(number(expr.getArg(1)), "byte");
  const ir::Expr bytes = number(expr.getArg(2));
  const std::int64_t size = context_.getTypeSizeInChars(type).getQuantity();
  std::int64_t used = 0;
  for (const Leaf& leaf : leavesOf(type, expr.getExprLoc()))
    used += context_.getTypeSizeInChars(leaf.type).getQuantity();
  if (size == 0 || (used != size && to.object->isOuter))
    reject("it would write a struct's padding; assign the struct");

  const auto transfer = [&](const Place& target, const Place& source, std::int64_t length) {
    const std::vector<Leaf> leaves = leavesIn(type, length, expr);
    if (copies && !copyBytes(target, leaves, source, leavesIn(fromType, length, expr), length))
      reject("it copies padding or a pointer into a number; copy the members");
    for (std::size_t position = 0; position < leaves.size() && !copies; ++position) {
      const Leaf& leaf = leaves[position];
      if (!leaf.type->isPointerType())
        write(partOf(target, leaf.offset, leaf.member), leaf.type,
              {filledWith(byte, scalarOf(leaf.type, expr.getExprLoc()))});
      else if (type->isPointerType() || target.object->isOuter)
        reject("it sets pointers; assign them");
      else
        clearPointer(partOf(target, leaf.offset, leaf.member));
    }
  };
  const std::optional<std::int64_t> length = ir::asInteger(bytes);
  const bool isShort = length && *length >= 0 && *length / size <= analysis::limits::localScalars;
  const ir::Expr count = countOf(bytes, size);
  if (isShort && (count || (copies && !to.object->isOuter))) {
    transfer(to, from, *length);
    return {.place = to};
  }
  if (!count || size != context_.getTypeSizeInChars(fromType).getQuantity())
    reject("its size is not a whole number of the elements on both sides; write a loop");
  if (name == "memmove")
    reject("its size is not a small constant; write a loop");
  const ir::Var element = ir::makeVar("element", Scalar::Index);
  const ir::Expr end = snapshot(count, "elements");
  checkLoopDepth(loopDepth_ + 1, expr);
  emit(ir::For{element, ir::indexConstant(0), end, ir::indexConstant(1),
               collect([&] { transfer(advanced(to, element, type), advanced(from, element, type), size); })});
  return {.place = to};
}

} // namespace mdh::frontend

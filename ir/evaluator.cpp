#include "ir/evaluator.h"

#include "ir/arithmetic.h"
#include "ir/half.h"
#include "ir/interpreter.h"

#include <array>
#include <bit>
#include <sstream>

namespace mdh::ir {

static_assert(std::endian::native == std::endian::little, "values are copied as the low bytes of 64 bits");

void fault(std::string reason) { throw Outcome{Outcome::Kind::Fault, std::move(reason)}; }

Evaluator::Node& Evaluator::resolve(const Expr& expr) {
  Node& node = nodes_[expr.identity()];
  if (node.expr)
    return node;
  node.expr = expr;
  node.scalar = expr.type().scalar;
  node.operands = resolve(expr.operands());
  node.operandScalar = node.operands.empty() ? node.scalar : node.operands[0]->scalar;
  node.op = expr.as<Op>();
  node.leaf = expr.as<Var>() != nullptr ? &(*this)[*expr.as<Var>()] : expr.as<Constant>();
  if (const auto* access = expr.as<Load>())
    node.array = &arrays_[access->buffer.get()];
  return node;
}

std::vector<Evaluator::Node*> Evaluator::resolve(const std::vector<Expr>& expressions) {
  std::vector<Node*> nodes;
  nodes.reserve(expressions.size());
  for (const Expr& expr : expressions)
    nodes.push_back(&resolve(expr));
  return nodes;
}

Constant Evaluator::evaluate(const Expr& expr) {
  ++evaluation_;
  return valueOf(resolve(expr));
}

Constant Evaluator::valueOf(Node& node) {
  if (node.leaf != nullptr)
    return *node.leaf;
  if (node.evaluation != evaluation_) {
    if (node.array != nullptr)
      node.value = read(*node.array, positionOf(*node.array, node.operands));
    else
      node.value = node.op != nullptr ? operate(node) : call(node);
    node.evaluation = evaluation_;
  }
  return node.value;
}

Constant Evaluator::operate(const Node& node) {
  const Op op = *node.op;
  const Constant first = valueOf(*node.operands[0]);
  if (op == Op::Select)
    return valueOf(*node.operands[first.integer != 0 ? 1 : 2]);
  if (op == Op::Cast)
    return evaluateCast(node.operandScalar, node.scalar, first).value_or(Constant());
  if (op == Op::Bitcast)
    return fromBits(node.scalar, toBits(node.operandScalar, first));
  if (node.operands.size() == 1)
    return evaluateUnary(op, node.scalar, first).value_or(Constant());
  const std::optional<Constant> value = evaluateBinary(op, node.operandScalar, first, valueOf(*node.operands[1]));
  if (!value && (op == Op::Div || op == Op::Rem)) {
    std::ostringstream reason;
    reason << "the division " << node.expr << " traps";
    fault(reason.str());
  }
  return value.value_or(Constant());
}

Constant Evaluator::call(const Node& node) {
  std::array<double, 3> values{};
  for (std::size_t position = 0; position < node.operands.size(); ++position) {
    const Constant value = valueOf(*node.operands[position]);
    values[position] = isFloat(node.operands[position]->scalar) ? value.real : static_cast<double>(value.integer);
  }
  if (const std::optional<HalfFormat> format = formatReadBy(node.expr))
    return {.real = valueOfHalf(static_cast<std::uint16_t>(values[0]), *format)};
  if (const std::optional<HalfFormat> format = formatMadeBy(node.expr))
    return {.integer = bitsOfHalf(values[0], *format)};
  const MathFunction& function = *node.expr.as<Call>()->function;
  if (node.scalar == Scalar::F64)
    return {.real = function.onDoubles(values[0], values[1], values[2])};
  return {.real = function.onFloats(static_cast<float>(values[0]), static_cast<float>(values[1]),
                                    static_cast<float>(values[2]))};
}

void Evaluator::bind(const Buffer& argument, unsigned char* address) {
  Array& array = arrays_[argument.get()];
  array.buffer = argument;
  array.address = address;
  array.offset = argument->offset ? &resolve(argument->offset) : nullptr;
  array.layout = resolve(argument->strides);
}

void Evaluator::allocate(const Buffer& buffer) {
  std::size_t size = 1;
  for (const Expr& extent : buffer->shape)
    if (__builtin_mul_overflow(size, integer(extent), &size) || size > maxListedElements)
      fault("'" + buffer->name + "' is too large, or has a negative extent");
  Array& array = arrays_[buffer.get()];
  array.buffer = buffer;
  array.layout = resolve(buffer->shape);
  array.elements.resize(size);
  array.isSet.assign(size, false);
}

std::uintptr_t Evaluator::addressOf(const Buffer& buffer, std::int64_t position) const {
  return std::bit_cast<std::uintptr_t>(arrays_.at(buffer.get()).address) +
         static_cast<std::uint64_t>(position) * sizeOf(buffer->element.scalar);
}

std::int64_t Evaluator::positionOf(const Array& array, const std::vector<Node*>& subscripts) {
  const bool strided = array.buffer->memory == Memory::Argument;
  std::uint64_t position = array.offset != nullptr ? valueOf(*array.offset).integer : 0;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    const std::uint64_t subscript = valueOf(*subscripts[axis]).integer;
    const std::uint64_t size = valueOf(*array.layout[axis]).integer;
    if (!strided && subscript >= size)
      fault("a subscript lies outside '" + array.buffer->name + "'");
    position = strided ? position + subscript * size : position * size + subscript;
  }
  return static_cast<std::int64_t>(position);
}

Constant Evaluator::read(const Array& array, std::int64_t position) const {
  const BufferNode& buffer = *array.buffer;
  if (observer_ && buffer.memory != Memory::Private)
    observer_(array.buffer, position, false);
  std::uint64_t bits = 0;
  const int size = sizeOf(buffer.element.scalar);
  if (buffer.memory == Memory::Argument)
    std::memcpy(&bits, array.address + position * size, size);
  else if (array.isSet[position])
    bits = array.elements[position];
  else
    fault("an element of '" + buffer.name + "' is read before it is written");
  return fromBits(buffer.element.scalar, bits);
}

Constant Evaluator::load(const Buffer& buffer, const std::vector<Expr>& subscripts) {
  ++evaluation_;
  const Array& array = arrays_.at(buffer.get());
  return read(array, positionOf(array, resolve(subscripts)));
}

void Evaluator::store(const Buffer& buffer, const std::vector<Expr>& subscripts, Constant value) {
  ++evaluation_;
  Array& array = arrays_.at(buffer.get());
  const std::int64_t position = positionOf(array, resolve(subscripts));
  if (observer_ && buffer->memory != Memory::Private)
    observer_(buffer, position, true);
  const std::uint64_t bits = toBits(buffer->element.scalar, value);
  const int size = sizeOf(buffer->element.scalar);
  if (buffer->memory == Memory::Argument) {
    std::memcpy(array.address + position * size, &bits, size);
  } else {
    array.elements[position] = bits;
    array.isSet[position] = true;
  }
}

} // namespace mdh::ir

#include "ir/expr.h"

#include "ir/arithmetic.h"
#include "ir/typing.h"

#include <bit>
#include <cmath>
#include <set>

namespace mdh::ir {

struct ExprNode {
  Expr::Kind kind;
  Type type;
  std::vector<Expr> operands;
  std::size_t hash;
};

namespace {

/// With the variant's index and the type, this tells a node's kind from every other.
std::uint64_t payloadOf(const Expr::Kind& kind, Type type) {
  const auto address = [](const void* pointer) -> std::uint64_t { return std::bit_cast<std::uintptr_t>(pointer); };
  return std::visit(Overloaded{
                        [&](const Constant& constant) { return toBits(type.scalar, constant); },
                        [&](const Var& variable) { return address(variable.get()); },
                        [&](const Load& load) { return address(load.buffer.get()); },
                        [&](const Call& call) { return address(call.function); },
                        [](Op op) { return static_cast<std::uint64_t>(op); },
                        [](Primitive primitive) { return static_cast<std::uint64_t>(primitive); },
                    },
                    kind);
}

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

/// Pairs that were compared before are equal, or the comparison would have ended. Skipping them keeps it linear.
bool areEqual(const Expr& lhs, const Expr& rhs, std::set<std::pair<const void*, const void*>>& compared) {
  if (lhs.identity() == rhs.identity())
    return true;
  if (!lhs || !rhs || lhs.hash() != rhs.hash() || lhs.type() != rhs.type() ||
      lhs.kind().index() != rhs.kind().index() || lhs.operands().size() != rhs.operands().size() ||
      payloadOf(lhs.kind(), lhs.type()) != payloadOf(rhs.kind(), rhs.type()))
    return false;
  if (lhs.operands().empty() || !compared.emplace(lhs.identity(), rhs.identity()).second)
    return true;
  for (std::size_t position = 0; position < lhs.operands().size(); ++position)
    if (!areEqual(lhs.operand(position), rhs.operand(position), compared))
      return false;
  return true;
}

Type checked(const Result<Type>& type, const std::vector<Expr>& operands) {
  if (!type) {
    for (const Expr& operand : operands)
      std::cerr << "mdh: operand: " << operand << '\n';
    MDH_FAIL(type.error().message);
  }
  return *type;
}

Expr checkedNode(Op op, std::vector<Expr> operands, Scalar to = Scalar::Bool) {
  const Type type = checked(typeOf(op, operands, to), operands);
  return {op, type, std::move(operands)};
}

const Constant* scalarConstant(const Expr& expr) {
  return expr && !expr.type().isVector ? expr.as<Constant>() : nullptr;
}

Expr constantOr(const std::optional<Constant>& value, const Expr& node) {
  return value ? Expr(*value, node.type(), {}) : node;
}

Expr foldConstants(Op op, const Expr& node) {
  const Scalar scalar = node.operand(0).type().scalar;
  const Constant lhs = *scalarConstant(node.operand(0));
  const Constant rhs = *scalarConstant(node.operand(1));
  const std::optional<Constant> value = evaluateBinary(op, scalar, lhs, rhs);
  // Which NaN an operation gives is the target's business.
  if (isFloat(scalar) && ((op == Op::Div && rhs.real == 0) || (value && std::isnan(value->real))))
    return node;
  return constantOr(value, node);
}

/// `x + amount`, which joins a constant that `x` already adds or subtracts.
Expr addConstant(const Expr& x, const Expr& amount) {
  if (asInteger(amount) == 0)
    return x;
  if ((x.is(Op::Add) || x.is(Op::Sub)) && asInteger(x.operand(1)))
    return addConstant(x.operand(0), x.is(Op::Add) ? amount + x.operand(1) : amount - x.operand(1));
  if ((x.is(Op::Add) || x.is(Op::Sub)) && asInteger(x.operand(0)))
    return binary(*x.as<Op>(), x.operand(0) + amount, x.operand(1));
  const Scalar scalar = x.type().scalar;
  const std::int64_t value = *asInteger(amount);
  if (isSigned(scalar) && value < 0 && value != lowestOf(scalar))
    return {Op::Sub, scalar, {x, intConstant(scalar, -value)}};
  return {Op::Add, scalar, {x, amount}};
}

/// `x op constant` on integers or `Bool`, if that has a simpler form.
Expr simplifyWithConstant(Op op, const Expr& x, const Expr& constant) {
  const std::int64_t value = *asInteger(constant);
  const Scalar scalar = x.type().scalar;
  const bool allOnes = value == wrapTo(scalar, -1);
  const auto choose = [&](bool neutral, bool absorbing) {
    if (neutral)
      return x;
    return absorbing ? constant : Expr();
  };
  switch (op) {
  case Op::Add:
    return addConstant(x, constant);
  case Op::Sub:
    if (!isSigned(scalar) && value != 0 && !x.is(Op::Add) && !x.is(Op::Sub))
      return {}; // `x - 1` reads better than `x + 4294967295`.
    return addConstant(x, unary(Op::Neg, constant));
  case Op::Mul:
    return choose(value == 1, value == 0);
  case Op::Div:
    return choose(value == 1, false);
  case Op::Rem:
    return value == 1 ? zeroOf(scalar) : Expr();
  case Op::And:
    return choose(allOnes, value == 0);
  case Op::Or:
    return choose(value == 0, allOnes);
  case Op::Xor:
  case Op::Shl:
  case Op::Shr:
    return choose(value == 0, false);
  default:
    return {};
  }
}

bool commutes(Op op) { return op == Op::Add || op == Op::Mul || op == Op::And || op == Op::Or || op == Op::Xor; }

/// Whether each value of `from` is one of `to`. Conversions between integers and floats are left alone.
bool preservesValues(Scalar from, Scalar to) {
  if (isFloat(from) || isFloat(to))
    return from == Scalar::F32 && to == Scalar::F64;
  if (from == Scalar::Bool || to == Scalar::Bool)
    return from == Scalar::Bool;
  return isSigned(from) == isSigned(to) ? sizeOf(to) >= sizeOf(from) : isSigned(to) && sizeOf(to) > sizeOf(from);
}

/// Whether `to(via(x))` is `to(x)` for each `x` of type `from`.
bool canSkipCast(Scalar from, Scalar via, Scalar to) {
  const bool keepsLowBits = isInteger(from) && isInteger(via) && isInteger(to) && sizeOf(to) <= sizeOf(via);
  return keepsLowBits || preservesValues(from, via);
}

} // namespace

Var makeVar(std::string name, Type type) { return std::make_shared<const VarNode>(VarNode{std::move(name), type}); }
Buffer makeBuffer(BufferNode description) { return std::make_shared<const BufferNode>(std::move(description)); }

Expr::Expr(const Expr& other) = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr& Expr::operator=(Expr&& other) noexcept = default;
Expr::~Expr() = default;

Expr::Expr(const Var& variable) {
  if (variable)
    *this = Expr(Kind(variable), variable->type, {});
}

Expr::Expr(Kind kind, Type type, std::vector<Expr> operands) {
  std::uint64_t hash = mix(mix(kind.index() + 1, static_cast<std::uint64_t>(type.scalar)), payloadOf(kind, type));
  for (const Expr& operand : operands)
    hash = mix(hash, operand.hash());
  node_ = std::make_shared<const ExprNode>(ExprNode{std::move(kind), type, std::move(operands), hash});
}

const Expr::Kind& Expr::kind() const {
  MDH_CHECK(node_, "an absent expression has no kind");
  return node_->kind;
}

Type Expr::type() const {
  MDH_CHECK(node_, "an absent expression has no type");
  return node_->type;
}

const std::vector<Expr>& Expr::operands() const {
  MDH_CHECK(node_, "an absent expression has no operands");
  return node_->operands;
}

bool Expr::is(Op op) const {
  const Op* own = node_ ? as<Op>() : nullptr;
  return own != nullptr && *own == op;
}

std::size_t Expr::hash() const { return node_ ? node_->hash : 0; }

bool Expr::operator==(const Expr& other) const {
  std::set<std::pair<const void*, const void*>> compared;
  return areEqual(*this, other, compared);
}

Expr intConstant(Scalar scalar, std::int64_t value) {
  MDH_CHECK(!isFloat(scalar), "an integer constant of type ", nameOf(scalar));
  if (scalar == Scalar::Bool)
    return boolConstant(value != 0);
  return {Constant{.integer = wrapTo(scalar, value)}, scalar, {}};
}

Expr realConstant(Scalar scalar, double value) {
  MDH_CHECK(isFloat(scalar), "a real constant of type ", nameOf(scalar));
  return {fromBits(scalar, toBits(scalar, {.real = value})), scalar, {}};
}

Expr boolConstant(bool value) { return {Constant{.integer = value ? 1 : 0}, Scalar::Bool, {}}; }
Expr indexConstant(std::int64_t value) { return intConstant(Scalar::Index, value); }
Expr zeroOf(Scalar scalar) { return {Constant{}, scalar, {}}; }

std::optional<std::int64_t> asInteger(const Expr& expr) {
  const Constant* constant = scalarConstant(expr);
  if (constant == nullptr || isFloat(expr.type().scalar))
    return std::nullopt;
  return constant->integer;
}

bool isCallOf(const Expr& expr, std::string_view function) {
  return expr.as<Call>() != nullptr && expr.as<Call>()->function->name == function;
}

Expr binary(Op op, const Expr& lhs, const Expr& rhs) {
  Expr node = checkedNode(op, {lhs, rhs});
  if (scalarConstant(lhs) != nullptr && scalarConstant(rhs) != nullptr)
    return foldConstants(op, node);
  Expr simpler;
  if (asInteger(rhs))
    simpler = simplifyWithConstant(op, lhs, rhs);
  else if (asInteger(lhs) && commutes(op))
    simpler = simplifyWithConstant(op, rhs, lhs);
  return simpler ? simpler : node;
}

Expr unary(Op op, const Expr& operand) {
  MDH_CHECK(op != Op::Cast && op != Op::Bitcast, "a conversion needs a type");
  Expr node = checkedNode(op, {operand});
  if (const Constant* constant = scalarConstant(operand))
    return constantOr(evaluateUnary(op, operand.type().scalar, *constant), node);
  const bool cancels = (op == Op::Neg || op == Op::Not) && operand.is(op);
  return cancels ? operand.operand(0) : node;
}

Expr select(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse) {
  Expr node = checkedNode(Op::Select, {condition, ifTrue, ifFalse});
  if (const std::optional<std::int64_t> known = asInteger(condition))
    return *known != 0 ? ifTrue : ifFalse;
  return node;
}

Expr cast(Scalar to, const Expr& operand) {
  const Scalar from = operand.type().scalar;
  if (from == to)
    return operand;
  if (operand.is(Op::Cast) && canSkipCast(operand.operand(0).type().scalar, from, to))
    return cast(to, operand.operand(0));
  Expr node = checkedNode(Op::Cast, {operand}, to);
  const Constant* constant = scalarConstant(operand);
  return constant != nullptr ? constantOr(evaluateCast(from, to, *constant), node) : node;
}

Expr bitcast(Scalar to, const Expr& operand) {
  const Scalar from = operand.type().scalar;
  if (from == to)
    return operand;
  Expr node = checkedNode(Op::Bitcast, {operand}, to);
  if (operand.is(Op::Bitcast))
    return bitcast(to, operand.operand(0));
  const Constant* constant = scalarConstant(operand);
  if (constant == nullptr)
    return node;
  // No target language has a literal for a NaN with a payload.
  const Constant value = fromBits(to, toBits(from, *constant));
  return std::isnan(value.real) ? node : Expr(value, to, {});
}

Expr call(const MathFunction& function, std::vector<Expr> operands) {
  const Type type = checked(typeOf(function, operands), operands);
  return {Call{&function}, type, std::move(operands)};
}

Expr load(const Buffer& buffer, std::vector<Expr> subscripts) {
  const Type type = checked(typeOf(buffer, subscripts), subscripts);
  return {Load{buffer}, type, std::move(subscripts)};
}

Expr withOperands(const Expr& expr, std::vector<Expr> operands) {
  if (const auto* access = expr.as<Load>())
    return load(access->buffer, std::move(operands));
  if (const auto* called = expr.as<Call>())
    return call(*called->function, std::move(operands));
  const Op* op = expr.as<Op>();
  if (op == nullptr)
    return {expr.kind(), expr.type(), std::move(operands)};
  MDH_CHECK(operands.size() == arityOf(*op), "'", spellingOf(*op), "' with ", operands.size(), " operands");
  if (*op == Op::Select)
    return select(operands[0], operands[1], operands[2]);
  if (*op == Op::Cast)
    return cast(expr.type().scalar, operands[0]);
  if (*op == Op::Bitcast)
    return bitcast(expr.type().scalar, operands[0]);
  return operands.size() == 1 ? unary(*op, operands[0]) : binary(*op, operands[0], operands[1]);
}

Expr flatIndex(const Buffer& buffer, const std::vector<Expr>& subscripts) {
  MDH_CHECK(subscripts.size() == buffer->rank(), buffer->name, " with ", subscripts.size(), " subscripts");
  Expr position = buffer->offset ? buffer->offset : indexConstant(0);
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
    position = buffer->memory == Memory::Argument ? position + subscripts[axis] * buffer->strides[axis]
                                                  : position * buffer->shape[axis] + subscripts[axis];
  return position;
}

} // namespace mdh::ir

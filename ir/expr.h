// Typed expressions without side effects. Nodes are immutable and shared, so copies are cheap.
#pragma once

#include "ir/math_functions.h"
#include "ir/type.h"

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mdh::ir {

/// A variable's identity is its address. The name is for the reader: any UTF-8 text, and not unique.
struct VarNode {
  std::string name;
  Type type;
};
using Var = std::shared_ptr<const VarNode>;
Var makeVar(std::string name, Type type);

struct BufferNode;
using Buffer = std::shared_ptr<const BufferNode>;

/// Integer arithmetic wraps at the width of its type. Both operands of a binary operation have one type, shifts
/// included: conversions are nodes.
enum class Op : std::uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Rem, ///< As in C. On integers they may trap, so they must not be speculated. No `Rem` on floats.
  Min,
  Max, ///< `b < a ? b : a` and `b > a ? b : a`: a NaN in `b` is skipped.
  And,
  Or,
  Xor, ///< On integers and on `Bool`. Both operands are evaluated.
  Shl,
  Shr, ///< `Shr` keeps the sign of a signed type. A count beyond the width gives any value.
  Eq,
  Ne,
  Lt,
  Le, ///< Give `Bool`.
  Neg,
  Not, ///< Logical on `Bool`, bitwise on integers.
  Popcount,
  Clz,
  Ctz,     ///< On 32 and 64 bits; the result has the operand's type. Any value for `Clz` and `Ctz` of zero.
  Select,  ///< C's `a ? b : c`. Only the chosen side is evaluated.
  Cast,    ///< C's conversion to the node's type; to `Bool` it is `!= 0`.
  Bitcast, ///< Between types of one size.
};

/// Operations that only lowering creates. The verifier refuses them in a nest.
enum class Primitive : std::uint8_t {
  Splat, ///< (scalar)
  Lane,  ///< (vector, lane)
  /// (first element as a `Load`, [count or mask], [zero]). Lanes from `count` on repeat the last real one, or with
  /// `zero` may be that. Lanes outside a mask are zero.
  VectorLoad,
  AnyLane,     ///< (mask)
  AllLanes,    ///< (mask)
  ShuffleXor,  ///< (value, distance): the value of another item of the warp, or of a vector's other lanes.
  Opaque,      ///< (index): the same, but hidden from the C compiler.
  IsAligned,   ///< (element as a `Load`, elements): whether its address is a multiple of that many elements.
  LaneNumbers, ///< (): 0, 1, 2 and so on.
  Permute,     ///< (low, high, first, step, repeats): see codegen/lower/lane_operations.h.
  PickBytes,   ///< (low, high, selector), of `U32`: each hexadecimal digit names one of the eight bytes.
  Tf32Bits,    ///< (`F32`): the bits of the nearest TF32 number.
};

struct Constant {
  std::int64_t integer = 0; ///< For integers and `Bool`, sign- or zero-extended; the bits of a `U64`.
  double real = 0;
};
struct Load { ///< The node's operands are the subscripts, of type `Index`.
  Buffer buffer;
};
struct Call {
  const MathFunction* function = nullptr;
};

struct ExprNode;

class Expr {
public:
  using Kind = std::variant<Constant, Var, Load, Op, Call, Primitive>;

  Expr() = default; ///< No expression: an optional operand that is absent.
  Expr(const Var& variable);
  // Not inline, as for `Stmt`: that would add a quarter to the time of the compiler's own build.
  Expr(const Expr& other);
  Expr(Expr&& other) noexcept = default;
  Expr& operator=(const Expr& other);
  Expr& operator=(Expr&& other) noexcept;
  ~Expr();
  /// Builds the node as given. Prefer the functions below, which check types and fold constants.
  Expr(Kind kind, Type type, std::vector<Expr> operands);

  explicit operator bool() const { return node_ != nullptr; }
  const Kind& kind() const;
  Type type() const;
  const std::vector<Expr>& operands() const;
  const Expr& operand(std::size_t position) const { return operands()[position]; }
  template <class T> const T* as() const { return std::get_if<T>(&kind()); }
  bool is(Op op) const;
  std::size_t hash() const; ///< Structural, and computed once per node.
  const void* identity() const { return node_.get(); }

  /// Structural equality. Variables and buffers compare by identity, floats by their bits.
  bool operator==(const Expr& other) const;

private:
  std::shared_ptr<const ExprNode> node_;
};

enum class Memory : std::uint8_t {
  Argument,  ///< The user's memory, passed by address.
  Temporary, ///< Lives for one execution of the nest, on the device; its first contents are undefined.
  Local,     ///< Shared by the items of a group. Only in lowered kernels.
  Private,   ///< A small array of one iteration, declared by `Allocate`.
};

/// An array of scalars. Two `Argument` buffers may be views of the same memory; see `Nest::overlapChecks`.
struct BufferNode {
  std::string name;
  Type element;
  Memory memory = Memory::Argument;
  /// `Argument`: element (s0, s1, ...) lies `offset + s0*strides[0] + s1*strides[1] + ...` elements from the address
  /// that the host passes. These are uniform expressions (see `Nest`). A scalar has no strides; no offset means zero.
  Expr offset = {};
  std::vector<Expr> strides = {};
  /// The other kinds are dense and row-major. Extents are uniform, and for `Private` in a nest they are constants.
  std::vector<Expr> shape = {};

  std::size_t rank() const { return memory == Memory::Argument ? strides.size() : shape.size(); }
};
Buffer makeBuffer(BufferNode description);

Expr intConstant(Scalar scalar, std::int64_t value); ///< Wraps `value` to the type.
Expr realConstant(Scalar scalar, double value);
Expr boolConstant(bool value);
Expr indexConstant(std::int64_t value);
Expr zeroOf(Scalar scalar);
std::optional<std::int64_t> asInteger(const Expr& expr); ///< The value of an integer or `Bool` constant.
bool isCallOf(const Expr& expr, std::string_view function);

/// These check types, fold constants and drop neutral operands of integers and `Bool` (`x + 0`, `x * 1`, `x * 0`,
/// `true & x`), and never change a floating-point result. They accept vectors; the result is then one too.
Expr binary(Op op, const Expr& lhs, const Expr& rhs);
Expr unary(Op op, const Expr& operand);
Expr select(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse);
Expr cast(Scalar to, const Expr& operand);
Expr bitcast(Scalar to, const Expr& operand);
Expr call(const MathFunction& function, std::vector<Expr> operands);
Expr load(const Buffer& buffer, std::vector<Expr> subscripts);

/// The node's operation on new operands, through the functions above.
Expr withOperands(const Expr& expr, std::vector<Expr> operands);

inline Expr operator+(const Expr& lhs, const Expr& rhs) { return binary(Op::Add, lhs, rhs); }
inline Expr operator-(const Expr& lhs, const Expr& rhs) { return binary(Op::Sub, lhs, rhs); }
inline Expr operator*(const Expr& lhs, const Expr& rhs) { return binary(Op::Mul, lhs, rhs); }
inline Expr operator/(const Expr& lhs, const Expr& rhs) { return binary(Op::Div, lhs, rhs); }
inline Expr operator%(const Expr& lhs, const Expr& rhs) { return binary(Op::Rem, lhs, rhs); }
inline Expr minOf(const Expr& lhs, const Expr& rhs) { return binary(Op::Min, lhs, rhs); }
inline Expr maxOf(const Expr& lhs, const Expr& rhs) { return binary(Op::Max, lhs, rhs); }
inline Expr equal(const Expr& lhs, const Expr& rhs) { return binary(Op::Eq, lhs, rhs); }
inline Expr notEqual(const Expr& lhs, const Expr& rhs) { return binary(Op::Ne, lhs, rhs); }
inline Expr less(const Expr& lhs, const Expr& rhs) { return binary(Op::Lt, lhs, rhs); }
inline Expr lessEqual(const Expr& lhs, const Expr& rhs) { return binary(Op::Le, lhs, rhs); }
inline Expr both(const Expr& lhs, const Expr& rhs) { return binary(Op::And, lhs, rhs); }
inline Expr either(const Expr& lhs, const Expr& rhs) { return binary(Op::Or, lhs, rhs); }
inline Expr negation(const Expr& operand) { return unary(Op::Not, operand); }

/// The position of an element in its buffer, in elements, with the buffer's offset.
Expr flatIndex(const Buffer& buffer, const std::vector<Expr>& subscripts);

std::ostream& operator<<(std::ostream& out, const Expr& expr);

} // namespace mdh::ir

template <> struct std::hash<mdh::ir::Expr> {
  std::size_t operator()(const mdh::ir::Expr& expr) const { return expr.hash(); }
};

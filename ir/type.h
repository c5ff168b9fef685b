// The types of values. Structs do not occur: the front end splits them into members.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace mdh::ir {

/// `Bool` is a truth value and never lies in a user's memory, where C's `_Bool` is `U8`.
/// `Index` is the signed type of dimensions, extents, subscripts and strides. It has 64 bits on the host; a GPU kernel
/// narrows it to 32 where every footprint allows that, so a user's value must never be computed in it.
enum class Scalar : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, Index, F32, F64 };

struct Type {
  Scalar scalar = Scalar::Index;
  bool isVector = false; ///< Only in lowered kernels. The number of lanes is a parameter of the kernel.

  constexpr Type() = default;
  constexpr Type(Scalar element, bool vector = false) : scalar(element), isVector(vector) {}
  bool operator==(const Type&) const = default;
};

bool isFloat(Scalar scalar);
bool isInteger(Scalar scalar); ///< `Index` is one, `Bool` is not.
bool isSigned(Scalar scalar);  ///< True for signed integers only.
int sizeOf(Scalar scalar);     ///< In bytes; 1 for `Bool` and 8 for `Index`.
Scalar integerOfSize(int bytes, bool withSign);
std::string_view nameOf(Scalar scalar); ///< "bool", "i8", ..., "index", "f32", "f64".
std::ostream& operator<<(std::ostream& out, Type type);

} // namespace mdh::ir

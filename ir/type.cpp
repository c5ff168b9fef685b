#include "ir/type.h"

#include "ir/support.h"

#include <array>

namespace mdh::ir {
namespace {

enum class Family : std::uint8_t { Truth, Signed, Unsigned, Float };

struct Traits {
  std::string_view name;
  int bytes;
  Family family;
};

/// In the order of `Scalar`.
constexpr std::array<Traits, 12> allTraits{{
    {"bool", 1, Family::Truth},
    {"i8", 1, Family::Signed},
    {"u8", 1, Family::Unsigned},
    {"i16", 2, Family::Signed},
    {"u16", 2, Family::Unsigned},
    {"i32", 4, Family::Signed},
    {"u32", 4, Family::Unsigned},
    {"i64", 8, Family::Signed},
    {"u64", 8, Family::Unsigned},
    {"index", 8, Family::Signed},
    {"f32", 4, Family::Float},
    {"f64", 8, Family::Float},
}};

const Traits& traitsOf(Scalar scalar) { return allTraits[static_cast<std::size_t>(scalar)]; }

} // namespace

bool isFloat(Scalar scalar) { return traitsOf(scalar).family == Family::Float; }
bool isInteger(Scalar scalar) { return scalar != Scalar::Bool && !isFloat(scalar); }
bool isSigned(Scalar scalar) { return traitsOf(scalar).family == Family::Signed; }
int sizeOf(Scalar scalar) { return traitsOf(scalar).bytes; }
std::string_view nameOf(Scalar scalar) { return traitsOf(scalar).name; }

Scalar integerOfSize(int bytes, bool withSign) {
  switch (bytes) {
  case 1:
    return withSign ? Scalar::I8 : Scalar::U8;
  case 2:
    return withSign ? Scalar::I16 : Scalar::U16;
  case 4:
    return withSign ? Scalar::I32 : Scalar::U32;
  case 8:
    return withSign ? Scalar::I64 : Scalar::U64;
  default:
    MDH_FAIL("no integer has ", bytes, " bytes");
  }
}

std::ostream& operator<<(std::ostream& out, Type type) {
  return out << nameOf(type.scalar) << (type.isVector ? "xN" : "");
}

} // namespace mdh::ir

#include "codegen/mlir/spelling.h"

#include "codegen/print/text.h"
#include "codegen/schedule/ordering.h"
#include "ir/support.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;

std::string hexadecimal(std::uint64_t value, int digits) {
  std::string text;
  while (digits-- > 0)
    text += "0123456789ABCDEF"[(value >> (4 * digits)) % 16];
  return text;
}

/// MLIR reads a decimal number as a double, and insists on a point.
template <class Real, class Bits> std::string realLiteral(Real value) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  double asRead = 0;
  std::from_chars(text.data(), text.data() + text.size(), asRead);
  if (!std::isfinite(value) || static_cast<Real>(asRead) != value)
    return "0x" + hexadecimal(std::bit_cast<Bits>(value), 2 * sizeof value);
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

} // namespace

std::string typeName(Type type) {
  if (type.scalar == Scalar::Bool)
    return "i1";
  if (isFloat(type.scalar) || type.scalar == Scalar::Index)
    return std::string(nameOf(type.scalar));
  return 'i' + std::to_string(8 * sizeOf(type.scalar));
}

std::string literalOf(const Expr& constant) {
  const Constant& value = *constant.as<Constant>();
  switch (constant.type().scalar) {
  case Scalar::Bool:
    return value.integer != 0 ? "true" : "false";
  case Scalar::F32:
    return realLiteral<float, std::uint32_t>(static_cast<float>(value.real)) + " : f32";
  case Scalar::F64:
    return realLiteral<double, std::uint64_t>(value.real) + " : f64";
  default:
    return std::to_string(value.integer) + " : " + typeName(constant.type());
  }
}

std::string stringOf(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text)
    if (letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\')
      literal += letter;
    else
      literal += '\\' + hexadecimal(static_cast<unsigned char>(letter), 2);
  return literal + '"';
}

std::string symbolOf(std::string_view name) {
  return '@' + (identifierFrom(name) == name ? std::string(name) : stringOf(name));
}

std::string operationFor(Op op, Scalar operand) {
  struct Forms {
    const char *onFloats, *onSigned, *onUnsigned = onSigned;
  };
  static const std::map<Op, Forms> table{
      {Op::Add, {"arith.addf", "arith.addi"}},
      {Op::Sub, {"arith.subf", "arith.subi"}},
      {Op::Mul, {"arith.mulf", "arith.muli"}},
      {Op::Div, {"arith.divf", "arith.divsi", "arith.divui"}},
      {Op::Rem, {nullptr, "arith.remsi", "arith.remui"}},
      {Op::Min, {nullptr, "arith.minsi", "arith.minui"}},
      {Op::Max, {nullptr, "arith.maxsi", "arith.maxui"}},
      {Op::And, {nullptr, "arith.andi"}},
      {Op::Or, {nullptr, "arith.ori"}},
      {Op::Xor, {nullptr, "arith.xori"}},
      {Op::Shl, {nullptr, "arith.shli"}},
      {Op::Shr, {nullptr, "arith.shrsi", "arith.shrui"}},
      {Op::Eq, {"arith.cmpf oeq,", "arith.cmpi eq,"}},
      {Op::Ne, {"arith.cmpf une,", "arith.cmpi ne,"}},
      {Op::Lt, {"arith.cmpf olt,", "arith.cmpi slt,", "arith.cmpi ult,"}},
      {Op::Le, {"arith.cmpf ole,", "arith.cmpi sle,", "arith.cmpi ule,"}},
      {Op::Neg, {"arith.negf", nullptr}},
      {Op::Popcount, {nullptr, "math.ctpop"}},
      {Op::Clz, {nullptr, "math.ctlz"}},
      {Op::Ctz, {nullptr, "math.cttz"}},
  };
  const Forms& forms = table.at(op);
  const char* name = isFloat(operand) ? forms.onFloats : isSigned(operand) ? forms.onSigned : forms.onUnsigned;
  MDH_CHECK(name != nullptr, "MLIR has no such operation on ", nameOf(operand));
  return name;
}

std::string conversionFor(Scalar from, Scalar to) {
  if (typeName(from) == typeName(to))
    return "";
  if (isFloat(from))
    return isFloat(to)    ? to == Scalar::F64 ? "arith.extf" : "arith.truncf"
           : isSigned(to) ? "arith.fptosi"
                          : "arith.fptoui";
  if (isFloat(to))
    return isSigned(from) ? "arith.sitofp" : "arith.uitofp";
  if (from == Scalar::Index || to == Scalar::Index)
    return isSigned(from) ? "arith.index_cast" : "arith.index_castui";
  if (sizeOf(to) < sizeOf(from))
    return "arith.trunci";
  return isSigned(from) ? "arith.extsi" : "arith.extui";
}

std::string operationFor(const MathFunction& function) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"fabs", "math.absf"},     {"rint", "math.roundeven"}, {"pow", "math.powf"},
      {"fmin", "arith.minnumf"}, {"fmax", "arith.maxnumf"},  {"fmod", "arith.remf"}};
  // Not expm1 and log1p, which MLIR lowers to exp and log, and so loses their precision near zero.
  static const std::vector<std::string_view> alike{"exp",  "exp2",  "log",   "log2",  "log10",    "sqrt", "cbrt",
                                                   "sin",  "cos",   "tan",   "asin",  "acos",     "atan", "sinh",
                                                   "cosh", "tanh",  "asinh", "acosh", "atanh",    "erf",  "floor",
                                                   "ceil", "trunc", "round", "atan2", "copysign", "fma"};
  if (renamed.contains(function.name))
    return std::string(renamed.at(function.name));
  return contains(alike, function.name) ? "math." + std::string(function.name) : "";
}

std::string UniqueNames::claim(const std::string& wanted) {
  std::string name = wanted;
  for (int copy = 2; !taken_.insert(name).second; ++copy)
    name = wanted + '_' + std::to_string(copy);
  return name;
}

} // namespace mdh::codegen::mlir

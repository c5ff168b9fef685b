// The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987), and the quotient of
// doubles Smith's Algorithm 116 (1962). Scaling is by powers of two, which round nothing. Cases are selections, not
// branches, so that lanes stay together.
#include "frontend/translate/complex_math.h"

#include <limits>
#include <numbers>

namespace mdh::frontend {
namespace {

using ir::Expr;
using ir::Scalar;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class... Operands> Expr math(std::string_view name, const Operands&... operands) {
  return ir::call(*ir::findMathFunction(name), {operands...});
}

/// A constant of the type of `x`.
Expr like(const Expr& x, double value) { return ir::realConstant(x.type().scalar, value); }
Expr like(const Expr& x, double forFloat, double forDouble) {
  return like(x, x.type() == Scalar::F32 ? forFloat : forDouble);
}

Expr minus(const Expr& x) { return ir::unary(ir::Op::Neg, x); }
Expr sizeOf(const Expr& x) { return math("fabs", x); }
Expr halved(const Expr& x) { return x * like(x, 0.5); }
Expr isZero(const Expr& x) { return ir::equal(x, like(x, 0)); }
Expr isInfinite(const Expr& x) { return ir::equal(sizeOf(x), like(x, infinity)); }
Expr imaginaryOf(const Complex& z) { return z.imaginary ? z.imaginary : like(z.real, 0); }
Complex mirrored(const Complex& z) { return {z.imaginary, z.real}; }

/// Beyond this, `exp` is close to overflow.
Expr exponentLimit(const Expr& x) { return like(x, 88, 709); }

/// A factor that moves a magnitude away from both ends of its type's range. Its root is a power of two as well.
Expr scaleFor(const Expr& size) {
  return select(less(like(size, 0x1p120, 0x1p1016), size), like(size, 0x1p-4),
                select(less(size, like(size, 0x1p-100, 0x1p-960)), like(size, 0x1p52, 0x1p116), like(size, 1)));
}

} // namespace

Expr ComplexMath::named(const Expr& value, const char* name) {
  if (!value || value.as<ir::Constant>() != nullptr)
    return value;
  const ir::Var variable = ir::makeVar(name, value.type());
  out_.emplace_back(ir::Let{variable, value});
  return variable;
}

Complex ComplexMath::named(const Complex& value) { return {named(value.real, "re"), named(value.imaginary, "im")}; }

Expr ComplexMath::largestPartOf(const Complex& z) { return named(maxOf(sizeOf(z.real), sizeOf(z.imaginary)), "size"); }

Complex ComplexMath::sum(const Complex& lhs, const Complex& rhs) {
  if (!lhs.imaginary || !rhs.imaginary)
    return {lhs.real + rhs.real, lhs.imaginary ? lhs.imaginary : rhs.imaginary};
  return {lhs.real + rhs.real, lhs.imaginary + rhs.imaginary};
}

Complex ComplexMath::difference(const Complex& lhs, const Complex& rhs) {
  if (!lhs.imaginary || !rhs.imaginary)
    return {lhs.real - rhs.real, lhs.imaginary ? lhs.imaginary : minus(rhs.imaginary)};
  return {lhs.real - rhs.real, lhs.imaginary - rhs.imaginary};
}

Expr ComplexMath::areEqual(const Complex& lhs, const Complex& rhs) {
  return both(equal(lhs.real, rhs.real), equal(imaginaryOf(lhs), imaginaryOf(rhs)));
}

Complex ComplexMath::product(const Complex& lhs, const Complex& rhs) {
  if (!lhs.imaginary || !rhs.imaginary) {
    const Expr factor = named(lhs.imaginary ? rhs.real : lhs.real, "factor");
    const Complex& other = lhs.imaginary ? lhs : rhs;
    return {other.real * factor, other.imaginary * factor};
  }
  const auto [a, b] = named(lhs);
  const auto [c, d] = named(rhs);
  return {(a * c) - (b * d), (a * d) + (b * c)};
}

Complex ComplexMath::quotient(const Complex& lhs, const Complex& rhs) {
  if (!rhs.imaginary) {
    const Expr divisor = named(rhs.real, "divisor");
    return {lhs.real / divisor, lhs.imaginary / divisor};
  }
  const Complex dividend = named({lhs.real, imaginaryOf(lhs)});
  const Complex divisor = named(rhs);
  return rhs.real.type() == Scalar::F32 ? quotientOfFloats(dividend, divisor) : quotientOfDoubles(dividend, divisor);
}

/// In double the products are exact and cannot overflow, so a quotient that a float can hold comes out exactly.
Complex ComplexMath::quotientOfFloats(const Complex& lhs, const Complex& rhs) {
  const Expr a = cast(Scalar::F64, lhs.real), b = cast(Scalar::F64, lhs.imaginary);
  const Expr c = cast(Scalar::F64, rhs.real), d = cast(Scalar::F64, rhs.imaginary);
  const Expr norm = named((c * c) + (d * d), "norm");
  const Expr divisor = named(select(isZero(norm), c, norm), "divisor");
  return {cast(Scalar::F32, select(isZero(norm), a, (a * c) + (b * d)) / divisor),
          cast(Scalar::F32, select(isZero(norm), b, (b * c) - (a * d)) / divisor)};
}

Complex ComplexMath::quotientOfDoubles(const Complex& lhs, const Complex& rhs) {
  const Expr above = named(scaleFor(largestPartOf(lhs)), "scale");
  const Expr below = named(scaleFor(largestPartOf(rhs)), "scale");
  // Both are turned by a right angle if that makes the divisor's real part the larger one.
  const Expr turns = named(less(sizeOf(rhs.real), sizeOf(rhs.imaginary)), "turns");
  const auto prepared = [&](const Complex& z, const Expr& scale) {
    return named({select(turns, z.imaginary, z.real) * scale, select(turns, minus(z.real), z.imaginary) * scale});
  };
  const auto [a, b] = prepared(lhs, above);
  const auto [c, d] = prepared(rhs, below);
  const Expr ratio = named(select(isZero(d), d, d / c), "ratio");
  const Expr divisor = named(select(isZero(d), c, (d * ratio) + c), "divisor");
  const Expr unscale = named(below / above, "unscale");
  return {((b * ratio) + a) / divisor * unscale, (b - (a * ratio)) / divisor * unscale};
}

Complex ComplexMath::power(const Complex& base, const Complex& exponent) {
  return exp(named(product(exponent, log(named(base)))));
}

Complex ComplexMath::projection(const Complex& z) {
  const Expr isPole = named(either(isInfinite(z.real), isInfinite(z.imaginary)), "is_infinite");
  return {select(isPole, like(z.real, infinity), z.real),
          select(isPole, math("copysign", like(z.real, 0), z.imaginary), z.imaginary)};
}

Complex ComplexMath::exp(const Complex& z) {
  const auto& [x, y] = z;
  // The modulus may overflow where a part does not. It is then applied as two factors.
  const Expr isLarge = less(exponentLimit(x), x);
  const Expr first = named(math("exp", select(isLarge, halved(x), x)), "modulus");
  const Expr second = named(select(isLarge, first, like(x, 1)), "modulus");
  const Expr angle = named(
      select(both(equal(x, like(x, -infinity)), negation(less(sizeOf(y), like(y, infinity)))), like(y, 0), y), "angle");
  return {first * math("cos", angle) * second, select(isZero(y), y, first * math("sin", angle) * second)};
}

Complex ComplexMath::log(const Complex& z) {
  const auto& [x, y] = z;
  const Expr large = largestPartOf(z);
  const Expr small = named(minOf(sizeOf(y), sizeOf(x)), "size");
  const Expr scale = named(scaleFor(large), "scale");
  const Expr modulus = named(math("hypot", x * scale, y * scale), "modulus");
  // Near the unit circle the modulus has lost the digits that its logarithm needs.
  const Expr one = like(x, 1);
  const Expr nearOne = halved(math("log1p", ((large - one) * (large + one)) + (small * small)));
  const Expr unscale =
      select(less(scale, one), like(x, 4 * std::numbers::ln2),
             select(less(one, scale), like(x, -52 * std::numbers::ln2, -116 * std::numbers::ln2), like(x, 0)));
  return {select(both(less(like(x, 0.5), modulus), less(modulus, like(x, 2))), nearOne, math("log", modulus) + unscale),
          math("atan2", y, x)};
}

Complex ComplexMath::sqrt(const Complex& z) {
  const auto& [x, y] = z;
  const Expr scale = named(scaleFor(largestPartOf(z)), "scale");
  const Expr mean = halved((sizeOf(x) * scale) + math("hypot", x * scale, y * scale));
  const Expr large = named(math("sqrt", mean) / math("sqrt", scale), "root");
  const Expr small = named(select(either(isZero(y), isInfinite(y)), sizeOf(y), sizeOf(y) / (large + large)), "root");
  const Expr isLeft = less(x, like(x, 0));
  return {select(isLeft, small, large), math("copysign", select(isLeft, large, small), y)};
}

Complex ComplexMath::hyperbolic(const Complex& z, bool isSine) {
  const auto& [x, y] = z;
  // Far out, sinh and cosh are exp(|x|) / 2, which is applied as two factors.
  const Expr isLarge = less(exponentLimit(x), sizeOf(x));
  const Expr second = named(select(isLarge, math("exp", halved(sizeOf(x))), like(x, 1)), "growth");
  const Expr odd = named(select(isLarge, math("copysign", halved(second), x), math("sinh", x)), "odd");
  const Expr even = named(select(isLarge, halved(second), math("cosh", x)), "even");
  const Expr onAxis = isSine ? y : math("copysign", like(x, 1), x) * y;
  return {(isSine ? odd : even) * math("cos", y) * second,
          select(isZero(y), onAxis, (isSine ? even : odd) * math("sin", y) * second)};
}

Complex ComplexMath::sinh(const Complex& z) { return hyperbolic(z, true); }
Complex ComplexMath::cosh(const Complex& z) { return hyperbolic(z, false); }
Complex ComplexMath::cos(const Complex& z) { return cosh({minus(z.imaginary), z.real}); }

Complex ComplexMath::tanh(const Complex& z) {
  const auto& [x, y] = z;
  const Expr odd = named(math("sinh", x), "odd");
  const Expr cosine = named(math("cos", y), "cosine");
  const Expr wave = named(math("sin", y) * cosine, "wave");
  const Expr divisor = named((odd * odd) + (cosine * cosine), "divisor");
  const Expr isLarge = less(like(x, 20, 40), sizeOf(x));
  const Expr decay = named(math("exp", minus(sizeOf(x))), "decay");
  return {select(isLarge, math("copysign", like(x, 1), x), odd * math("cosh", x) / divisor),
          select(isLarge, like(x, 4) * wave * decay * decay, wave / divisor)};
}

/// `asinh(a * b + c * d)`, whose terms have one sign, even where their sum overflows.
Expr ComplexMath::asinhOfProducts(const Expr& a, const Expr& b, const Expr& c, const Expr& d) {
  const Expr quarter = named((halved(a) * halved(b)) + (halved(c) * halved(d)), "quarter");
  const Expr isLarge = less(like(a, 0x1p64), sizeOf(quarter));
  return math("asinh", select(isLarge, quarter, (a * b) + (c * d))) +
         math("copysign", select(isLarge, like(a, 2 * std::numbers::ln2), like(a, 0)), (a * b) + (c * d));
}

Complex ComplexMath::asin(const Complex& z) {
  const Expr one = like(z.real, 1);
  const auto [a, b] = named(sqrt(named({one - z.real, minus(z.imaginary)})));
  const auto [c, d] = named(sqrt(named({one + z.real, z.imaginary})));
  const Expr scale = named(select(less(like(one, 0x1p64), largestPartOf(z)), like(one, 0.25), one), "scale");
  return {math("atan2", z.real * scale, (a * scale * c) - (b * scale * d)), asinhOfProducts(a, d, minus(b), c)};
}

Complex ComplexMath::acos(const Complex& z) {
  const Expr one = like(z.real, 1);
  const auto [a, b] = named(sqrt(named({one - z.real, minus(z.imaginary)})));
  const auto [c, d] = named(sqrt(named({one + z.real, z.imaginary})));
  return {like(one, 2) * math("atan2", a, c), asinhOfProducts(c, b, minus(d), a)};
}

Complex ComplexMath::acosh(const Complex& z) {
  const auto [angle, size] = named(acos(z));
  return {sizeOf(size), math("copysign", angle, z.imaginary)};
}

Complex ComplexMath::atanh(const Complex& z) {
  const Expr x = named(sizeOf(z.real), "size");
  const Expr& y = z.imaginary;
  const Expr one = like(x, 1);
  const Expr gap = named(one - x, "gap");
  const Expr isFar = less(like(x, 0x1p30, 0x1p60), largestPartOf(z));
  const Expr modulus = named(math("hypot", halved(x), halved(y)), "modulus");
  const Expr far = select(isInfinite(modulus), like(x, 0), x * like(x, 0.25) / modulus / modulus);
  const Expr isAtPole = both(isZero(gap), less(sizeOf(y), like(x, 0x1p-30)));
  const Expr atPole = halved(like(x, std::numbers::ln2) - math("log", sizeOf(y)));
  const Expr near = math("log1p", like(x, 4) * x / ((gap * gap) + (y * y))) * like(x, 0.25);
  return {math("copysign", select(isFar, far, select(isAtPole, atPole, near)), z.real),
          select(isFar, math("copysign", like(x, std::numbers::pi / 2), y),
                 halved(math("atan2", y + y, (gap * (one + x)) - (y * y))))};
}

std::optional<ComplexMath::Entry> ComplexMath::find(std::string_view name) {
  using M = ComplexMath;
  constexpr Entry entries[] = {
      {"cproj", &M::projection}, {"cexp", &M::exp},     {"clog", &M::log},        {"csqrt", &M::sqrt},
      {"csinh", &M::sinh},       {"ccosh", &M::cosh},   {"ctanh", &M::tanh},      {"csin", &M::sinh, true},
      {"ccos", &M::cos},         {"casin", &M::asin},   {"ctan", &M::tanh, true}, {"casinh", &M::asin, true},
      {"cacos", &M::acos},       {"cacosh", &M::acosh}, {"catanh", &M::atanh},    {"catan", &M::atanh, true}};
  for (const Entry& entry : entries)
    if (entry.name == name)
      return entry;
  return std::nullopt;
}

bool ComplexMath::isFunction(std::string_view name) {
  return find(name) || name == "creal" || name == "cimag" || name == "conj" || name == "cabs" || name == "carg";
}

Complex ComplexMath::call(std::string_view name, const Complex& operand) {
  if (const std::optional<Entry> entry = find(name)) {
    const Complex z = named(operand);
    return entry->isMirrored ? mirrored((this->*entry->function)(mirrored(z))) : (this->*entry->function)(z);
  }
  const auto& [x, y] = operand;
  if (name == "conj")
    return {x, minus(y)};
  if (name == "cabs" || name == "carg")
    return {name == "cabs" ? math("hypot", x, y) : math("atan2", y, x)};
  return {name == "creal" ? x : y};
}

} // namespace mdh::frontend

// Clang calls these to round to a `__bf16` on x86-64, in the original loop as in any other code. libgcc has them only
// since version 13.
#include <bit>
#include <cstdint>

#ifdef __x86_64__
namespace {

/// A `__bf16` is returned in the low bits of a float's register, and g++ 12 lacks the type.
float asReturned(uint32_t bits) { return std::bit_cast<float>(bits); }

/// On integers alone, so that flushing subnormals to zero does not change the result.
template <class Bits, int fractionBits, int bias> float roundToBfloat(Bits bits) {
  constexpr int width = 8 * sizeof(Bits), lostBits = fractionBits - 7, infinity = 0x7f80;
  constexpr Bits leadingOne = Bits{1} << fractionBits;
  const auto sign = static_cast<uint32_t>(bits >> (width - 1) << 15);
  const Bits fraction = bits % leadingOne;
  const auto field = static_cast<int>(bits << 1 >> (fractionBits + 1));
  if (field == (2 * bias) + 1 && fraction != 0)
    return asReturned(sign | infinity | 0x40 | static_cast<uint32_t>(fraction >> lostBits));
  const int exponent = (field == 0 ? 1 : field) - bias + 127;
  if (exponent >= 255)
    return asReturned(sign | infinity);
  const int shift = lostBits + (exponent < 1 ? 1 - exponent : 0);
  if (shift > fractionBits + 1)
    return asReturned(sign);
  const Bits significand = fraction + (field == 0 ? 0 : leadingOne);
  const Bits rounded = (significand + (Bits{1} << (shift - 1)) - 1 + ((significand >> shift) & 1)) >> shift;
  return asReturned(sign | (static_cast<uint32_t>(rounded) + (exponent < 1 ? 0 : (exponent - 1) << 7)));
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the compiler chooses these names.
extern "C" [[gnu::visibility("default")]] float __truncsfbf2(float value) {
  return roundToBfloat<uint32_t, 23, 127>(std::bit_cast<uint32_t>(value));
}

extern "C" [[gnu::visibility("default")]] float __truncdfbf2(double value) {
  return roundToBfloat<uint64_t, 52, 1023>(std::bit_cast<uint64_t>(value));
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

#include "codegen/lower/lane_operations.h"

#include "codegen/schedule/machine.h"

namespace mdh::codegen {
namespace {

using namespace ir;

Expr inEachLane(const Expr& value) { return splat(cast(Scalar::I32, value)); }
Expr like(const Expr& vector, std::int64_t value) { return splat(intConstant(vector.type().scalar, value)); }
Expr shiftedRight(const Expr& bits, std::int64_t places) { return binary(Op::Shr, bits, like(bits, places)); }

/// Sums of 2, 4 and 8 bits, and then of the bytes. Compilers know this pattern, and use a better one if they have it.
Expr countOnes(const Expr& value, Block& block) {
  const Expr x = named(block, "bits", value);
  const auto everyByte = [&](std::int64_t byte) { return like(x, 0x0101010101010101 * byte); };
  const Expr twos = named(block, "twos", x - both(shiftedRight(x, 1), everyByte(0x55)));
  const Expr fours = named(block, "fours", both(twos, everyByte(0x33)) + both(shiftedRight(twos, 2), everyByte(0x33)));
  return shiftedRight(both(fours + shiftedRight(fours, 4), everyByte(0x0f)) * everyByte(1),
                      8 * sizeOf(x.type().scalar) - 8);
}

/// From a float's exponent. Without the bit after the leading one, the conversion cannot round up to the next power.
Expr countLeadingZeros(const Expr& x, Block& block) {
  const Expr sparse = cast(Scalar::I32, both(x, negation(shiftedRight(x, 1))));
  const Expr exponent = cast(Scalar::I32, shiftedRight(bitcast(Scalar::U32, cast(Scalar::F32, sparse)), 23));
  return maxOf(named(block, "zeros", like(exponent, 127 + 31) - exponent), like(exponent, 0)); // The sign adds 256.
}

} // namespace

Expr permute(const Expr& low, const Expr& high, const Expr& first, const Expr& step, std::int64_t repeats) {
  return {Primitive::Permute, low.type(), {low, high, first, step, number(repeats)}};
}

Expr deinterleave(std::vector<Expr> vectors, std::int64_t member, const Expr& width, Block& block) {
  for (; vectors.size() % 2 == 0; member /= 2) {
    std::vector<Expr> halved;
    for (std::size_t at = 0; at < vectors.size(); at += 2)
      halved.push_back(named(block, member % 2 == 0 ? "evens" : "odds",
                             permute(vectors[at], vectors[at + 1], number(member % 2), number(2))));
    vectors = std::move(halved);
  }
  const std::int64_t members = std::ssize(vectors);
  if (members == 1)
    return vectors.front();
  const Expr source = laneNumbers(Scalar::I32) * inEachLane(number(members)) + inEachLane(number(member));
  Expr result;
  for (std::int64_t at = 0; at < members; at += 2) {
    const Expr part = permute(vectors[at], vectors[std::min(at + 1, members - 1)], number(member), number(members));
    result =
        at == 0 ? part : named(block, "member", select(less(source, inEachLane(width * number(at))), result, part));
  }
  return result;
}

std::vector<Expr> interleave(const std::vector<Expr>& members, const Expr& width, Block& block) {
  const std::int64_t count = std::ssize(members);
  if (count == 1)
    return members;
  std::vector<Expr> run;
  if (count % 2 == 0) {
    std::vector<Expr> evens, odds;
    for (std::int64_t at = 0; at < count; ++at)
      (at % 2 == 0 ? evens : odds).push_back(members[at]);
    evens = interleave(evens, width, block);
    odds = interleave(odds, width, block);
    // Half of this step is one whole vector and half a lane, so the two sides take turns.
    const Expr step = width * number(2) + number(1);
    for (std::int64_t at = 0; at < count; ++at)
      run.push_back(named(block, "zipped", permute(evens[at / 2], odds[at / 2], width * number(at % 2), step, 2)));
    return run;
  }
  for (std::int64_t at = 0; at < count; ++at) {
    const Expr first = width * number(at);
    const Expr owner =
        named(block, "owner", (laneNumbers(Scalar::I32) + inEachLane(first)) % inEachLane(number(count)));
    Expr part;
    for (std::int64_t member = 0; member < count; ++member) {
      const Expr spread = permute(members[member], members[member], first, number(1), count);
      part = part ? named(block, "zipped", select(equal(owner, inEachLane(number(member))), spread, part)) : spread;
    }
    run.push_back(part);
  }
  return run;
}

Expr foldLanes(const Expr& vector, const std::function<Expr(const Expr&, const Expr&)>& combine, const Expr& width,
               Block& block) {
  const Var folded = makeVar("folded", vector.type());
  block.emplace_back(Declare{folded, vector});
  for (std::int64_t half = mostLanes / 2; half > 0; half /= 2)
    append(block, branch(less(number(half), width),
                         {Assign{folded, combine(folded, permute(folded, folded, number(half), number(1)))}}));
  return laneOf(folded, number(0));
}

Expr countBits(Op op, const Expr& vector, Block& block) {
  const Scalar scalar = vector.type().scalar;
  if (op == Op::Clz && sizeOf(scalar) > 4)
    return {};
  const Expr x = named(block, "bits", cast(integerOfSize(sizeOf(scalar), false), vector));
  if (op == Op::Clz)
    return cast(scalar, countLeadingZeros(x, block));
  return cast(scalar, countOnes(op == Op::Ctz ? both(negation(x), x - like(x, 1)) : x, block));
}

} // namespace mdh::codegen

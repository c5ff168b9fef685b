#include "tests/property/operators.h"

#include "ir/views.h"

namespace mdh::property {

using namespace ir;

namespace {

using enum Scalar;
using Tuple = DrawnOperator::Tuple;

DrawnOperator onTuples(const char* name, const std::vector<std::pair<Scalar, Data>>& members) {
  DrawnOperator drawn{{name}, {}};
  for (const auto& [scalar, data] : members) {
    drawn.user.left.push_back(makeVar("a", scalar));
    drawn.user.right.push_back(makeVar("b", scalar));
    drawn.data.push_back(data);
  }
  return drawn;
}

std::pair<Tuple, Tuple> operandsOf(const DrawnOperator& drawn) {
  return {{drawn.user.left.begin(), drawn.user.left.end()}, {drawn.user.right.begin(), drawn.user.right.end()}};
}

/// x -> factor * x + offset, with odd factors.
DrawnOperator affineMaps(Scalar scalar) {
  DrawnOperator drawn = onTuples("then", {{scalar, {-99, 99}}, {scalar, {-99, 99}}});
  const auto [a, b] = operandsOf(drawn);
  drawn.user.values = {a[0] * b[0], a[1] * b[0] + b[1]};
  drawn.termOf = [=](const Tuple& raw) { return Tuple{either(raw[0], intConstant(scalar, 1)), raw[1]}; };
  drawn.takesAnyValue = true;
  return drawn;
}

/// 2 x 2, and the terms have the determinant one.
DrawnOperator matrixProducts() {
  DrawnOperator drawn = onTuples("times", {4, {U32, {-9, 9}}});
  const auto [a, b] = operandsOf(drawn);
  drawn.user.values = {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2],
                       a[2] * b[1] + a[3] * b[3]};
  drawn.termOf = [](const Tuple& raw) {
    return Tuple{raw[0] * raw[1] + intConstant(U32, 1), raw[0], raw[1], intConstant(U32, 1)};
  };
  drawn.takesAnyValue = true;
  return drawn;
}

/// The first of the largest wins, through an early `return`.
DrawnOperator firstBest(Random& random) {
  const int largest = random.oneOf({5, 2000});
  DrawnOperator drawn = onTuples("better", {{random.oneOf({F32, F32, F64, I16}), {-largest, largest}},
                                            {random.oneOf({I32, I32, I64, U8, F32}), {0, 30000}}});
  const auto [a, b] = operandsOf(drawn);
  const Var weight = makeVar("weight", a[0].type()), payload = makeVar("payload", a[1].type());
  const Label done = makeLabel("return");
  drawn.user.block = {
      Declare{weight, a[0]}, Declare{payload, a[1]},
      Scope{done, {If{lessEqual(b[0], a[0]), {Exit{done}}}, Assign{weight, b[0]}, Assign{payload, b[1]}}}};
  drawn.user.values = {weight, payload};
  return drawn;
}

/// Maps of four things, two bits each, composed through a private array.
DrawnOperator permutations() {
  DrawnOperator drawn = onTuples("compose", {{U32, {0, 255}}});
  const auto [a, b] = operandsOf(drawn);
  const Buffer images = makeBuffer({"images", U32, Memory::Private, {}, {}, {indexConstant(4)}});
  const Var composed = makeVar("composed", U32), from = makeVar("from", Index), to = makeVar("to", Index);
  const auto shiftOf = [](const Var& thing) { return cast(U32, thing * indexConstant(2)); };
  const auto imageOf = [&](const Expr& map, const Var& thing) {
    return both(binary(Op::Shr, map, shiftOf(thing)), intConstant(U32, 3));
  };
  const auto forEachThing = [](const Var& thing, Stmt stmt) {
    return For{thing, indexConstant(0), indexConstant(4), indexConstant(1), {std::move(stmt)}};
  };
  const Expr image = load(images, {cast(Index, imageOf(a[0], to))});
  drawn.user.block = {Allocate{images}, forEachThing(from, Store{images, {from}, imageOf(b[0], from)}),
                      Declare{composed, zeroOf(U32)},
                      forEachThing(to, Assign{composed, either(composed, binary(Op::Shl, image, shiftOf(to)))})};
  drawn.user.values = {composed};
  drawn.termOf = [](const Tuple& raw) { // A rotation or a swap.
    return Tuple{select(less(raw[0], intConstant(U32, 128)), intConstant(U32, 0x39), intConstant(U32, 0xe1))};
  };
  return drawn;
}

/// Products modulo a prime that each value carries, so one that is made of zeros traps.
DrawnOperator modularProducts() {
  DrawnOperator drawn = onTuples("modular", {{I32, {1, 30000}}, {I32, {32749, 32749}}});
  const auto [a, b] = operandsOf(drawn);
  drawn.user.values = {a[0] * b[0] % a[1] % b[1], b[1]};
  return drawn;
}

/// Euclid's algorithm by subtraction, which never ends on a zero.
DrawnOperator commonDivisors() {
  DrawnOperator drawn = onTuples("gcd", {{I32, {1, 9}}});
  const auto [a, b] = operandsOf(drawn);
  const Var x = makeVar("x", I32), y = makeVar("y", I32);
  const Label done = makeLabel("done");
  const Block step{If{equal(x, y), {Exit{done}}}, If{less(x, y), {Assign{y, Expr(y) - x}}, {Assign{x, Expr(x) - y}}}};
  drawn.user.block = {Declare{x, a[0]}, Declare{y, b[0]}, Scope{done, {Loop{step}}}};
  drawn.user.values = {x};
  drawn.termOf = [](const Tuple& raw) { return Tuple{raw[0] * intConstant(I32, 6)}; };
  return drawn;
}

/// A run's first and last value, and the sum of a function of each two neighbours.
DrawnOperator neighbourSums(Scalar ends, Data data, Scalar sum, const std::function<Expr(Expr, Expr)>& function) {
  DrawnOperator drawn = onTuples("join", {{ends, data}, {ends, data}, {sum, {}}});
  const auto [a, b] = operandsOf(drawn);
  drawn.user.values = {a[0], b[1], a[2] + b[2] + function(a[1], b[0])};
  return drawn;
}

/// Keys start at one, so one that is made up lies outside the table.
DrawnOperator tableSums(NestBuilder& builder) {
  const Dimension row{makeVar("row", Index), indexConstant(4)}, column{makeVar("column", Index), indexConstant(4)};
  const Scalar scalar = builder.random().oneOf({F32, I32, I64});
  const Buffer table = builder.argument("costs", scalar, {row.extent, column.extent}, {-9, 9}, false);
  builder.nest().footprints.push_back(
      footprintOf({table, {row.index, column.index}}, {row, column}, Footprint::Use::Read, {}));
  return neighbourSums(builder.random().oneOf({U8, I32}), {1, 4}, scalar, [&](const Expr& from, const Expr& to) {
    return load(table, {cast(Index, from) - indexConstant(1), cast(Index, to) - indexConstant(1)});
  });
}

/// 1 + even * x turns it into a product of odd numbers.
DrawnOperator withParameter(NestBuilder& builder, Scalar scalar) {
  DrawnOperator drawn = onTuples("grow", {{scalar, {-99, 99}}});
  const auto [a, b] = operandsOf(drawn);
  const Expr even = builder.parameter("rate", scalar, {0, 9}) * intConstant(scalar, 2);
  drawn.user.values = {a[0] + b[0] + even * a[0] * b[0]};
  drawn.takesAnyValue = true;
  return drawn;
}

DrawnOperator firstOrLast(Random& random) {
  DrawnOperator drawn = onTuples("pick", {{random.oneOf({F32, F64, I16, U64}), {-2000, 2000}}});
  drawn.user.values = {random.percent(25) ? drawn.user.left[0] : drawn.user.right[0]};
  return drawn;
}

/// A sum that starts anew at each flag.
DrawnOperator segmentedSums(Scalar flag, Scalar sum) {
  DrawnOperator drawn = onTuples("segmented", {{sum, {}}, {flag, {0, flag == Bool ? 1 : 40}}});
  const auto [a, b] = operandsOf(drawn);
  const Expr restarts = equal(b[1], zeroOf(flag));
  drawn.user.values = {select(restarts, b[0], a[0] + b[0]), select(restarts, b[1], a[1])};
  return drawn;
}

} // namespace

DrawnOperator drawOperator(NestBuilder& builder, bool needsTargets) {
  Random& random = builder.random();
  const Scalar integer = random.oneOf({U8, I16, I32, U32, U32, U64});
  const Scalar real = random.oneOf({F32, F32, F64});
  switch (random.between(0, 12)) {
  case 0:
    return matrixProducts();
  case 1:
  case 2:
    return firstBest(random);
  case 3:
    return permutations();
  case 4:
    return modularProducts();
  case 5:
    return neighbourSums(real, {}, real, [](const Expr& from, const Expr& to) { return maxOf(from - to, to - from); });
  case 6:
    return tableSums(builder);
  case 7:
    return withParameter(builder, integer);
  case 8:
    return firstOrLast(random);
  case 9:
    return segmentedSums(needsTargets || random.percent(30) ? I8 : Bool, real);
  case 10:
    return commonDivisors();
  default:
    return affineMaps(integer);
  }
}

} // namespace mdh::property

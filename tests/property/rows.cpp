#include "tests/property/rows.h"

#include "tests/property/hom_drawer.h"

namespace mdh::property {
namespace {

using namespace ir;
using Use = Footprint::Use;

class RowDrawer {
public:
  explicit RowDrawer(NestBuilder& builder)
      : builder_(builder), random_(builder.random()), scalar_(drawScalar(random_)),
        accesses_(builder, hom_, random_.percent(85)) {}

  Hom draw() {
    for (int left = random_.oneOf({1, 2, 2, 2, 3}); left > 0; --left)
      box_.push_back({makeVar(std::string(1, static_cast<char>('l' - left)), Scalar::Index), builder_.extent(0)});
    hom_.dimensions = box_;
    const int kind = random_.between(0, 9);
    if (kind < 6)
      builder_.stretch(box_.back().extent);
    if (kind < 3)
      drawStencil();
    else if (kind < 6)
      drawLoops();
    else if (kind < 9)
      drawShortRows();
    else
      drawTransposition();
    return hom_;
  }

private:
  Expr input() { return accesses_.input(scalar_, accesses_.axesOf(box_), box_).expr; }
  Expr output(const Dimensions& box) {
    const Element element = accesses_.output(scalar_, box, Use::Write);
    return load(element.buffer, element.subscripts);
  }
  static Stmt store(const Expr& element, const Expr& value) {
    return Store{element.as<Load>()->buffer, element.operands(), value};
  }

  /// The position `moved`, brought back into the dimension in one of the ways that programs have. Some leave that to a
  /// test, which joins `isInside`.
  Expr confined(const Dimension& dimension, const Expr& moved, Expr& isInside, Block& block) {
    const Scalar type = random_.oneOf({Scalar::Index, Scalar::I32, Scalar::I32, Scalar::I64});
    const Expr at = cast(type, moved), size = cast(type, dimension.extent), zero = zeroOf(type);
    const Expr last = size - intConstant(type, 1);
    switch (random_.between(0, 5)) {
    case 0:
      return minOf(maxOf(at, zero), last);
    case 1:
      return select(less(at, zero), zero, select(lessEqual(size, at), last, at));
    case 2: {
      const Var position = makeVar("position", type);
      append(block, {Declare{position, at}, If{less(position, zero), {Assign{position, zero}}},
                     If{less(last, position), {Assign{position, last}}}});
      return position;
    }
    case 3:
      isInside = both(isInside, lessEqual(zero, at + size));
      return (at + size) % size;
    case 4:
      isInside = both(isInside, less(cast(Scalar::U32, at), cast(Scalar::U32, size)));
      return moved;
    default:
      isInside = both(isInside, negation(either(less(at, zero), less(last, at))));
      return moved;
    }
  }

  Expr neighbour(const Expr& centre, const Dimensions& taps, Block& block) {
    Expr isInside = boolConstant(true);
    Substitution positions;
    for (std::size_t at = 0; at < box_.size(); ++at) {
      const Dimension& dimension = box_[box_.size() - 1 - at];
      const Expr distance = at < taps.size() ? taps[at].index - indexConstant(1)
                                             : indexConstant(random_.oneOf({-17, -2, -1, 0, 0, 1, 2}));
      if (asInteger(distance) != 0)
        positions[dimension.index] =
            cast(Scalar::Index, confined(dimension, dimension.index + distance, isInside, block));
    }
    if (random_.percent(15)) {
      const Dimension dimension = random_.oneOf(box_);
      const Expr edge = random_.percent(50) ? indexConstant(0) : dimension.extent - indexConstant(1);
      isInside = both(isInside, notEqual(dimension.index, edge));
    }
    return select(isInside, substitute(centre, positions), constant(scalar_, 5).expr);
  }

  /// Its window is spelled out, or reduced dimensions, or loops.
  void drawStencil() {
    const Expr centre = input(), target = output(box_);
    const Var sum = makeVar("sum", scalar_);
    Dimensions taps;
    for (int left = random_.between(0, 2); left > 0; --left)
      taps.push_back({makeVar("tap", Scalar::Index), builder_.extent(80), true});
    Block block;
    Expr term = neighbour(centre, taps, block);
    for (int left = taps.empty() ? random_.between(1, 3) : 0; left > 0; --left)
      term = term + neighbour(centre, {}, block);
    if (!taps.empty() && random_.percent(70)) {
      hom_.dimensions = joined(box_, taps);
      hom_.results = {{sum, Combine::Add}};
      hom_.init = {Assign{sum, zeroOf(scalar_)}};
      hom_.body = block;
      hom_.body.emplace_back(Update{sum, term});
      hom_.finish = {store(target, sum)};
      return;
    }
    block.emplace_back(Assign{sum, sum + term});
    for (const Dimension& tap : taps)
      block = {For{tap.index, indexConstant(0), minOf(tap.extent, indexConstant(5)), indexConstant(1), block}};
    hom_.body = {Declare{sum, random_.percent(30) ? target : zeroOf(scalar_)}};
    append(hom_.body, block);
    hom_.body.push_back(store(target, sum));
  }

  void drawShortRows() {
    builder_.stretch(box_.back().extent);
    const Dimensions rows = box_;
    hom_.dimensions = box_ = joined(rows, {{makeVar("term", Scalar::Index), builder_.extent(30), true}});
    const Expr weight = accesses_.input(scalar_, accesses_.axesOf({box_.back()}), box_).expr;
    const Var total = makeVar("total", scalar_);
    const Element target = accesses_.output(scalar_, rows, Use::Write);
    hom_.results = {{total, random_.oneOf({Combine::Add, Combine::Add, Combine::Min, Combine::Max}), target}};
    hom_.body = {Update{total, input() * weight + zeroOf(scalar_)}};
  }

  void drawTransposition() {
    const Dimensions turned(box_.rbegin(), box_.rend());
    const Expr value = accesses_.input(drawScalar(random_), accesses_.axesOf(turned), box_, {0, 100}).expr;
    hom_.body = {store(output(box_), cast(scalar_, value) + input())};
  }

  Stmt drawChange(const Var& total, const Expr& term) {
    switch (random_.between(0, 7)) {
    case 0:
      return If{less(total, term), {Assign{total, term}}};
    case 1:
      return Assign{total, select(less(total, term), total, term)};
    case 2:
      return Assign{total,
                    isFloat(scalar_) ? call(*findMathFunction("fmax"), {total, term}) : binary(Op::Xor, term, total)};
    case 3:
      return If{less(zeroOf(scalar_), term), {Assign{total, total - term}}};
    case 4:
      return Assign{total, term - total}; // No reduction.
    default:
      return Assign{total, total + term};
    }
  }

  /// Some of the loops carry values, in variables or in memory, and must stay in order.
  void drawLoops() {
    const Dimension row = box_.back();
    hom_.dimensions.pop_back();
    const Expr source = input(), target = output(box_);
    Expr earlier = zeroOf(scalar_);
    for (int left = random_.between(1, 3); left > 0; --left) {
      const Var total = makeVar("total", scalar_), counter = makeVar("c", Scalar::Index);
      const bool looksBack = random_.percent(15);
      const Expr before = substitute(target, {{row.index, row.index - indexConstant(1)}});
      const Expr value =
          minOf(maxOf(source + (looksBack ? before : earlier), zeroOf(scalar_)), constant(scalar_, 9).expr);
      const bool stores = looksBack || random_.percent(50);
      Block body{drawChange(total, stores ? target : value)};
      if (stores)
        body.insert(body.begin(), store(target, value));
      if (random_.percent(25))
        body.push_back(random_.percent(50) ? drawChange(total, value) : store(target, total));
      append(hom_.body, {Declare{total, constant(scalar_, random_.between(0, 3)).expr},
                         For{counter, indexConstant(looksBack ? 1 : random_.oneOf({0, 0, 1, 3})), row.extent,
                             indexConstant(1), substitute(body, {{row.index, counter}})},
                         store(output(hom_.dimensions), total + zeroOf(scalar_))});
      earlier = minOf(maxOf(total, zeroOf(scalar_)), constant(scalar_, 2).expr);
    }
  }

  NestBuilder& builder_;
  Random& random_;
  Scalar scalar_;
  Hom hom_;
  AccessDrawer accesses_;
  Dimensions box_;
};

} // namespace

void drawRowHom(NestBuilder& builder) { builder.nest().homs.push_back(RowDrawer(builder).draw()); }

} // namespace mdh::property

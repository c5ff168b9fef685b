#include "tests/property/accesses.h"

#include "ir/views.h"

#include <algorithm>

namespace mdh::property {

using namespace ir;

namespace {

Value valueOf(const Element& element, Data data) {
  const Expr loaded = load(element.buffer, element.subscripts);
  const Scalar scalar = loaded.type().scalar;
  const bool wraps = data.low < 0 && !isFloat(scalar) && !isSigned(scalar);
  return wraps ? Value{loaded} : Value{loaded, static_cast<double>(std::max(-data.low, data.high))};
}

} // namespace

Axes AccessDrawer::axesOf(Dimensions dimensions) {
  if (random_.percent(plain_ ? 25 : 40))
    dimensions = random_.shuffled(dimensions);
  Axes axes;
  for (const auto& [index, extent, reduced] : dimensions) {
    const int choice = plain_ ? 99 : random_.between(0, 99);
    const Expr amount = indexConstant(random_.between(2, 3));
    if (choice < 8)
      axes.push_back({amount * index, amount * extent});
    else if (choice < 16)
      axes.push_back({index + amount, extent + amount});
    else if (choice < 24)
      axes.push_back({extent - indexConstant(1) - index, extent});
    else
      axes.push_back({index, extent});
  }
  return axes;
}

Axis AccessDrawer::window(const Dimension& position, const Dimension& tap) {
  const Expr stride = random_.percent(15) ? cast(Scalar::Index, builder_.parameter("stride", Scalar::I32, {1, 3}))
                                          : indexConstant(random_.oneOf({1, 1, 2}));
  const Expr dilation = indexConstant(random_.percent(15) ? 2 : 1);
  const Expr within = !plain_ && random_.percent(20) ? tap.extent - indexConstant(1) - tap.index : Expr(tap.index);
  const Expr last = stride * (position.extent - indexConstant(1)) + dilation * (tap.extent - indexConstant(1));
  return {stride * position.index + dilation * within, last + indexConstant(1)};
}

Element AccessDrawer::element(const char* stem, Scalar scalar, const Axes& axes, Data data) {
  std::vector<Expr> subscripts;
  std::vector<Expr> shape;
  for (const Axis& axis : axes) {
    subscripts.push_back(axis.subscript);
    shape.push_back(axis.extent);
  }
  return {builder_.argument(stem, scalar, shape, data, plain_ && random_.percent(70)), subscripts};
}

void AccessDrawer::cover(const Element& element, const Dimensions& box, Footprint::Use use) {
  builder_.nest().footprints.push_back(footprintOf(element, box, use, hom_.when));
}

Value AccessDrawer::input(Scalar scalar, const Axes& axes, const Dimensions& box, Data data) {
  const Element read = element("in", scalar, axes, data);
  cover(read, box, Footprint::Use::Read);
  return valueOf(read, data);
}

Element AccessDrawer::output(Scalar scalar, const Dimensions& box, Footprint::Use use, Data data) {
  Element written = element("out", scalar, axesOf(box), data);
  cover(written, box, hom_.constraints.empty() ? use : Footprint::Use::Write);
  return written;
}

std::vector<Value> AccessDrawer::neighbours(Scalar scalar) {
  const int radius = random_.oneOf({1, 1, 2});
  Axes axes = axesOf(hom_.dimensions);
  for (Axis& axis : axes)
    axis.extent = axis.extent + indexConstant(2 * radius);
  const Element corner = element("grid", scalar, axes, {});
  std::vector<Value> values;
  for (int count = random_.between(2, 9); count > 0; --count) {
    Element neighbour = corner;
    for (Expr& subscript : neighbour.subscripts)
      subscript = subscript + indexConstant(random_.between(0, 2 * radius));
    cover(neighbour, hom_.dimensions, Footprint::Use::Read);
    values.push_back(valueOf(neighbour, {}));
  }
  return values;
}

Value AccessDrawer::guardedNeighbour(Scalar scalar) {
  const Dimension dimension = random_.oneOf(hom_.dimensions);
  const Value centre = input(scalar, axesOf(hom_.dimensions), hom_.dimensions);
  const int distance = random_.oneOf({-2, -1, 1, 2});
  const Expr moved = dimension.index + indexConstant(distance);
  const Expr inside = distance < 0 ? lessEqual(indexConstant(0), moved) : less(moved, dimension.extent);
  return {select(inside, substitute(centre.expr, {{dimension.index, moved}}), zeroOf(scalar)), centre.bound};
}

Value AccessDrawer::gather(Scalar scalar) {
  constexpr int entries = 11;
  const Scalar keyType = random_.oneOf({Scalar::U8, Scalar::I32, Scalar::I64});
  const Value key = input(keyType, axesOf(hom_.dimensions), hom_.dimensions, {0, entries - 1});
  const Dimension entry{makeVar("entry", Scalar::Index), indexConstant(entries)};
  const Value anyEntry = input(scalar, {{entry.index, entry.extent}}, {entry});
  return {substitute(anyEntry.expr, {{entry.index, cast(Scalar::Index, key.expr)}}), anyEntry.bound};
}

std::vector<Element> AccessDrawer::members(Scalar scalar, bool takesAll, Footprint::Use use) {
  const int size = random_.oneOf({2, 2, 3, 3, 4, 4, 5, 6, 7, 8});
  std::vector<Expr> subscripts, shape;
  for (const Dimension& dimension : hom_.dimensions) {
    subscripts.emplace_back(dimension.index);
    shape.push_back(dimension.extent);
  }
  shape.push_back(indexConstant(size));
  const Buffer structs = builder_.argument("structs", scalar, shape, {}, true);
  std::vector<Element> all(size, {structs, subscripts});
  for (int member = 0; member < size; ++member)
    all[member].subscripts.push_back(indexConstant(member));
  all = random_.shuffled(all);
  all.resize(takesAll ? size : random_.between(1, size - 1));
  for (const Element& member : all)
    cover(member, hom_.dimensions, use);
  return all;
}

} // namespace mdh::property

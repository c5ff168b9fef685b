// From a point to its neighbours. Later parameters that a move makes invalid take their nearest valid values.
#pragma once

#include "codegen/tuner/space.h"

namespace mdh::tuner {

/// Gives a parameter's new value from its present one.
using Move = std::function<Value(const Choice&, const Value&)>;

std::optional<Point> moved(const Space& space, const Point& from, const std::map<std::string, Move>& moves);

Move moveTo(Value wanted);
/// Along a scale, as far as it goes. In a set it goes round.
Move moveBy(std::int64_t steps);
/// Mostly to a near value. In an order one word changes its place.
Move moveAtRandom(Random& random);

/// One of the parameters that have another option, each as likely as its `weightOf` says. Null if all are zero.
const Point::Coordinate* drawCoordinate(const Point& point, Random& random,
                                        const std::function<double(const Point::Coordinate&)>& weightOf);

} // namespace mdh::tuner

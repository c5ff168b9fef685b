// What decides whether a join is possible, and whether it would cost a hom its fast schedule.
#pragma once

#include "frontend/fusion/accesses.h"

namespace mdh::fusion {

/// It runs a function without loops once for each point of a box.
bool isMap(const Hom& hom);
/// It has results, and none is a scan or a scatter.
bool isFold(const Hom& hom);
/// Two operands are reused, as in a matrix product or a convolution.
bool isProduct(const Hom& hom);
/// It combines whole rows of an array into a row of results, as A^T x does.
bool combinesRows(const Hom& hom);
/// Its results only go to their targets, so a CPU adds one block of terms after the other to those.
bool foldsInPlace(const Hom& hom);
/// It tests, clamps or wraps a position. Only a map's schedule keeps that out of the interior.
bool hasBorders(const Hom& hom);

bool hasLoops(const Block& block);
/// It divides or calls <math.h>, other than for `fabs`, `fmin` and `fmax`.
bool isHeavy(const Block& block);

/// The dimension along which the element moves by a few places at most, or null.
ir::Var contiguousDimensionOf(const Expr& element, const Dimensions& dimensions);
/// It moves along `lanes`, but is contiguous along another dimension.
bool isTransposed(const Expr& element, const Dimensions& dimensions, const ir::Var& lanes);

} // namespace mdh::fusion

#include "tests/property/problem.h"

#include "ir/views.h"
#include "tests/property/hom_drawer.h"
#include "tests/property/products.h"
#include "tests/property/rows.h"

namespace mdh::property {

using namespace ir;

namespace {

void drawHostParts(NestBuilder& builder) {
  Random& random = builder.random();
  Nest& nest = builder.nest();
  if (random.percent(10))
    nest.setup.emplace_back(
        Require{notEqual(builder.parameter("luck", Scalar::I16, {0, 3}), zeroOf(Scalar::I16)), "out of \"luck\""});
  const Buffer first = nest.footprints.front().buffer;
  const Buffer last = nest.footprints.back().buffer;
  if (random.percent(10) && first != last)
    nest.overlapChecks.push_back({first, last, random.percent(50)});
  if (random.percent(10)) {
    const Buffer counter = builder.argument("counter", Scalar::I64, {}, {}, true);
    nest.footprints.push_back(footprintOf({counter, {}}, {}, Footprint::Use::Write, {}));
    nest.epilogue.emplace_back(Store{counter, {}, builder.parameter("end", Scalar::I64, {-99, 99})});
  }
}

} // namespace

Problem drawProblem(std::uint64_t seed, Family family) {
  NestBuilder builder(seed);
  if (family == Family::Rows) {
    drawRowHom(builder);
    return builder.take();
  }
  if (family == Family::Products) {
    drawProductHom(builder);
    return builder.take();
  }
  if (family == Family::Lanes) {
    HomDrawer(builder, nullptr, false).drawForLanes();
    return builder.take();
  }
  Buffer carried;
  for (int left = builder.random().percent(85) ? 1 : builder.random().between(2, 3); left > 0; --left)
    if (left > 1 || family == Family::Basic)
      carried = HomDrawer(builder, carried, left > 1).draw();
    else
      HomDrawer(builder, carried, false).drawWithOperators();
  if (family == Family::Operators && builder.random().percent(5))
    HomDrawer(builder, nullptr, false).drawWithOperators();
  drawHostParts(builder);
  return builder.take();
}

} // namespace mdh::property

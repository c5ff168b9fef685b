#include "tests/property/hom_drawer.h"

namespace mdh::property {

using namespace ir;

namespace {

Expr loadAt(const Accumulator& result, const Expr& bin) {
  return substitute(load(result.target->buffer, result.target->subscripts), {{result.bins->index, bin}});
}

/// The number of a point in the box, and how many there are.
Axis flattened(const Dimensions& box) {
  Axis flat{indexConstant(0), indexConstant(1)};
  for (const Dimension& dimension : box)
    flat = {flat.subscript * dimension.extent + dimension.index, flat.extent * dimension.extent};
  return flat;
}

} // namespace

/// At least one. Each point of the concatenated dimensions has its own bins, so there are many only without those, or
/// where they count as one more size.
Expr HomDrawer::drawBinCount() {
  if (!outer_.empty() && random_.percent(30))
    return builder_.extent(0) + indexConstant(1);
  const int most = outer_.empty() ? random_.oneOf({3, 40, 256, 256, 1500, 5000, 20000}) : random_.oneOf({1, 3, 9});
  return random_.percent(50) ? indexConstant(most)
                             : cast(Scalar::Index, builder_.parameter("bins", Scalar::I32, {1, most}));
}

/// Some crowd into a few bins, and leave the others alone.
Expr HomDrawer::drawKey(const Dimensions& box, const Expr& count) {
  const Data data = random_.percent(25) ? Data{0, 2} : Data{0, 30000};
  const Scalar scalar = random_.oneOf({Scalar::U16, Scalar::I32, Scalar::I32, Scalar::I64});
  if (const int bins = static_cast<int>(asInteger(count).value_or(0)); bins > 0 && data.high >= bins)
    return cast(Scalar::Index,
                accesses_.input(bins <= 256 ? Scalar::U8 : scalar, accesses_.axesOf(box), box, {0, bins - 1}).expr);
  return cast(Scalar::Index, accesses_.input(scalar, accesses_.axesOf(box), box, data).expr) % count;
}

/// `inRows`, the last reduced dimension runs along the bins, from the start of a row or from anywhere.
HomDrawer::Bins HomDrawer::drawBins(bool inRows) {
  const Var index = makeVar("bin", Scalar::Index);
  if (!inRows) {
    const Expr count = drawBinCount();
    return {{index, count}, [=, this] { return drawKey(hom_.dimensions, count); }};
  }
  const Dimension column = inner_.back();
  Dimensions others = hom_.dimensions;
  std::erase_if(others, [&](const Dimension& each) { return each.index == column.index; });
  const Expr rows = indexConstant(random_.oneOf({2, 5, 9}));
  const Expr pitch = random_.percent(75) ? column.extent : indexConstant(random_.between(1, 3));
  return {{index, (rows - indexConstant(1)) * pitch + column.extent},
          [=, this] { return drawKey(others, rows) * pitch + column.index; }};
}

/// Gives each point of the concatenated dimensions such bins of its own, in one piece or interleaved.
HomDrawer::Bins HomDrawer::forEachPoint(const Bins& bins) {
  const Axis point = flattened(outer_);
  const bool interleaves = random_.percent(25);
  return {{bins.dimension.index, point.extent * bins.dimension.extent}, [=] {
            const Expr bin = bins.drawBin();
            return interleaves ? bin * point.extent + point.subscript : point.subscript * bins.dimension.extent + bin;
          }};
}

/// The targets of a scan, which have one subscript.
Element HomDrawer::drawCursors(const Dimension& bins, Scalar scalar, Data start) {
  const Expr stride = indexConstant(random_.oneOf({1, 1, 2})), first = indexConstant(random_.oneOf({0, 0, 3}));
  Element element{builder_.argument("cursors", scalar, {bins.extent * stride + first}, start, true),
                  {bins.index * stride + first}};
  builder_.nest().footprints.push_back(footprintOf(element, {bins}, Footprint::Use::Write, hom_.when));
  return element;
}

void HomDrawer::drawScatter(bool isScan, bool inRows) {
  Draft draft = !isScan && random_.percent(30) ? draftUsers(true) : draftBuiltIn();
  Accumulator& result = draft.result;
  const Bins bins = forEachPoint(drawBins(inRows));
  result.bins = bins.dimension;
  result.isScan = isScan;
  draft.drawUpdate = [&, drawTerms = draft.drawUpdate] {
    Update update = drawTerms();
    update.bin = bins.drawBin();
    return update;
  };
  if (isScan) {
    result.target = drawCursors(bins.dimension, result.var->type.scalar, draft.starts[0]);
    drawUpdates(draft, [&](const Update& update, const Dimensions& box) {
      return Block{storeOf(loadAt(result, random_.percent(80) ? update.bin : bins.drawBin()), box)};
    });
  } else {
    drawTargets(draft, {bins.dimension});
    drawUpdates(draft, nullptr);
  }
  hom_.results.push_back(result);
}

/// `sorted[key][cursors[key]++] = value`.
void HomDrawer::drawCountingSort() {
  constexpr int highestStart = 3;
  const Dimension row{makeVar("row", Scalar::Index), indexConstant(random_.between(2, 5))};
  const Dimension slot{makeVar("slot", Scalar::Index), flattened(inner_).extent + indexConstant(highestStart)};
  const Scalar scalar = random_.oneOf({Scalar::I32, Scalar::U32, Scalar::I64});
  const Var key = makeVar("key", Scalar::Index), cursor = makeVar("taken", scalar);
  const Bins bins = forEachPoint({{makeVar("bin", Scalar::Index), row.extent}, [&] { return Expr(key); }});
  const Accumulator result{.var = makeVar("cursor", scalar),
                           .target = drawCursors(bins.dimension, scalar, {0, highestStart}),
                           .isScan = true,
                           .bins = bins.dimension};
  const Stmt store = storeOf(drawValue(scalar_).expr, joined(outer_, {row, slot}));
  append(hom_.body, {Let{key, drawKey(hom_.dimensions, row.extent)}, Let{cursor, loadAt(result, bins.drawBin())},
                     Update{result.var, constant(scalar, 1).expr, {}, bins.drawBin()}});
  append(hom_.body, substitute(Block{store}, {{row.index, key}, {slot.index, cast(Scalar::Index, cursor)}}));
  hom_.results.push_back(result);
}

void HomDrawer::drawScatters() {
  if (random_.percent(35)) // Only these take atomics.
    scalar_ = random_.oneOf({Scalar::I32, Scalar::U32});
  const bool scans = random_.percent(22), inRows = !inner_.empty() && random_.percent(25);
  const int count = plain_ && random_.percent(70) ? 1 : random_.oneOf({1, 1, 2, 3});
  for (int drawn = 0; drawn < count; ++drawn) {
    const bool isScan = scans && (drawn == 0 || random_.percent(30));
    if (isScan && random_.percent(40))
      drawCountingSort();
    else
      drawScatter(isScan, inRows && random_.percent(90));
  }
}

} // namespace mdh::property

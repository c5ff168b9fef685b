// A pipeline on two levels. While a warp multiplies the fragments of one step it loads those of the next, and the
// copies of all later stages are under way. That takes one barrier for each tile.
#include "codegen/lower/matrix_loop.h"

#include "codegen/lower/matrix_tiles.h"

namespace mdh::codegen {
namespace {

using namespace ir;

class MatrixLoop {
public:
  MatrixLoop(Tiling& tiling, const Ranges& ranges, const Accumulators& sums)
      : tiling_(tiling), schedule_(tiling.schedule), ranges_(ranges), sums_(sums),
        product_(*matrixProductOf(tiling.form)), terms_(schedule_.axes.size() - 1),
        steps_(schedule_.sizeOf(terms_, Layer::Tiles)),
        tiles_{MatrixTiles(tiling, product_, 0, ranges), MatrixTiles(tiling, product_, 1, ranges)} {}

  Block build() {
    Block block;
    for (std::size_t side = 0; side < 2; ++side) {
      inChunks_[side] = named(block, "copies_chunks", tiles_[side].canCopyChunks());
      current_[side] = tiles_[side].allocateFragments("_fragments", block);
      next_[side] = tiles_[side].allocateFragments("_next", block);
    }
    // The usual case has a loop of its own, in which no branch stands between the copies and the products.
    Block usual = joined(tiles_[0].prepareChunks(), tiles_[1].prepareChunks());
    append(usual, pipeline(true));
    append(block, branch(both(inChunks_[0], inChunks_[1]), std::move(usual), pipeline(false)));
    block.emplace_back(Effect{Effect::Kind::AwaitCopies, {number(0)}});
    if (product_.isNegated)
      append(block, sums_.forEach(tiling_, [&](std::size_t, const Point& point) {
        return Block{storeTo(sumAt(point), unary(Op::Neg, sumAt(point)))};
      }));
    if (product_.skipsTerms && isFloat(sumArray()->element.scalar))
      append(block, repairNaNs());
    return block;
  }

private:
  const Buffer& sumArray() const { return sums_.arrays.front().front(); }
  Expr sumAt(const Point& point) const { return sums_.at(tiling_, 0, point).front(); }

  /// Beyond the last term these write zeros, so no loop needs a test or a remainder.
  Block copies(bool isUsual, const Expr& first, const Expr& stage, const Expr& share, const Expr& shares) {
    Block block;
    for (std::size_t side = 0; side < 2; ++side) {
      MatrixTiles& tiles = tiles_[side];
      if (isUsual) {
        append(block, tiles.copyChunks(first, stage, share, shares));
        continue;
      }
      Block chunks = tiles.prepareChunks();
      append(chunks, tiles.copyChunks(first, stage, number(0), number(1)));
      append(block, branch(equal(share, number(0)),
                           branch(inChunks_[side], std::move(chunks), tiles.copyElements(first, stage))));
    }
    return block;
  }

  Block awaitTile() const { return {Effect{Effect::Kind::AwaitCopies, {schedule_.stages - number(2)}}, barrier()}; }

  Block loadNext(const Expr& stage, const Expr& step) const {
    return joined(tiles_[0].loadFragments(next_[0], stage, step), tiles_[1].loadFragments(next_[1], stage, step));
  }

  /// TF32 is rounded only here, so that nothing waits for a load that has just been issued.
  Block takeNext() const {
    Block block;
    for (std::size_t side = 0; side < 2; ++side) {
      const Var fragment = indexVar("block"), part = indexVar("part");
      Expr value = load(next_[side], {fragment, part});
      if (product_.factors[side].type == MatrixType::Tf32)
        value = Expr(Primitive::Tf32Bits, Scalar::U32, {bitcast(Scalar::F32, value)});
      const Stmt parts =
          countTo(part, next_[side]->shape.back(), {Store{current_[side], {fragment, part}, value}}, true);
      block.emplace_back(countTo(fragment, next_[side]->shape.front(), {parts}, true));
    }
    return block;
  }

  /// One instruction for each left fragment and each half of a right one.
  Block products() const {
    const Var left = indexVar("left"), right = indexVar("right"), half = indexVar("half");
    Values operands;
    for (std::int64_t row = 0; row < 2; ++row)
      for (std::int64_t column = 0; column < 2; ++column) {
        const Expr inFragment =
            product_.factors[1].comesInPairs() ? number(2 * column) + half : (half * number(2)) + number(column);
        operands.push_back(load(sumArray(), {(left * number(2)) + number(row), (right * number(4)) + inFragment}));
      }
    operands.push_back(load(current_[0], {left, number(0)}));
    operands.push_back(load(current_[1], {right, half * (current_[1]->shape.back() / number(2))}));
    for (const Factor& factor : product_.factors)
      operands.push_back(number(static_cast<std::int64_t>(factor.type)));
    return nested({countTo(left, current_[0]->shape.front(), {}, true),
                   countTo(right, current_[1]->shape.front(), {}, true), countTo(half, number(2), {}, true)},
                  {Effect{Effect::Kind::MultiplyMatrices, std::move(operands)}});
  }

  Block pipeline(bool isUsual) {
    const Range& range = ranges_[terms_];
    const Expr tile = schedule_.tileOf(terms_), ahead = schedule_.stages - number(1);
    const Stmt commit = Effect{Effect::Kind::CommitCopies};
    const Var early = indexVar("stage"), reading = indexVar("reading"), writing = indexVar("writing");
    const Var first = indexVar(tiling_.nameOf(terms_) + "_tile"), step = indexVar("step");
    Block block{countTo(early, ahead,
                        joined(copies(isUsual, range.begin + (early * tile), early, number(0), number(1)), {commit}),
                        isUsual),
                Declare{reading, number(0)}, Declare{writing, ahead}};
    append(block, joined(awaitTile(), loadNext(reading, number(0))));

    // All warps had loaded their last fragments of the stage that is overwritten before the last barrier. With two
    // stages its copies are awaited in this very trip, so they all start in its first step.
    Block body = takeNext();
    append(body,
           copies(isUsual, first + (ahead * tile), writing, step, select(less(number(1), ahead), steps_, number(1))));
    append(body, branch(equal(step, steps_ - number(1)),
                        joined(joined({commit}, awaitTile()),
                               {Assign{writing, reading},
                                Assign{reading, select(less(reading, ahead), reading + number(1), number(0))}})));
    append(body, joined(loadNext(reading, (step + number(1)) % steps_), products()));
    block.emplace_back(For{first, range.begin, range.end, tile, {countTo(step, steps_, std::move(body), true)}});
    return block;
  }

  /// An item with a NaN computes its sums again as the loop does: a skipped term may be the cause.
  Block repairNaNs() {
    const Var hasNaN = makeVar("has_nan", Scalar::Bool), term = indexVar("term");
    const Axes axes = tiling_.axesWhere(false);
    Block block{Declare{hasNaN, boolConstant(false)}};
    append(block, tiling_.forEachRegister(axes, [&](const Point& point) {
      return Block{Assign{hasNaN, either(hasNaN, notEqual(sumAt(point), sumAt(point)))}};
    }));
    const auto again = [&](const Point& point) {
      Block code, body;
      const Accumulators single = Accumulators::allocate(tiling_, {}, "_again", code);
      append(code, resetAccumulators(tiling_, single));
      tiling_.bindDimensions(terms_, term, body);
      append(body, single.updatedBy(tiling_, tiling_.form.body.inlined(), point));
      code.emplace_back(For{term, ranges_[terms_].begin, ranges_[terms_].end, number(1), std::move(body)});
      return joined(code, tiling_.forEachRegister(axes, [&](const Point& each) {
        Expr isThere = boolConstant(true);
        for (const std::size_t axis : {terms_ - 2, terms_ - 1})
          isThere = both(isThere, equal(each.registers[axis], point.registers[axis]));
        return Block{storeTo(sumAt(each), select(isThere, single.at(tiling_, 0, point).front(), sumAt(each)))};
      }));
    };
    Block all = tiling_.forEachPoint(axes, withEdge(ranges_, axes, Edge::Skip), again, false);
    return joined(block, branch(hasNaN, keptRolled(all)));
  }

  /// A compiler unrolls loops whose trips it knows.
  static Block keptRolled(const Block& block) {
    return replaceStmts(block, [](const Stmt& stmt) -> std::optional<Block> {
      const auto* loop = stmt.as<For>();
      if (!loop || loop->unrolled)
        return std::nullopt;
      return Block{For{loop->var, loop->begin, opaque(loop->end), loop->step, keptRolled(loop->body)}};
    });
  }

  Tiling& tiling_;
  const Schedule& schedule_;
  const Ranges& ranges_;
  const Accumulators& sums_;
  MatrixProduct product_;
  std::size_t terms_;
  Expr steps_;
  std::array<MatrixTiles, 2> tiles_;
  std::array<Expr, 2> inChunks_;
  std::array<Buffer, 2> current_, next_;
};

} // namespace

Block multiplyMatrices(Tiling& tiling, const Ranges& ranges, const Accumulators& sums) {
  return MatrixLoop(tiling, ranges, sums).build();
}

} // namespace mdh::codegen

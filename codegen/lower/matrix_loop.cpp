// While one tile is multiplied, the copies of the next ones are under way, which takes one barrier for each tile.
// Beyond the last term the copies write zeros, so no loop needs a test or a remainder.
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
    Block block{Declare{reading_, number(0)}, Declare{writing_, ahead_}};
    for (std::size_t side = 0; side < 2; ++side) {
      inChunks_[side] = named(block, "copies_chunks", tiles_[side].canCopyChunks());
      current_[side] = tiles_[side].allocateFragments("_fragments", block);
      next_[side] = tiles_[side].allocateFragments("_next", block);
    }
    append(block, branch(both(inChunks_[0], inChunks_[1]), pipelineOfChunks(), pipelineOfAnyCopies()));
    block.emplace_back(Effect{Effect::Kind::AwaitCopies, {number(0)}});
    if (product_.isNegated)
      append(block, sums_.forEach(tiling_, [&](std::size_t, const Point& point) {
        return Block{storeTo(sumAt(point), unary(Op::Neg, sumAt(point)))};
      }));
    if (product_.skipsTerms && isFloat(sumArray()->element.scalar))
      append(block, joined(restoreIdentities(), repairNaNs()));
    return block;
  }

private:
  const Buffer& sumArray() const { return sums_.arrays.front().front(); }
  Expr sumAt(const Point& point) const { return sums_.at(tiling_, 0, point).front(); }

  Block copyChunks(const Expr& first, const Expr& stage, const Expr& share, const Expr& shares) const {
    return joined(tiles_[0].copyChunks(first, stage, share, shares), tiles_[1].copyChunks(first, stage, share, shares));
  }

  Block copyAnyhow(const Expr& first, const Expr& stage) {
    Block block;
    for (std::size_t side = 0; side < 2; ++side) {
      Block chunks = tiles_[side].prepareChunks();
      append(chunks, tiles_[side].copyChunks(first, stage, number(0), number(1)));
      append(block, branch(inChunks_[side], std::move(chunks), tiles_[side].copyElements(first, stage)));
    }
    return joined(block, {commit()});
  }

  static Stmt commit() { return Effect{Effect::Kind::CommitCopies}; }
  Block awaitTile() const { return {Effect{Effect::Kind::AwaitCopies, {schedule_.stages - number(2)}}, barrier()}; }

  Block loadNext(std::size_t side, const Expr& stage, const Expr& step) const {
    const Var block = indexVar("block");
    return {
        countTo(block, next_[side]->shape.front(), tiles_[side].loadFragment(next_[side], block, stage, step), true)};
  }

  /// TF32 is rounded only here, so that nothing waits for a load that has just been issued.
  Stmt takeNext(std::size_t side, const Expr& block) const {
    const Var part = indexVar("part");
    Expr value = load(next_[side], {block, part});
    if (product_.factors[side].type == MatrixType::Tf32)
      value = Expr(Primitive::Tf32Bits, Scalar::U32, {bitcast(Scalar::F32, value)});
    return countTo(part, next_[side]->shape.back(), {Store{current_[side], {block, part}, value}}, true);
  }

  /// `afterRights` runs once the right fragments have been taken, and `afterLeft` once a left one has been used.
  Block multiply(const Block& afterRights, const std::function<Block(const Expr&)>& afterLeft) const {
    const Var left = indexVar("left"), right = indexVar("right");
    Block block = joined({countTo(right, next_[1]->shape.front(), {takeNext(1, right)}, true)}, afterRights);
    const Block row = joined(joined({takeNext(0, left)}, products(left)), afterLeft(left));
    return joined(block, {countTo(left, next_[0]->shape.front(), row, true)});
  }

  /// One instruction for each half of a right fragment.
  Block products(const Expr& left) const {
    const Var right = indexVar("right"), half = indexVar("half");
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
    return nested({countTo(right, current_[1]->shape.front(), {}, true), countTo(half, number(2), {}, true)},
                  {Effect{Effect::Kind::MultiplyMatrices, std::move(operands)}});
  }

  Block advanceStages() const {
    return {Assign{writing_, reading_},
            Assign{reading_, select(less(reading_, ahead_), reading_ + number(1), number(0))}};
  }
  Expr tileAfter(const Expr& first, const Expr& tiles) const { return first + (tiles * schedule_.tileOf(terms_)); }
  Stmt forEachTile(Block body) const {
    return For{first_, ranges_[terms_].begin, ranges_[terms_].end, schedule_.tileOf(terms_), std::move(body)};
  }

  /// The usual case. While a warp multiplies the fragments of one step it loads those of the next. Each left fragment
  /// is replaced as soon as it has been used, so only the right ones take their registers twice.
  Block pipelineOfChunks() {
    const Var early = indexVar("stage"), step = indexVar("step");
    Block block = joined(tiles_[0].prepareChunks(), tiles_[1].prepareChunks());
    const Block opening = copyChunks(tileAfter(ranges_[terms_].begin, early), early, number(0), number(1));
    block.emplace_back(countTo(early, ahead_, joined(opening, {commit()}), true));
    append(block, joined(awaitTile(), joined(loadNext(0, reading_, number(0)), loadNext(1, reading_, number(0)))));

    // All warps had loaded their last fragments of the stage that is overwritten before the last barrier. With two
    // stages its copies are awaited in this very trip, so they all start in its first step.
    Block body =
        copyChunks(tileAfter(first_, ahead_), writing_, step, select(less(number(1), ahead_), steps_, number(1)));
    append(body, branch(equal(step, steps_ - number(1)), joined(joined({commit()}, awaitTile()), advanceStages())));
    const Expr nextStep = (step + number(1)) % steps_;
    append(body, multiply(loadNext(1, reading_, nextStep), [&](const Expr& left) {
             return tiles_[0].loadFragment(next_[0], left, reading_, nextStep);
           }));
    return joined(block, {forEachTile({countTo(step, steps_, std::move(body), true)})});
  }

  /// Copies of single elements need registers, so no fragments wait beside them.
  Block pipelineOfAnyCopies() {
    const Var early = indexVar("stage"), step = indexVar("step");
    const Stmt opening =
        countTo(early, opaque(ahead_), copyAnyhow(tileAfter(ranges_[terms_].begin, early), early), false);
    Block body = joined(awaitTile(), copyAnyhow(tileAfter(first_, ahead_), writing_));
    const Block loads = joined(loadNext(0, reading_, step), loadNext(1, reading_, step));
    body.emplace_back(
        countTo(step, opaque(steps_), joined(loads, multiply({}, [](const Expr&) { return Block(); })), false));
    return {opening, forEachTile(joined(body, advanceStages()))};
  }

  /// A result without terms must stay -0.0, by which `finish` knows not to touch an element that may not exist.
  Block restoreIdentities() const {
    const Expr identity = tiling_.form.reductions.front().identity().front();
    return sums_.forEach(tiling_, [&](std::size_t, const Point& point) {
      return Block{storeTo(sumAt(point), select(equal(sumAt(point), identity), identity, sumAt(point)))};
    });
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
  Expr ahead_ = schedule_.stages - number(1); ///< From the tile that is multiplied to the one whose copies start.
  Var first_ = indexVar(tiling_.nameOf(terms_) + "_tile");
  Var reading_ = indexVar("reading"), writing_ = indexVar("writing"); ///< Their stages.
  std::array<MatrixTiles, 2> tiles_;
  std::array<Expr, 2> inChunks_;
  std::array<Buffer, 2> current_, next_;
};

} // namespace

Block multiplyMatrices(Tiling& tiling, const Ranges& ranges, const Accumulators& sums) {
  return MatrixLoop(tiling, ranges, sums).build();
}

} // namespace mdh::codegen

// The layouts of fragments are those of the PTX ISA, section "Warp Level Matrix Multiply-Accumulate Instructions".
#include "codegen/lower/matrix_tiles.h"

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t chunksInAllBanks = 8;
constexpr std::int64_t loadsInFlight = 8; ///< Of an item that copies single elements.
constexpr std::int64_t evenBytes = 0x6420, oddBytes = 0x7531;

bool isPlainLoad(const Expr& element) {
  return element.as<Load>() && std::ranges::all_of(element.operands(), isSpeculatable);
}

} // namespace

MatrixTiles::MatrixTiles(Tiling& tiling, const MatrixProduct& product, std::size_t side, Ranges ranges)
    : tiling_(tiling), factor_(product.factors[side]), side_(side), ownAxis_(tiling.schedule.axes.size() - 3 + side),
      termAxis_(tiling.schedule.axes.size() - 1), ranges_(std::move(ranges)),
      name_(factor_.element.as<Load>() ? factor_.element.as<Load>()->buffer->name : "factor"),
      rows_(tiling.schedule.tileOf(factor_.liesAlongTerms ? ownAxis_ : termAxis_)),
      columns_(tiling.schedule.tileOf(factor_.liesAlongTerms ? termAxis_ : ownAxis_)),
      lane_(tiling.kernel.item % number(warpSize)),
      buffer_(makeBuffer({.name = name_ + "_local",
                          .element = factor_.element.type(),
                          .memory = Memory::Local,
                          .shape = {tiling.schedule.stages * rows_ * columns_}})) {
  tiling.kernel.locals.push_back(buffer_);
}

bool MatrixTiles::hasMatrixLoads() const { return factor_.bytes() <= (factor_.liesAlongTerms ? 4 : 2); }

/// A matrix load reads one chunk of eight rows at once, and a load of elements two chunks of four. `keyRow` is the row
/// but for a multiple of those.
Expr MatrixTiles::slot(const Expr& stage, const Expr& row, const Expr& column, const Expr& keyRow) const {
  const Expr unit = chunkElements() * number(hasMatrixLoads() ? 1 : 2);
  const Expr period = number(chunksInAllBanks / (hasMatrixLoads() ? 1 : 2));
  const Expr key = keyRow % period / divideUp(period, columns_ / unit);
  return load(buffer_, {(stage * (rows_ * columns_)) + ((row * columns_) + binary(Op::Xor, column, key * unit))});
}

/// Where positions come in pairs, terms 0, 1, 4, 5, 8, 9, 12 and 13 make one matrix, and so are neighbouring rows.
Expr MatrixTiles::slotOf(const Expr& stage, const Place& place) const {
  Expr row = place.row;
  if (factor_.comesInPairs())
    row = (row / number(16) * number(16)) + (row / number(2) % number(2) * number(8)) +
          (row / number(4) % number(4) * number(2)) + (row % number(2));
  return slot(stage, place.base + row, place.column, row);
}

Expr MatrixTiles::turnsFor(const Expr& unit) const {
  return divideUp(rows_ * columns_ / unit, tiling_.schedule.itemsPerGroup());
}

/// Neighbouring items take neighbouring units. All counts are powers of two, so the turn's part stands by itself.
MatrixTiles::Place MatrixTiles::placeOf(const Expr& turn, const Expr& unit, Block& block) const {
  const Expr items = tiling_.schedule.itemsPerGroup(), units = columns_ / unit;
  const Expr period = number(factor_.comesInPairs() ? 16 : chunksInAllBanks);
  const Expr passed = named(block, "passed", turn * items / units),
             base = named(block, "base", passed / period * period);
  const Expr row = named(block, "row", (tiling_.kernel.item / units) + (passed % period));
  return {base, row, named(block, "column", ((tiling_.kernel.item % units) + (turn * items % units)) * unit),
          either(lessEqual(items, rows_ * units), less(row, rows_))};
}

/// Beyond the edge the last real unit stands in, and its results are dropped.
Expr MatrixTiles::ownPosition(const Place& place, const Expr& unit) const {
  const Range& range = ranges_[ownAxis_];
  return factor_.liesAlongTerms ? minOf(range.begin + place.base + place.row, range.end - number(1))
                                : minOf(range.begin + place.column, range.end - unit);
}

/// Declares the dimensions of the terms and of the batch. Returns whether there is an element to read.
Expr MatrixTiles::bindTerms(const Expr& first, const Place& place, Block& block) const {
  if (ownAxis_ > side_)
    tiling_.bindDimensions(0, ranges_[0].begin, block);
  const Expr shared = named(block, "terms", factor_.liesAlongTerms ? first : first + place.base);
  const Expr own = factor_.liesAlongTerms ? place.column : place.row;
  tiling_.bindDimensions(termAxis_, shared + own, block);
  const Expr isInside = less(own, ranges_[termAxis_].end - shared);
  return named(block, "is_read",
               isNumber(factor_.guard, 1) ? isInside : select(isInside, factor_.guard, boolConstant(false)));
}

Expr MatrixTiles::canCopyChunks() const {
  const Form& form = tiling_.form;
  const std::size_t inner = tiling_.schedule.axes[factor_.liesAlongTerms ? termAxis_ : ownAxis_].dimensions.back();
  if (!isPlainLoad(factor_.element) || uses(factor_.guard, form.dimensions[inner].index))
    return boolConstant(false);
  const Access access = accessOf(factor_.element, form.dimensions);
  if (!std::ranges::all_of(access.strides, &Expr::operator bool))
    return boolConstant(false);
  const Expr hasWholeChunks =
      both(equal(access.strides[inner], number(1)), isMultiple(form.dimensions[inner].extent, chunkElements()));
  return withAlignedRuns(hasWholeChunks, factor_.element, access, form.dimensions, inner, chunkElements());
}

Block MatrixTiles::prepareChunks() {
  const Dimensions& own = factor_.own;
  digits_ = makeBuffer({.name = name_ + "_positions",
                        .element = Scalar::Index,
                        .memory = Memory::Private,
                        .shape = {turnsFor(chunkElements()), number(std::ssize(own))}});
  const Var turn = indexVar("turn");
  Block body;
  const Place place = placeOf(turn, chunkElements(), body);
  tiling_.bindDimensions(ownAxis_, ownPosition(place, chunkElements()), body);
  for (std::int64_t at = 0; at < std::ssize(own); ++at)
    body.emplace_back(Store{digits_, {turn, number(at)}, tiling_.form.dimensions[own[at]].index});
  return {Allocate{digits_}, countTo(turn, turnsFor(chunkElements()), std::move(body), true)};
}

Block MatrixTiles::copyChunks(const Expr& first, const Expr& stage, const Expr& share, const Expr& shares) const {
  const Var turn = indexVar("turn");
  Block body, copy;
  const Place place = placeOf(turn, chunkElements(), body);
  for (std::int64_t at = 0; at < std::ssize(factor_.own); ++at)
    copy.emplace_back(Let{tiling_.form.dimensions[factor_.own[at]].index, load(digits_, {turn, number(at)})});
  const Expr isRead = bindTerms(first, place, copy);
  copy.emplace_back(
      Effect{Effect::Kind::CopyAsync, {slotOf(stage, place), factor_.element, number(chunkBytes), isRead}});
  append(body,
         branch(isNumber(shares, 1) ? place.exists : both(equal(turn % shares, share), place.exists), std::move(copy)));
  return {countTo(turn, turnsFor(chunkElements()), std::move(body), true)};
}

Block MatrixTiles::copyElements(const Expr& first, const Expr& stage) const {
  const Var batch = indexVar("turns"), turn = indexVar("turn");
  const Expr batchTurns = minOf(number(loadsInFlight), turnsFor(number(1)));
  const auto forEachTurn = [&](const std::function<Stmt(const Expr&, const Expr&)>& action) {
    Block body, inside;
    const Place place = placeOf(batch + turn, number(1), body);
    tiling_.bindDimensions(ownAxis_, ownPosition(place, number(1)), inside);
    const Expr isRead = bindTerms(first, place, inside);
    inside.push_back(action(slotOf(stage, place), isRead));
    return countTo(turn, batchTurns, joined(body, branch(place.exists, std::move(inside))), true);
  };
  Block body;
  if (factor_.bytes() >= 4 && isPlainLoad(factor_.element)) { // Smaller copies cannot run in the background.
    body = {forEachTurn([&](const Expr& to, const Expr& isRead) {
      return Effect{Effect::Kind::CopyAsync, {to, factor_.element, number(factor_.bytes()), isRead}};
    })};
  } else {
    const Type type = factor_.element.type();
    const Buffer fetched = makeBuffer(
        {.name = name_ + "_fetched", .element = type, .memory = Memory::Private, .shape = {number(loadsInFlight)}});
    body = {Allocate{fetched}, forEachTurn([&](const Expr&, const Expr& isRead) {
              return Store{fetched, {turn}, select(isRead, factor_.element, zeroOf(type.scalar))};
            }),
            forEachTurn([&](const Expr& to, const Expr&) { return storeTo(to, load(fetched, {turn})); })};
  }
  return {For{batch, number(0), opaque(turnsFor(number(1))), batchTurns, std::move(body)}};
}

Buffer MatrixTiles::allocateFragments(std::string_view suffix, Block& block) const {
  const bool isDouble = factor_.type == MatrixType::F64;
  const Expr positions = tiling_.registersOf(ownAxis_) * tiling_.schedule.sizeOf(ownAxis_, Layer::Items);
  Buffer fragments = makeBuffer({.name = name_ + std::string(suffix),
                                 .element = isDouble ? Scalar::F64 : Scalar::U32,
                                 .memory = Memory::Private,
                                 .shape = {positions / number(fragmentPositions), number(isDouble ? 2 : 4)}});
  block.emplace_back(Allocate{fragments});
  return fragments;
}

// An instruction takes all four parts of a left fragment, and two neighbouring ones of a right fragment.
MatrixTiles::Halves MatrixTiles::halvesOf(const Expr& part) const {
  if (factor_.type == MatrixType::F64)
    return {part, number(0)};
  return side_ == 0 ? Halves{part % number(2), part / number(2)} : Halves{part / number(2), part % number(2)};
}

Block MatrixTiles::loadElements(const Buffer& into, const Expr& block, const Expr& first, const Expr& stage,
                                const Expr& step) const {
  const Var part = indexVar("part");
  const Halves halves = halvesOf(part), inHalves{lane_ / number(4), lane_ % number(4)};
  const Expr own = first + (halves.own * number(8)) + inHalves.own;
  const Expr term = (step * number(matrixStepBytes / factor_.bytes())) + (halves.term * number(4)) + inHalves.term;
  const Expr element =
      factor_.liesAlongTerms ? slot(stage, own, term, inHalves.own) : slot(stage, term, own, inHalves.term);
  return {countTo(
      part, into->shape.back(),
      {Store{into, {block, part}, factor_.type == MatrixType::F64 ? element : bitcast(Scalar::U32, element)}}, true)};
}

/// Each eight items name the rows of one part.
Block MatrixTiles::loadMatrices(const Buffer& into, const Expr& block, const Expr& first, const Expr& stage,
                                const Expr& step) const {
  const Halves halves = halvesOf(lane_ / number(8));
  const Expr own = first + (halves.own * number(8)), term = ((step * number(2)) + halves.term) * chunkElements();
  const Expr inPart = lane_ % number(8);
  const Expr row =
      factor_.liesAlongTerms ? slot(stage, own + inPart, term, inPart) : slot(stage, term + inPart, own, inPart);
  return {
      Effect{Effect::Kind::LoadMatrices, {load(into, {block, number(0)}), row, boolConstant(!factor_.liesAlongTerms)}}};
}

/// Two transposed matrices give an item four terms of two positions. The even position counts as the first half.
Block MatrixTiles::loadPairs(const Buffer& into, const Expr& block, const Expr& first, const Expr& stage,
                             const Expr& step) const {
  const Buffer pairs =
      makeBuffer({.name = name_ + "_pairs", .element = Scalar::U32, .memory = Memory::Private, .shape = {number(4)}});
  const Expr row = slot(stage, (step * number(matrixStepBytes)) + lane_, first, lane_);
  Block code{Allocate{pairs}, Effect{Effect::Kind::LoadMatrices, {load(pairs, {number(0)}), row, boolConstant(true)}}};
  for (std::int64_t part = 0; part < 4; ++part) {
    const Halves halves = halvesOf(number(part));
    const Values operands{load(pairs, {halves.term * number(2)}), load(pairs, {(halves.term * number(2)) + number(1)}),
                          intConstant(Scalar::U32, isNumber(halves.own, 0) ? evenBytes : oddBytes)};
    code.emplace_back(Store{into, {block, number(part)}, Expr(Primitive::PickBytes, Scalar::U32, operands)});
  }
  return code;
}

Block MatrixTiles::loadFragment(const Buffer& into, const Expr& block, const Expr& stage, const Expr& step) const {
  const Expr first = ((tiling_.warps[ownAxis_] * into->shape.front()) + block) * number(fragmentPositions);
  if (factor_.comesInPairs())
    return loadPairs(into, block, first, stage, step);
  return hasMatrixLoads() ? loadMatrices(into, block, first, stage, step)
                          : loadElements(into, block, first, stage, step);
}

} // namespace mdh::codegen

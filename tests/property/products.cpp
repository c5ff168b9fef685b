#include "tests/property/products.h"

#include "ir/walk.h"
#include "tests/property/accesses.h"

#include <algorithm>
#include <utility>

namespace mdh::property {
namespace {

using namespace ir;
using Format = std::optional<HalfFormat>;

Dimensions operator+(Dimensions first, const Dimensions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class ProductDrawer {
public:
  explicit ProductDrawer(NestBuilder& builder)
      : builder_(builder), random_(builder.random()), isAligned_(random_.percent(60)),
        sum_(
            random_.oneOf({Scalar::F32, Scalar::F32, Scalar::F32, Scalar::I32, Scalar::I32, Scalar::U32, Scalar::F64})),
        format_(sum_ == Scalar::F32 ? random_.oneOf<Format>({{}, HalfFormat::Ieee, HalfFormat::Bfloat}) : Format()),
        accesses_(builder, hom_, isAligned_ || random_.percent(50)) {}

  Hom draw() {
    const Dimensions batch = random_.percent(20) ? Dimensions{shortOne("b", false)} : Dimensions();
    const Dimensions rows = axis("i", false), columns = axis("j", false), terms = axis("k", true);
    const Dimensions results = random_.shuffled(batch + rows + columns);
    const bool convolves = random_.percent(35);
    const Dimensions taps = convolves ? Dimensions{shortOne("tap", true)} : Dimensions();
    hom_.dimensions = results + taps + terms;

    Expr isInside = boolConstant(true);
    Expr left = convolves ? image(batch, rows, taps.front(), terms, isInside) : factor(layout(batch, rows, terms));
    if (random_.percent(50))
      left = select(std::exchange(isInside, boolConstant(true)), left, zeroOf(sum_));
    Expr term = left * factor(layout(random_.percent(70) ? batch : Dimensions(), taps + columns, terms));
    if (random_.percent(15))
      term = unary(Op::Neg, term);

    const Var sum = makeVar("sum", sum_);
    hom_.body = {Update{sum, term}};
    if (asInteger(isInside) != 1)
      hom_.body = {If{isInside, hom_.body}};
    const Element target = accesses_.output(sum_, results, Footprint::Use::Write);
    if (random_.percent(50)) {
      hom_.results = {{sum, Combine::Add, target}};
      return hom_;
    }
    const Expr bias = accesses_.input(sum_, accesses_.axesOf(columns), results).expr;
    hom_.results = {{sum, Combine::Add}};
    hom_.init = {Assign{sum, zeroOf(sum_)}};
    hom_.finish = {Store{target.buffer, target.subscripts, maxOf(sum + bias, constant(sum_, 1).expr)}};
    return hom_;
  }

private:
  Dimension shortOne(const std::string& name, bool reduced) {
    return {makeVar(name, Scalar::Index), indexConstant(random_.between(2, 3)), reduced};
  }

  /// The last dimension is the long one. Only rows of whole chunks are copied in the background.
  Dimensions axis(const std::string& name, bool reduced) {
    Expr extent = builder_.extent(0);
    if (random_.percent(40))
      builder_.stretch(extent);
    if (isAligned_)
      extent = (extent + indexConstant(15)) / indexConstant(16) * indexConstant(16);
    const Dimension last{makeVar(name, Scalar::Index), extent, reduced};
    return random_.percent(15) ? Dimensions{shortOne(name + "0", reduced), last} : Dimensions{last};
  }

  Axes layout(const Dimensions& batch, const Dimensions& own, const Dimensions& terms) {
    return accesses_.axesOf(random_.percent(50) ? batch + own + terms : batch + terms + own);
  }

  Expr factor(const Axes& axes) {
    if (isInteger(sum_)) {
      const bool hasSign = random_.percent(50);
      const Data data = hasSign ? Data{-128, 127} : Data{0, 255};
      return cast(sum_, accesses_.input(hasSign ? Scalar::I8 : Scalar::U8, axes, hom_.dimensions, data).expr);
    }
    const Scalar stored = format_ ? Scalar::U16 : sum_;
    const Expr element = accesses_.input(stored, axes, hom_.dimensions, {.format = format_}).expr;
    if (format_)
      return halfValue(element, *format_);
    return random_.percent(15) ? element * builder_.parameter("alpha", sum_, {1, 3}) : element;
  }

  /// A window slides along the long row dimension. With a border, it leaves the array unless `isInside` holds.
  Expr image(const Dimensions& batch, const Dimensions& rows, const Dimension& tap, const Dimensions& terms,
             Expr& isInside) {
    const Dimension& position = rows.back();
    Axes axes = layout(batch, rows, terms);
    if (random_.percent(35)) {
      *std::ranges::find_if(axes, [&](const Axis& each) { return uses(each.subscript, position.index); }) =
          accesses_.window(position, tap);
      return factor(axes);
    }
    const Expr moved = position.index + tap.index - indexConstant(1);
    isInside = both(lessEqual(indexConstant(0), moved), less(moved, position.extent));
    return substitute(factor(axes), {{position.index, moved}});
  }

  NestBuilder& builder_;
  Random& random_;
  bool isAligned_;
  Scalar sum_;
  Format format_;
  Hom hom_;
  AccessDrawer accesses_;
};

} // namespace

void drawProductHom(NestBuilder& builder) {
  Nest& nest = builder.nest();
  nest.homs.push_back(ProductDrawer(builder).draw());
  nest.usesTensorCores = nest.allowsTf32 = true;
}

} // namespace mdh::property

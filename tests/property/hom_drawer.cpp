#include "tests/property/hom_drawer.h"

#include "ir/views.h"

#include <algorithm>

namespace mdh::property {

using namespace ir;

using Use = Footprint::Use;

Scalar drawScalar(Random& random) {
  using enum Scalar;
  return random.percent(55) ? random.oneOf({F32, F32, F64})
                            : random.oneOf({I8, U8, I16, U16, I32, I32, I32, U32, I64, U64});
}

bool isExtreme(Combine op) {
  return op == Combine::Min || op == Combine::Max || op == Combine::MinNumber || op == Combine::MaxNumber;
}

Dimensions joined(Dimensions first, const Dimensions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

HomDrawer::HomDrawer(NestBuilder& builder, Buffer incoming, bool feeds)
    : builder_(builder), random_(builder.random()), incoming_(std::move(incoming)), feeds_(feeds),
      plain_(random_.percent(40)), scalar_(drawScalar(random_)), accesses_(builder, hom_, plain_) {}

Buffer HomDrawer::draw() {
  using enum Category;
  category_ = random_.oneOf({Elementwise, Elementwise, Stencil, Reduction, Reduction, Reduction, Pooling, Convolution,
                             Contraction, Contraction, Contraction});
  drawDimensions();
  if (!feeds_)
    drawConditions();
  drawInputs();
  const bool accumulates = !inner_.empty() || (!feeds_ && random_.percent(10));
  for (int count = accumulates ? (plain_ ? 1 : random_.oneOf({1, 1, 2, 3})) : 0; count > 0; --count)
    drawResult();
  if (!accumulates)
    drawStore();
  if (!plain_ && random_.percent(15))
    drawStore();
  drawSkip(leaves_);
  const Buffer outgoing = feeds_ ? feed() : nullptr;
  builder_.nest().homs.push_back(hom_);
  return outgoing;
}

void HomDrawer::drawSkip(const std::vector<Value>& leaves) {
  if (!skips_)
    return;
  const Label next = makeLabel("next");
  hom_.body.insert(hom_.body.begin(), If{ValueDrawer(random_, leaves, hom_.body).condition(), {Exit{next}}});
  hom_.body = {Scope{next, hom_.body}};
}

bool HomDrawer::slides() const { return category_ == Category::Pooling || category_ == Category::Convolution; }

std::pair<int, int> HomDrawer::drawRanks() {
  switch (category_) {
  case Category::Elementwise:
    return {random_.oneOf({0, 1, 1, 1, 2, 2, 2, 3, 4, 6}), 0};
  case Category::Stencil:
    return {random_.between(1, 3), 0};
  case Category::Reduction:
    return {random_.oneOf({0, 0, 1, 1, 2, 3}), random_.oneOf({1, 1, 1, 2, 3})};
  case Category::Contraction:
    return {random_.oneOf({1, 2, 2, 2, 3, 4}), random_.oneOf({1, 1, 1, 2})};
  default:
    return {random_.between(1, 3), random_.between(1, category_ == Category::Pooling ? 2 : 3)};
  }
}

void HomDrawer::drawDimensions() {
  auto [outerRank, innerRank] = drawRanks();
  const std::vector<Expr> inherited = incoming_ ? incoming_->shape : std::vector<Expr>();
  outerRank = std::max(outerRank, static_cast<int>(inherited.size()) - innerRank);
  for (int position = 0; position < outerRank + innerRank; ++position)
    hom_.dimensions.push_back(
        {makeVar(std::string(1, static_cast<char>('i' + position)), Scalar::Index), {}, position >= outerRank});
  std::vector<Dimension*> unsized;
  unsized.reserve(hom_.dimensions.size());
  for (Dimension& dimension : hom_.dimensions)
    unsized.push_back(&dimension);
  for (Dimension* dimension : random_.shuffled(unsized))
    if (incomingAt_.size() < inherited.size()) {
      dimension->extent = inherited[incomingAt_.size()];
      incomingAt_.emplace_back(dimension->index);
    } else {
      dimension->extent = builder_.extent(slides() && dimension->reduced ? 60 : 12);
    }
  if (random_.percent(30))
    hom_.dimensions = random_.shuffled(hom_.dimensions);
  for (const Dimension& dimension : hom_.dimensions)
    (dimension.reduced ? inner_ : outer_).push_back(dimension);
}

void HomDrawer::drawConditions() {
  if (random_.percent(8))
    hom_.when = notEqual(builder_.parameter("mode", Scalar::I32, {0, 3}), zeroOf(Scalar::I32));
  skips_ = !plain_ && random_.percent(8);
  if (hom_.dimensions.size() < 2 || !random_.percent(18))
    return;
  const Dimensions cut = random_.shuffled(hom_.dimensions);
  const Expr distance = indexConstant(random_.oneOf({1, 1, 1, 2})) * cut[0].index - cut[1].index;
  hom_.constraints.push_back(lessEqual(indexConstant(0), distance + indexConstant(random_.between(-1, 2))));
  if (random_.percent(35))
    hom_.constraints.push_back(
        lessEqual(indexConstant(0), cast(Scalar::Index, builder_.parameter("band", Scalar::I32, {0, 20})) - distance));
}

Scalar HomDrawer::inputType() { return random_.percent(plain_ ? 85 : 65) ? scalar_ : drawScalar(random_); }

void HomDrawer::addInput(const Axes& axes) {
  const Scalar scalar = inputType();
  const bool wide = !isFloat(scalar) && !isFloat(scalar_) && random_.percent(50);
  inputs_.push_back(accesses_.input(scalar, axes, hom_.dimensions, wide ? Data{-30000, 30000} : Data{}));
}

Dimensions HomDrawer::subsetOf(const Dimensions& dimensions, int percent) {
  Dimensions subset;
  std::ranges::copy_if(dimensions, std::back_inserter(subset),
                       [&](const Dimension&) { return random_.percent(percent); });
  return subset;
}

void HomDrawer::drawContractionInputs() {
  Dimensions left;
  Dimensions right;
  for (const Dimension& dimension : random_.shuffled(outer_)) {
    const bool isBatch = !right.empty() && random_.percent(30);
    if (isBatch)
      left.push_back(dimension);
    (isBatch || left.size() > right.size() ? right : left).push_back(dimension);
  }
  addInput(accesses_.axesOf(joined(left, inner_)));
  addInput(accesses_.axesOf(joined(inner_, right)));
}

void HomDrawer::drawWindowInputs() {
  Dimensions positions = random_.shuffled(outer_);
  Dimensions channels = inner_;
  Dimensions features;
  if (category_ == Category::Convolution && positions.size() > 1) {
    features.push_back(positions.back());
    positions.pop_back();
  }
  Axes image;
  while (!positions.empty() && !channels.empty() && (image.empty() || random_.percent(70))) {
    image.push_back(accesses_.window(positions.back(), channels.back()));
    positions.pop_back();
    channels.pop_back();
  }
  for (const Axis& axis : accesses_.axesOf(joined(positions, channels)))
    image.insert(random_.percent(50) ? image.begin() : image.end(), axis);
  addInput(image);
  if (category_ == Category::Convolution)
    addInput(accesses_.axesOf(joined(features, inner_)));
}

void HomDrawer::drawInputs() {
  if (category_ == Category::Contraction)
    drawContractionInputs();
  else if (slides())
    drawWindowInputs();
  else if (category_ == Category::Stencil)
    inputs_ = accesses_.neighbours(inputType());
  else
    addInput(accesses_.axesOf(hom_.dimensions));
  if (random_.percent(category_ == Category::Elementwise || category_ == Category::Reduction ? 50 : 8))
    addInput(accesses_.axesOf(subsetOf(hom_.dimensions, 70)));
  if (!plain_ && !hom_.dimensions.empty() && random_.percent(25))
    inputs_.push_back(random_.percent(60) ? accesses_.guardedNeighbour(inputType()) : accesses_.gather(inputType()));
  if (incoming_)
    inputs_.push_back({load(incoming_, incomingAt_)});

  leaves_ = inputs_;
  if (!plain_ && random_.percent(40))
    leaves_.push_back(convert(Scalar::I32, {builder_.parameter("alpha", drawScalar(random_), {0, 3}), 3}));
  if (!plain_ && !hom_.dimensions.empty() && random_.percent(50))
    leaves_.push_back({cast(Scalar::I32, random_.oneOf(hom_.dimensions).index) % intConstant(Scalar::I32, 5), 4});
}

Value HomDrawer::drawValue(Scalar scalar) {
  const bool multiplies = category_ != Category::Stencil && random_.percent(70);
  Value value = convert(scalar, inputs_[0]);
  for (std::size_t position = 1; position < inputs_.size(); ++position)
    value = apply(multiplies ? Op::Mul : random_.oneOf({Op::Add, Op::Add, Op::Sub}), value, inputs_[position]);
  return plain_ ? value : ValueDrawer(random_, leaves_, hom_.body).elaborate(value, 4);
}

void HomDrawer::addToBody(Stmt stmt, bool conditional) {
  hom_.body.push_back(conditional ? If{ValueDrawer(random_, leaves_, hom_.body).condition(), {stmt}} : std::move(stmt));
}

void HomDrawer::drawStore() {
  const bool conditional = !plain_ && random_.percent(25);
  const bool inPlace = random_.percent(25);
  const Value value = drawValue(scalar_);
  const Scalar scalar = inputType();
  const Element element =
      accesses_.output(scalar, hom_.dimensions, conditional || inPlace || skips_ ? Use::Write : Use::Overwrite);
  const Value old{load(element.buffer, element.subscripts), isFloat(scalar) ? 3 : Value().bound};
  addToBody(
      Store{element.buffer, element.subscripts, (inPlace ? apply(Op::Add, old, value) : convert(scalar, value)).expr},
      conditional);
}

Value HomDrawer::freshInput(Scalar scalar, Data data) {
  return accesses_.input(scalar, accesses_.axesOf(hom_.dimensions), hom_.dimensions, data);
}

/// Most operators would soon saturate on small numbers, and then no lost term would show.
Expr HomDrawer::drawTerm(Combine op, Scalar scalar, bool hasNaNs) {
  if (isExtreme(op) && (hasNaNs || (category_ == Category::Reduction && random_.percent(60))))
    return freshInput(scalar, {-2000, 2000, hasNaNs}).expr;
  const Value value = drawValue(scalar);
  const Expr zero = zeroOf(scalar);
  const Expr one = constant(scalar, 1).expr;
  if (isExtreme(op)) // Adding zero removes -0.0, which ties with 0.0.
    return value.expr + zero;
  if (op == Combine::Add || op == Combine::Xor)
    return isFloat(scalar) ? bounded(value).expr : value.expr;
  if (op == Combine::Mul)
    return isFloat(scalar) ? select(less(value.expr, zero), unary(Op::Neg, one), one) : either(value.expr, one);
  const Expr rarely = equal(freshInput(Scalar::I32, {0, random_.oneOf({8, 60, 500})}).expr, zeroOf(Scalar::I32));
  if (op == Combine::All)
    return select(rarely, value.expr, constant(scalar, 5).expr);
  return select(rarely, value.expr, op == Combine::And ? intConstant(scalar, -1) : zero);
}

Combine HomDrawer::drawCombine(Scalar scalar) {
  using enum Combine;
  if (random_.percent(plain_ ? 65 : 35))
    return Add;
  return isFloat(scalar) ? random_.oneOf({Mul, Min, Min, Max, Max, MinNumber, MaxNumber, All, Any})
                         : random_.oneOf({Mul, Min, Min, Max, Max, And, Or, Xor, All, Any});
}

void HomDrawer::storeInFinish(const Expr& value) {
  const Element element = accesses_.output(value.type().scalar, outer_, Use::Overwrite);
  hom_.finish.emplace_back(Store{element.buffer, element.subscripts, value});
}

void HomDrawer::drawFollowers(Accumulator& result, Update& update) {
  Expr position = indexConstant(0);
  for (const Dimension& dimension : inner_)
    position = position * dimension.extent + dimension.index;
  position = cast(random_.oneOf({Scalar::I32, Scalar::I64}), position);
  update.followers = {random_.percent(70) ? position : unary(Op::Neg, position)};
  if (random_.percent(40))
    update.followers.push_back(random_.oneOf(leaves_).expr);
  for (const Expr& value : update.followers) {
    const Var follower = result.followers.emplace_back(makeVar("at", value.type()));
    // No position equals a start, so a tie has one winner.
    hom_.init.emplace_back(Assign{follower, constant(value.type().scalar, random_.oneOf({-100000, 100000})).expr});
    storeInFinish(follower);
  }
}

void HomDrawer::drawInitAndFinish(const Accumulator& result, Data start) {
  const Scalar scalar = result.var->type.scalar;
  const Expr first = random_.percent(50)
                         ? accesses_.input(scalar, accesses_.axesOf(subsetOf(outer_, 70)), outer_, start).expr
                     : result.op == Combine::Add ? zeroOf(scalar)
                                                 : identityOf(result.op, scalar);
  hom_.init.emplace_back(Assign{result.var, first});
  Expr last = result.var;
  if (!start.hasNaNs && random_.percent(40)) {
    const Var bias = makeVar("bias", scalar);
    hom_.init.emplace_back(Let{bias, accesses_.input(scalar, accesses_.axesOf(subsetOf(outer_, 70)), outer_).expr});
    last = maxOf(last + last + bias, constant(scalar, -5).expr);
  }
  storeInFinish(last);
}

void HomDrawer::drawResult() {
  const Scalar scalar = hom_.results.empty() || random_.percent(50) ? scalar_ : drawScalar(random_);
  Accumulator result{makeVar("acc", scalar), drawCombine(scalar)};
  const bool hasNaNs = isFloat(scalar) && isExtreme(result.op) && !feeds_ && random_.percent(30);
  const Data start = {-3, 3, hasNaNs};
  Update update{result.var, drawTerm(result.op, scalar, hasNaNs)};
  const bool follows = (result.op == Combine::Min || result.op == Combine::Max) && random_.percent(40);
  if (follows)
    drawFollowers(result, update);
  if (follows || random_.percent(45)) {
    drawInitAndFinish(result, start);
  } else {
    result.target = accesses_.output(scalar, outer_, Use::Write, start);
    result.writesOnlyChanges = !plain_ && !feeds_ && random_.percent(25);
    if (!plain_ && !result.writesOnlyChanges && random_.percent(20))
      storeInFinish(result.var);
  }
  addToBody(update, !plain_ && random_.percent(25));
  if (!plain_ && random_.percent(8))
    addToBody(update, true);
  hom_.results.push_back(result);
}

Buffer HomDrawer::feed() {
  std::vector<Expr> shape;
  std::vector<Expr> subscripts;
  for (const Dimension& dimension : random_.shuffled(outer_)) {
    shape.push_back(dimension.extent);
    subscripts.emplace_back(dimension.index);
  }
  Buffer outgoing = builder_.temporary(scalar_, shape);
  const Expr value = inner_.empty() ? drawValue(scalar_).expr : Expr(hom_.results[0].var);
  (inner_.empty() ? hom_.body : hom_.finish).emplace_back(Store{outgoing, subscripts, value});
  return outgoing;
}

} // namespace mdh::property

// Users' operators and scans.
#include "tests/property/hom_drawer.h"

#include <algorithm>

namespace mdh::property {

using namespace ir;
using Use = Footprint::Use;

namespace {

Scalar inMemory(Scalar scalar) { return scalar == Scalar::Bool ? Scalar::U8 : scalar; }

Update selected(const Expr& condition, Update first, const Update& second) {
  first.term = select(condition, first.term, second.term);
  for (std::size_t at = 0; at < first.followers.size(); ++at)
    first.followers[at] = select(condition, first.followers[at], second.followers[at]);
  if (first.bin)
    first.bin = select(condition, first.bin, second.bin);
  return first;
}

} // namespace

void HomDrawer::drawWithOperators() {
  using enum Category;
  const Category kind = random_.oneOf({Reduction, Reduction, Scan, Scan, Scan, Scatter, Scatter, Scatter});
  category_ =
      random_.percent(75) ? Reduction : random_.oneOf({Elementwise, Pooling, Convolution, Contraction, Contraction});
  drawDimensions();
  if (!inner_.empty()) // Only long reductions are cut into parts.
    builder_.stretch(inner_[hom_.dimensions.size() % inner_.size()].extent);
  drawConditions();
  drawInputs();
  const std::vector<Value> withoutRunningValues = leaves_;
  if (kind == Scatter)
    drawScatters();
  else
    drawOrderedResults(kind == Scan);
  drawSkip(withoutRunningValues);
  builder_.nest().homs.push_back(hom_);
}

void HomDrawer::drawOrderedResults(bool scans) {
  const int count = plain_ && random_.percent(70) ? 1 : random_.oneOf({1, 2, 2, 3});
  for (int drawn = 0; drawn < count; ++drawn) {
    if (scans && (drawn == 0 || random_.percent(50)))
      random_.percent(15) ? drawCompaction() : drawScan();
    else if (drawn == 0 || random_.percent(40))
      drawUsersResult();
    else
      drawResult();
  }
  if (!plain_ && random_.percent(15))
    drawStore();
}

HomDrawer::Draft HomDrawer::draftBuiltIn() {
  const Scalar scalar = hom_.results.empty() || random_.percent(50) ? scalar_ : drawScalar(random_);
  const Accumulator result{makeVar("acc", scalar), drawCombine(scalar)};
  const bool hasNaNs = isFloat(scalar) && isExtreme(result.op) && random_.percent(60);
  return {result, {{-3, 3, hasNaNs}}, [=, this] { return Update{result.var, drawTerm(result.op, scalar, hasNaNs)}; }};
}

HomDrawer::Draft HomDrawer::draftUsers(bool needsTargets) {
  const DrawnOperator drawn = drawOperator(builder_, needsTargets);
  Accumulator result{makeVar("acc", drawn.user.left[0]->type), Combine::User};
  result.user = drawn.user;
  for (const Var& operand : std::span(drawn.user.left).subspan(1))
    result.followers.push_back(makeVar("member", operand->type));
  return {result, drawn.data, [=, this] {
            DrawnOperator::Tuple raw;
            for (const Var& component : result.components()) {
              const Scalar scalar = component->type.scalar;
              const bool isComputed = drawn.takesAnyValue && raw.empty();
              raw.push_back(
                  cast(scalar,
                       (isComputed ? drawValue(scalar) : freshInput(inMemory(scalar), drawn.data[raw.size()])).expr));
            }
            const DrawnOperator::Tuple term = drawn.termOf(raw);
            return Update{result.var, term[0], {term.begin() + 1, term.end()}};
          }};
}

/// At most four for each point, so that floats stay whole.
void HomDrawer::drawUpdates(const Draft& draft, const Observer& observe) {
  const auto observed = [&](const Update& update, const Dimensions& box, int percentBefore, int percentAfter) {
    Block block = observe && random_.percent(percentBefore) ? observe(update, box) : Block();
    block.emplace_back(update);
    if (observe && random_.percent(percentAfter))
      append(block, observe(update, box));
    return block;
  };
  const auto perhapsConditional = [&](const Block& block, int percent) {
    return random_.percent(percent) ? Block{If{ValueDrawer(random_, leaves_, hom_.body).condition(), block}} : block;
  };
  const Update first = draft.drawUpdate();
  append(hom_.body, perhapsConditional(observed(first, hom_.dimensions, 30, 60), plain_ ? 10 : 35));
  if (plain_ || random_.percent(60))
    return;
  const Update second = draft.drawUpdate();
  if (random_.percent(50)) {
    append(hom_.body, perhapsConditional(observed(second, hom_.dimensions, 10, 50), 50));
    return;
  }
  const Dimension turn{makeVar("turn", Scalar::Index), indexConstant(3)};
  const Expr end = random_.percent(50) ? turn.extent : cast(Scalar::Index, freshInput(Scalar::U8, {0, 3}).expr);
  const Update either = selected(equal(turn.index, indexConstant(1)), first, second);
  const Block body = perhapsConditional(observed(either, joined(hom_.dimensions, {turn}), 20, 40), 20);
  hom_.body.emplace_back(For{turn.index, indexConstant(0), end, indexConstant(1), body});
}

void HomDrawer::drawTargets(Draft& draft, const Dimensions& box) {
  Accumulator& result = draft.result;
  result.target = accesses_.output(result.var->type.scalar, box, Use::Write, draft.starts[0]);
  for (std::size_t at = 0; at < result.followers.size(); ++at)
    result.followerTargets.push_back(
        accesses_.output(result.followers[at]->type.scalar, box, Use::Write, draft.starts[at + 1]));
  result.writesOnlyChanges = random_.percent(30);
}

void HomDrawer::drawStartAndEnd(Draft& draft) {
  const std::vector<Var> components = draft.result.components();
  const bool hasTargets = random_.percent(50) &&
                          std::ranges::none_of(components, [](const Var& each) { return each->type == Scalar::Bool; });
  if (hasTargets)
    drawTargets(draft, outer_);
  const bool isReadLater = random_.percent(hasTargets ? 20 : draft.result.isScan ? 60 : 100);
  for (std::size_t at = 0; at < components.size(); ++at) {
    const Scalar scalar = components[at]->type.scalar;
    const Data data = draft.starts[at];
    if (!hasTargets) {
      const Value start = random_.percent(30)
                              ? constant(scalar, random_.between(data.low, data.high))
                              : accesses_.input(inMemory(scalar), accesses_.axesOf(subsetOf(outer_, 70)), outer_, data);
      hom_.init.emplace_back(Assign{components[at], cast(scalar, start.expr)});
    }
    if (isReadLater)
      storeInFinish(cast(inMemory(scalar), components[at]));
  }
}

Stmt HomDrawer::storeOf(const Expr& value, const Dimensions& box) {
  const Scalar scalar = inMemory(value.type().scalar);
  const Element element = accesses_.output(scalar, box, Use::Write);
  return Store{element.buffer, element.subscripts, cast(scalar, value)};
}

void HomDrawer::drawUsersResult() {
  Draft draft = draftUsers(false);
  drawStartAndEnd(draft);
  drawUpdates(draft, nullptr);
  hom_.results.push_back(draft.result);
}

void HomDrawer::drawScanInPlace(const Accumulator& result, Data data) {
  const Element element = accesses_.output(result.var->type.scalar, hom_.dimensions, Use::Write, data);
  const Expr old = load(element.buffer, element.subscripts);
  if (random_.percent(50)) {
    append(hom_.body, {Update{result.var, old}, Store{element.buffer, element.subscripts, result.var}});
    return;
  }
  const Var term = makeVar("old", old.type());
  append(hom_.body, {Let{term, old}, Store{element.buffer, element.subscripts, result.var}, Update{result.var, term}});
}

void HomDrawer::drawScan() {
  Draft draft = random_.percent(35) ? draftUsers(false) : draftBuiltIn();
  Accumulator& result = draft.result;
  result.isScan = true;
  drawStartAndEnd(draft);
  const std::vector<Var> components = result.components();
  const Var earlier = makeVar("earlier", components.back()->type);
  hom_.body.emplace_back(Let{earlier, components.back()});
  const Observer observe = [&](const Update&, const Dimensions& box) {
    Block stores;
    for (const Var& component : components)
      if (stores.empty() || random_.percent(60))
        stores.push_back(storeOf(component, box));
    return stores;
  };
  if (!result.user && result.op != Combine::Mul && random_.percent(25)) {
    drawScanInPlace(result, draft.starts[0]);
  } else {
    drawUpdates(draft, observe);
    if (random_.percent(50))
      append(hom_.body, observe({}, hom_.dimensions));
  }
  hom_.results.push_back(result);
  if (draft.starts[0].hasNaNs || earlier->type == Scalar::Bool)
    return;
  // Later results may depend on this one.
  const Value running{random_.percent(40) ? earlier : components.back()};
  leaves_.push_back(isFloat(running.scalar()) ? bounded(running) : running);
  if (random_.percent(70))
    inputs_.push_back(leaves_.back());
}

void HomDrawer::drawCompaction() {
  constexpr int highestStart = 3;
  Draft draft{{makeVar("count", random_.oneOf({Scalar::I32, Scalar::I32, Scalar::U32, Scalar::I64}))},
              {{0, highestStart}},
              nullptr};
  draft.result.isScan = true;
  drawStartAndEnd(draft);
  Expr slots = indexConstant(1);
  for (const Dimension& dimension : inner_)
    slots = slots * dimension.extent;
  const Dimension slot{makeVar("slot", Scalar::Index), slots + indexConstant(highestStart + 1)};
  const Var& count = draft.result.var;
  const Stmt store = storeOf(drawValue(scalar_).expr, joined(outer_, {slot}));
  Block kept = substitute(Block{store}, {{slot.index, cast(Scalar::Index, count)}});
  kept.insert(random_.percent(70) ? kept.end() : kept.begin(), Update{count, constant(count->type.scalar, 1).expr});
  hom_.body.emplace_back(If{ValueDrawer(random_, leaves_, hom_.body).condition(), kept});
  hom_.results.push_back(draft.result);
}

} // namespace mdh::property

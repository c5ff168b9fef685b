// Homs that try the vectoriser: control flow, inner reductions, gathers and arrays of structs.
#include "ir/views.h"
#include "tests/property/control_flow.h"
#include "tests/property/hom_drawer.h"

namespace mdh::property {

using namespace ir;

using Use = Footprint::Use;

void HomDrawer::drawForLanes() {
  category_ = random_.percent(75) ? Category::Elementwise : Category::Reduction;
  for (int left = random_.between(category_ == Category::Reduction ? 2 : 1, 2); left > 0; --left) {
    const bool isReduced = category_ == Category::Reduction && left == 1;
    hom_.dimensions.push_back({makeVar(left == 1 ? "j" : "i", Scalar::Index), builder_.extent(0), isReduced});
    (isReduced ? inner_ : outer_).push_back(hom_.dimensions.back());
  }
  drawInputs();
  if (const Scalar scalar = inputType(); random_.percent(50))
    for (const Element& member : accesses_.members(scalar, random_.percent(50), Use::Read))
      inputs_.push_back(leaves_.emplace_back(bounded({load(member.buffer, member.subscripts)})));
  if (random_.percent(75))
    drawControlFlow();
  if (!inner_.empty())
    drawResult();
  if (inner_.empty() || random_.percent(30))
    random_.percent(50) ? drawStore() : drawStructStore();
  builder_.nest().homs.push_back(hom_);
}

void HomDrawer::drawControlFlow() {
  const Dimension entry{makeVar("entry", Scalar::Index), indexConstant(ControlFlowDrawer::tableEntries)};
  const Value anyEntry = accesses_.input(inputType(), {{entry.index, entry.extent}}, {entry});
  ControlFlowDrawer flow(random_, leaves_, [&](const Expr& position) {
    return Value{substitute(anyEntry.expr, {{entry.index, position}}), anyEntry.bound};
  });
  std::vector<Value> results;
  if (random_.percent(65)) {
    results = flow.draw(scalar_, hom_.body);
  } else if (random_.percent(50)) {
    const Var total = makeVar("total", scalar_);
    append(hom_.body, {Declare{total, constant(scalar_, 2).expr}, flow.drawReduction(total)});
    results = {{total}};
  } else {
    const Element total = accesses_.output(scalar_, hom_.dimensions, Use::Write);
    hom_.body.push_back(flow.drawReduction(load(total.buffer, total.subscripts)));
  }
  for (const Value& result : results) { // Stored as they are, since later steps would clamp them.
    const Element kept = accesses_.output(result.scalar(), hom_.dimensions, Use::Overwrite);
    hom_.body.emplace_back(Store{kept.buffer, kept.subscripts, result.expr});
    inputs_.push_back(result);
  }
}

/// A member may be computed from one that was stored just before.
void HomDrawer::drawStructStore() {
  const std::vector<Element> members = accesses_.members(scalar_, random_.percent(75), Use::Write);
  const bool readsOthers = random_.percent(25);
  const Value common = drawValue(scalar_);
  for (const Element& member : members) {
    const Element old = readsOthers ? random_.oneOf(members) : member;
    const Value own = apply(Op::Add, common, random_.oneOf(leaves_));
    const Value value = random_.percent(50) ? apply(Op::Add, own, {load(old.buffer, old.subscripts)}) : own;
    addToBody(Store{member.buffer, member.subscripts, value.expr}, random_.percent(3));
  }
}

} // namespace mdh::property

#include "codegen/lower/bins.h"

#include "codegen/schedule/scatters.h"
#include "ir/polynomial.h"

namespace mdh::codegen {

using namespace ir;
using Home = Binning::Home;
using Method = Binning::Method;

namespace {

Stmt atomic(const Reduction& reduction, const Expr& element, const Expr& term) {
  return Effect{Effect::Kind::Atomic,
                {element, cast(element.type().scalar, term), number(static_cast<std::int64_t>(reduction.op))}};
}

/// The bin whose target is this element.
Expr binOf(const Scatter& scatter, const Expr& element) {
  const auto positionOf = [](const Expr& at) { return Polynomial(flatIndex(at.as<Load>()->buffer, at.operands())); };
  const Polynomial target = positionOf(scatter.targets.front());
  const std::int64_t stride = target.coefficientOf(scatter.bins.index).value_or(Polynomial()).asConstant().value_or(1);
  return (positionOf(element) - target.withoutTermsUsing({scatter.bins.index})).toExpr() / number(stride);
}

} // namespace

void Bins::allocate(Own& own, Block& block) {
  const std::vector<Var>& components = own.scatter->reduction.components;
  const auto array = [&](std::string name, Type element, const Expr& length) {
    const Memory memory = tiling_.machine.hasItems ? Memory::Local : Memory::Private;
    Buffer buffer = makeBuffer({.name = std::move(name), .element = element, .memory = memory, .shape = {length}});
    if (memory == Memory::Local)
      tiling_.kernel.locals.push_back(buffer);
    else
      block.emplace_back(Allocate{buffer});
    return buffer;
  };
  const std::string& name = components.front()->name;
  if (binning_.home == Home::Local)
    own.local = array(name + "_local", components.front()->type, binning_.capacity);
  if (binning_.method != Method::Queued && binning_.method != Method::Listed)
    return;
  own.perItem = number(std::max<std::int64_t>(1, std::ssize(updatesIn(form_.body.block, *own.scatter))));
  const Expr length =
      binning_.method == Method::Queued ? binning_.capacity : own.perItem * tiling_.schedule.itemsPerGroup();
  own.pendingBins = array(name + "_pending_bin", Scalar::Index, length);
  for (const Var& component : components)
    own.pendingTerms.push_back(array(component->name + "_pending", component->type, length));
  if (binning_.method == Method::Queued)
    block.emplace_back(Declare{own.queued = indexVar(name + "_queued"), number(0)});
}

/// The items of the group share out the bins of its range.
Block Bins::forEachBin(const Own& own, const std::function<Block(const Expr&)>& body) const {
  const Var bin = indexVar("bin");
  const Expr first = tiling_.machine.hasItems ? own.lowest + tiling_.kernel.item : own.lowest;
  return {For{bin, first, own.end, tiling_.schedule.itemsPerGroup(), body(bin)}};
}

Block Bins::clear(const Own& own) const {
  const Reduction& reduction = own.scatter->reduction;
  if (binning_.home == Home::Local)
    return forEachBin(own, [&](const Expr& bin) { return storeAll({load(own.local, {bin})}, reduction.identity()); });
  if (binning_.home == Home::Target || form_.scansBins())
    return {};
  const Var copy = indexVar("copy");
  const Expr copies = copiesPerPart(tiling_.schedule);
  return {For{copy, part_ * copies, (part_ + number(1)) * copies, number(1), forEachBin(own, [&](const Expr& bin) {
                return storeAll(elementsOf(reduction.partials, {copy, bin}), reduction.identity());
              })}};
}

Block Bins::open(const Expr& part, const Expr& range) {
  Block block;
  part_ = named(block, "part", part);
  for (const Scatter& scatter : form_.scatters) {
    Own& own = owns_.emplace_back(Own{&scatter, number(0), scatter.bins.extent});
    if (!isNumber(binning_.ranges, 1)) {
      const Expr share = named(block, "bin_share", roundUp(divideUp(own.end, binning_.ranges), number(16)));
      own.lowest = named(block, "lowest_bin", minOf(range * share, own.end));
      own.end = named(block, "bin_end", minOf(own.lowest + share, own.end));
    }
    allocate(own, block);
    append(block, clear(own));
  }
  if (tiling_.machine.hasItems && binning_.home != Home::Target)
    block.push_back(globalBarrier());
  return block;
}

Block Bins::close() const {
  Block block;
  if (binning_.home == Home::Local)
    block.push_back(barrier());
  for (const Own& own : owns_) {
    const Scatter& scatter = *own.scatter;
    if (own.queued)
      append(block, drainQueue(own));
    if (own.local)
      append(block, forEachBin(own, [&](const Expr& bin) {
               const Expr total = load(own.local, {bin});
               return branch(negation(scatter.reduction.isIdentity({total})),
                             {atomic(scatter.reduction, scatter.targetsAt(bin).front(), total)});
             }));
  }
  // PoCL 3.1 sends all items the first one's way if a branch leads from the last barrier to the kernel's end.
  if (tiling_.machine.hasItems &&
      (binning_.home != Home::Target || needsBarriers() || (!owns_.empty() && !tiling_.kernel.locals.empty())))
    block.push_back(barrier());
  return block;
}

Expr Bins::copyOf(const Point& point) const {
  Expr copy = part_;
  for (std::size_t axis : binning_.method == Method::Plain ? tiling_.axesWhere(true) : Axes())
    copy = copy * tiling_.schedule.sizeOf(axis, Layer::Registers) + point.registers[axis];
  return copy;
}

Block Bins::apply(const Own& own, const Expr& copy, const Expr& bin, const Values& terms) const {
  const Scatter& scatter = *own.scatter;
  if (binning_.method == Method::Atomic)
    return {atomic(scatter.reduction, own.local ? load(own.local, {bin}) : scatter.targetsAt(bin).front(), terms[0])};
  if (binning_.home == Home::Target)
    return scatter.mergeIntoTargets(bin, terms);
  return mergeInto(scatter.reduction, elementsOf(scatter.reduction.partials, {copy, bin}), terms);
}

Block Bins::drainQueue(const Own& own) const {
  const Var place = indexVar("place");
  Block one;
  const Expr bin = named(one, "bin", load(own.pendingBins, {place}));
  append(one, apply(own, part_, bin, elementsOf(own.pendingTerms, {place})));
  return {countTo(place, own.queued, std::move(one), false), Assign{own.queued, number(0)}};
}

Block Bins::lower(const Own& own, const Update& update, std::int64_t ordinal, const Point& point) const {
  Block block;
  // Lanes see that their bins are neighbours only in the expression itself.
  const Expr bin = tiling_.schedule.laneAxis() ? update.bin : named(block, "bin", update.bin);
  Expr isOwn = boolConstant(true);
  if (!isNumber(binning_.ranges, 1))
    isOwn = less(cast(Scalar::U64, bin - own.lowest), cast(Scalar::U64, own.end - own.lowest));
  if (!own.pendingBins)
    return joined(block, branch(isOwn, apply(own, copyOf(point), bin, termsOf(update))));
  const Expr place = own.queued ? own.queued : tiling_.kernel.item * own.perItem + number(ordinal);
  Block enter{Store{own.pendingBins, {place}, bin}};
  append(enter, storeAll(elementsOf(own.pendingTerms, {place}), termsOf(update)));
  if (!own.queued)
    return joined(block, branch(isOwn, std::move(enter)));
  enter.emplace_back(Assign{own.queued, own.queued + cast(Scalar::Index, isOwn)});
  return joined(joined(block, enter), branch(equal(own.queued, binning_.capacity), drainQueue(own)));
}

Block Bins::lowerUpdates(const Block& function, const Point& point) const {
  const Replacement readCopy = [&](const Expr& node) {
    for (const Scatter& scatter : form_.scatters)
      if (scatter.isScan && node.as<Load>() && node.as<Load>()->buffer == scatter.targets[0].as<Load>()->buffer) {
        const Expr bin = rewrite(binOf(scatter, node), readCopy);
        return cast(node.type().scalar, load(scatter.reduction.partials.front(), {part_, bin}));
      }
    return Expr();
  };
  std::vector<std::int64_t> seen(owns_.size());
  return replaceStmts(binning_.home == Home::Scratch ? rewrite(function, readCopy) : function,
                      [&](const Stmt& stmt) -> std::optional<Block> {
                        const auto* update = stmt.as<Update>();
                        for (std::size_t at = 0; update && at < owns_.size(); ++at)
                          if (owns_[at].scatter->reduction.components.front() == update->result)
                            return lower(owns_[at], *update, seen[at]++, point);
                        return std::nullopt;
                      });
}

/// The list is in the order of the terms, so the first update of a bin can fold the later ones as they come.
Block Bins::applyListed(const Own& own) const {
  const Reduction& reduction = own.scatter->reduction;
  const Var place = indexVar("place"), other = indexVar("other"), leads = makeVar("leads", Scalar::Bool);
  Block one, listed{Declare{leads, boolConstant(true)}};
  const Expr bin = named(one, "bin", load(own.pendingBins, {place}));
  std::vector<Buffer> totals;
  for (const Var& component : reduction.components) {
    totals.push_back(
        makeBuffer({.name = component->name + "_total", .element = component->type, .memory = Memory::Private}));
    listed.emplace_back(Allocate{totals.back()});
  }
  const Values total = elementsOf(totals, {});
  append(listed, storeAll(total, reduction.identity())); // Not the first term, which may be a NaN to skip.
  const Expr isSame = equal(load(own.pendingBins, {other}), bin);
  listed.emplace_back(countTo(other, place, {Assign{leads, both(leads, negation(isSame))}}, false));
  const Block later = branch(isSame, mergeInto(reduction, total, elementsOf(own.pendingTerms, {other})));
  append(listed, branch(leads, joined({For{other, place, own.pendingBins->shape[0], number(1), later}},
                                      apply(own, part_, bin, total))));
  append(one, branch(lessEqual(number(0), bin), std::move(listed)));
  const Expr first = tiling_.kernel.item * own.perItem;
  return {For{place, first, first + own.perItem, number(1), std::move(one)}};
}

bool Bins::needsBarriers() const {
  const auto hasItems = [&](std::size_t axis) {
    return tiling_.schedule.find(axis, Layer::Items) || tiling_.schedule.find(axis, Layer::Warps);
  };
  return !owns_.empty() &&
         (binning_.method == Method::Listed ||
          (binning_.method == Method::Plain && std::ranges::any_of(tiling_.axesWhere(true), hasItems)));
}

Block Bins::aroundStep(Block step) const {
  if (!needsBarriers())
    return step;
  Block before, after;
  for (const Own& own : binning_.method == Method::Listed ? owns_ : std::vector<Own>()) {
    const Var place = indexVar("place");
    const Stmt empty = Store{own.pendingBins, {tiling_.kernel.item * own.perItem + place}, number(-1)};
    before.emplace_back(countTo(place, own.perItem, {empty}, true));
    append(after, applyListed(own));
  }
  if (!after.empty())
    after.insert(after.begin(), barrier());
  after.push_back(globalBarrier());
  return joined(joined(before, step), after);
}

} // namespace mdh::codegen

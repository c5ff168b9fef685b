// Lanes, and items that can shuffle, double their reach in each round (Hillis and Steele 1986). Other items and the
// warps publish their totals in local memory, where each folds them for itself: a layer is short, and that needs only
// two barriers. An operator only ever meets neighbouring runs.
#include "codegen/lower/prefixes.h"

#include <bit>

namespace mdh::codegen {
namespace {

using namespace ir;

class Exchange {
public:
  Exchange(Tiling& tiling, const Accumulators& parts) : tiling_(tiling), parts_(parts) {}

  Block run(std::size_t axis, const Accumulators* before, bool includesOwn) {
    bool isInnermost = true;
    for (const Layer layer : {Layer::Lanes, Layer::Items, Layer::Warps}) {
      loop_ = tiling_.schedule.find(axis, layer);
      if (!loop_)
        continue;
      const Accumulators earlier = before && isInnermost ? *before : allocate("_earlier");
      if (layer == Layer::Lanes || (layer == Layer::Items && tiling_.schedule.shuffles))
        byDoubling(earlier, before != nullptr, includesOwn && isInnermost);
      else
        inLocalMemory(earlier, includesOwn && isInnermost);
      if (before && !isInnermost)
        prepend(earlier, *before);
      isInnermost = false;
    }
    return std::move(block_);
  }

private:
  const Reduction& reduction(std::size_t at) const { return tiling_.form.reductions[at]; }
  Expr ownPlace() const { return (loop_->layer == Layer::Warps ? tiling_.warps : tiling_.items)[loop_->axis]; }

  Accumulators allocate(std::string_view suffix) {
    return Accumulators::allocate(tiling_, parts_.axes, suffix, block_, [&](const Reduction& each) {
      return !parts_.arrays[&each - tiling_.form.reductions.data()].empty();
    });
  }

  Block prepended(const Accumulators& earlier, const Accumulators& later) const {
    return later.forEach(tiling_, [&](std::size_t at, const Point& point) {
      return mergeBefore(reduction(at), earlier.at(tiling_, at, point), later.at(tiling_, at, point));
    });
  }
  void prepend(const Accumulators& earlier, const Accumulators& later) { append(block_, prepended(earlier, later)); }

  using Source = std::function<Expr(const Expr& place)>;

  Block move(const Expr& to, const Expr& from, const Expr& identity, const Source& source) const {
    const auto orIdentity = [&](const Expr& place, const Expr& value) {
      return select(lessEqual(number(0), source(place)), value, identity);
    };
    Block block;
    if (loop_->layer == Layer::Lanes) {
      const Var lane = indexVar("lane");
      const Expr vector = named(block, "moved", tiling_.wideElement(from));
      const Expr value = orIdentity(lane, laneOf(vector, maxOf(source(lane), number(0))));
      block.emplace_back(
          countTo(lane, loop_->size, {Effect{Effect::Kind::SetLane, {tiling_.wideElement(to), lane, value}}}, true));
      return block;
    }
    const Expr distance =
        binary(Op::Xor, ownPlace(), maxOf(source(ownPlace()), number(0))) * tiling_.itemStrideOf(*loop_);
    const Expr other = named(block, "other", Expr(Primitive::ShuffleXor, from.type(), {from, distance}));
    block.push_back(storeTo(to, orIdentity(ownPlace(), other)));
    return block;
  }

  /// Each place takes the parts of the one that `source` names, or the identity if that is negative.
  Block fetch(const Accumulators& to, const Source& source) const {
    return tiling_.forEachRegister(parts_.axes, [&](const Point& point) {
      Block block;
      for (std::size_t at = 0; at < parts_.arrays.size(); ++at)
        for (std::size_t component = 0; component < parts_.arrays[at].size(); ++component)
          append(block, move(to.at(tiling_, at, point)[component], parts_.at(tiling_, at, point)[component],
                             reduction(at).identity()[component], source));
      return block;
    });
  }

  void byDoubling(const Accumulators& earlier, bool needsEarlier, bool includesOwn) {
    const Var round = indexVar("round");
    const Expr reach = binary(Op::Shl, number(1), round);
    append(block_, resetAccumulators(tiling_, earlier));
    const Block step =
        joined(fetch(earlier, [&](const Expr& place) { return place - reach; }), prepended(earlier, parts_));
    block_.emplace_back(countTo(round, number(std::countr_zero(std::uint64_t{warpSize})),
                                branch(less(reach, loop_->size), step), true));
    if (needsEarlier)
      append(block_, includesOwn ? copyAccumulators(tiling_, earlier, parts_)
                                 : fetch(earlier, [](const Expr& place) { return place - number(1); }));
    append(block_, fetch(parts_, [&](const Expr&) { return loop_->size - number(1); }));
  }

  Values sharedAt(std::size_t at, const Point& point, const Expr& item) {
    for (const Buffer& array : shared_.contains(at) ? std::vector<Buffer>() : parts_.arrays[at]) {
      shared_[at].push_back(makeBuffer({.name = array->name + "_shared",
                                        .element = array->element,
                                        .memory = Memory::Local,
                                        .shape = joined(array->shape, {tiling_.schedule.itemsPerGroup()})}));
      tiling_.kernel.locals.push_back(shared_[at].back());
    }
    return elementsOf(shared_[at], joined(tiling_.subscriptsOf(point, parts_.axes), {item}));
  }

  void inLocalMemory(const Accumulators& earlier, bool includesOwn) {
    const Expr item = tiling_.kernel.item;
    append(block_, parts_.forEach(tiling_, [&](std::size_t at, const Point& point) {
      return storeAll(sharedAt(at, point, item), parts_.at(tiling_, at, point));
    }));
    block_.push_back(barrier());
    append(block_, joined(resetAccumulators(tiling_, parts_), resetAccumulators(tiling_, earlier)));
    const Var place = indexVar("place");
    const Block keep = branch(equal(place, ownPlace()), copyAccumulators(tiling_, earlier, parts_));
    const Block add = parts_.forEach(tiling_, [&](std::size_t at, const Point& point) {
      const Expr other = item + (place - ownPlace()) * tiling_.itemStrideOf(*loop_);
      return mergeInto(reduction(at), parts_.at(tiling_, at, point), sharedAt(at, point, other));
    });
    block_.emplace_back(countTo(place, loop_->size, includesOwn ? joined(add, keep) : joined(keep, add), false));
    block_.push_back(barrier());
  }

  Tiling& tiling_;
  const Accumulators& parts_;
  const ScheduledLoop* loop_ = nullptr;
  std::unordered_map<std::size_t, std::vector<Buffer>> shared_;
  Block block_;
};

} // namespace

Block exchangePrefixes(Tiling& tiling, std::size_t axis, const Accumulators& parts, const Accumulators* before,
                       bool includesOwn) {
  return Exchange(tiling, parts).run(axis, before, includesOwn);
}

} // namespace mdh::codegen

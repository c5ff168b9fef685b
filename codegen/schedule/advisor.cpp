#include "codegen/schedule/advisor.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

constexpr std::int64_t panelBytes = 400 << 10; ///< Most of a small second-level cache.
constexpr std::int64_t streamedRows = 32, shortAxis = 4, mostRows = 12;
constexpr double decisive = 3, minor = 0.3;

Advice trying(std::int64_t value, double weight) { return {.promising = {value}, .weight = weight}; }

/// The count up to `most` that covers `steps` with the fewest loads: one for each register, and two for each tile.
std::int64_t bestCount(std::int64_t steps, std::int64_t most) {
  const Numbers counts = registerCounts(std::min(steps, most));
  return std::ranges::min(counts, {}, [&](std::int64_t count) { return (steps + count - 1) / count * (count + 2); });
}

} // namespace

Advisor::Advisor(const Form& form, const Machine& machine, const Situation& situation, const Schedule& schedule,
                 const std::vector<Cut>& cuts)
    : profile(form), form_(form), machine_(machine), situation_(situation), schedule_(schedule), cuts_(cuts),
      accesses_(joined(profile.accesses, accessesOf(form.finish.inlined(), form.dimensions))) {}

bool Advisor::follows(std::size_t operand, std::size_t axis) const {
  return contains(axesUsedBy(form_.body.operands[operand].value, schedule_, form_), axis);
}

bool Advisor::streams(std::size_t operand) const {
  return std::ranges::any_of(axesUsedBy(form_.body.operands[operand].value, schedule_, form_),
                             [&](std::size_t axis) { return isReduced(axis); });
}

std::vector<std::size_t> Advisor::contiguousAxes() const {
  const std::optional<std::size_t> best =
      profile.outerProduct ? profile.outerProduct->columns.back() : profile.contiguous;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < cuts_.size(); ++axis) {
    const std::size_t last = schedule_.axes[axis].dimensions.back();
    if (cuts_[axis].extent >= shortAxis &&
        (last == best || std::ranges::any_of(accesses_, [&](const Access& access) { return access.isUnit(last); })))
      axes.insert(last == best ? axes.begin() : axes.end(), axis);
  }
  return axes;
}

std::optional<std::size_t> Advisor::innerAxis() const {
  if (machine_.hasLanes)
    return schedule_.laneAxis();
  const std::vector<std::size_t> axes = contiguousAxes();
  return axes.empty() ? std::nullopt : std::optional(axes.front());
}

std::optional<std::size_t> Advisor::partnerOf(std::size_t axis) const {
  std::optional<std::size_t> partner;
  for (std::size_t other = 0; other < cuts_.size(); ++other)
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand)
      if (!isReduced(other) && streams(operand) && follows(operand, axis) && !follows(operand, other) &&
          cuts_[other].extent >= (partner ? std::min(cuts_[*partner].extent, mostRows) : 2))
        partner = other;
  return partner;
}

/// Three quarters of the vector registers, and fewer for a function that needs many of its own.
std::int64_t Advisor::accumulatorRoom() const {
  const std::int64_t all = machine_.hasItems ? 32 : situation_.vectorBytes == 64 ? 24 : 12;
  return std::max<std::int64_t>(1, all / std::max(profile.registerPressure(), profile.accumulators));
}

Advice Advisor::onItems(std::size_t axis) const {
  const std::optional<std::size_t> inner = innerAxis(), partner = inner ? partnerOf(*inner) : std::nullopt;
  if (axis == inner)
    return trying(!partner ? 8 * warpSize : isReduced(axis) ? warpSize : 16, decisive);
  return axis == partner ? trying(8, decisive) : Advice();
}

Advice Advisor::onRegisters(std::size_t axis) const {
  const std::optional<std::size_t> inner = innerAxis(), rows = inner ? partnerOf(*inner) : std::nullopt;
  if (!inner)
    return {.weight = 1};
  // Lanes on a reduced axis leave room for a tile of two others.
  const std::optional<std::size_t> second = rows && isReduced(*inner) ? partnerOf(*rows) : std::nullopt;
  const std::size_t columns = second.value_or(*inner);
  const std::int64_t room = accumulatorRoom();
  const std::int64_t width = cuts_[columns].step / defaultValue(schedule_.sizeOf(columns, Layer::Registers), schedule_,
                                                                situation_.vectorBytes);
  const std::int64_t across =
      bestCount((cuts_[columns].extent + width - 1) / width, std::min<std::int64_t>(rows ? (room + 5) / 6 : room, 4));
  if (axis == columns)
    return trying(across, decisive);
  if (axis == rows)
    return trying(bestCount(cuts_[axis].steps(), std::min(room / across, mostRows)), decisive);
  return {.weight = isReduced(axis) ? minor : 1};
}

Advice Advisor::onStaging(std::size_t operand) const {
  const std::optional<std::size_t> inner = innerAxis();
  if (!inner || !streams(operand))
    return {.weight = minor};
  if (machine_.hasItems)
    return profile.outerProduct ? trying(1, decisive) : Advice();
  double readings = 1;
  for (std::size_t axis = 0; axis < cuts_.size(); ++axis)
    readings *= follows(operand, axis) ? 1 : static_cast<double>(cuts_[axis].steps());
  const bool isStrided = sourceAxisOf(form_.body.operands[operand], schedule_, form_) != *inner;
  if (follows(operand, *inner) && (isStrided || readings > 2) && profile.concatenated.size() > 1)
    return trying(1, decisive);
  return {.weight = readings > 1 ? 1 : minor};
}

Advice Advisor::onTile(std::size_t axis, const std::vector<std::size_t>& staged) const {
  const std::int64_t steps = cuts_[axis].steps();
  Advice advice{.weight = cuts_[axis].extent == 1 ? 0 : steps > 64 ? 1.5 : minor, .isCheap = !machine_.hasItems};
  const auto user = std::ranges::find_if(staged, [&](std::size_t operand) { return follows(operand, axis); });
  if (user == staged.end()) {
    if (machine_.hasLanes && isReduced(axis) && steps > usualDepth && form_.foldsInPlace && innerAxis() &&
        !isReduced(*innerAxis()))
      advice.promising = {streamedRows};
    return advice;
  }
  if (isReduced(axis) || machine_.hasItems)
    return advice;
  // With tiles on all its axes a copy can stand outermost, and is made once. The last axes get their room first.
  auto bytes = static_cast<double>(sizeOf(form_.body.operands[*user].value.type().scalar));
  for (std::size_t other : axesUsedBy(form_.body.operands[*user].value, schedule_, form_)) {
    const Cut& cut = cuts_[other];
    bytes *= static_cast<double>(cut.step * (isReduced(other) ? std::min(cut.steps(), usualDepth)
                                             : other > axis   ? cut.steps()
                                                              : 1));
  }
  advice.promising = {static_cast<std::int64_t>(std::clamp(panelBytes / bytes, 1.0, static_cast<double>(steps)))};
  return advice;
}

Advice Advisor::onUnrolling() const {
  if (form_.hasOrderedReductions())
    return {.weight = decisive};
  return profile.operations <= lightFunction && machine_.hasItems ? trying(8, 1) : Advice();
}

Advice Advisor::onCaching(std::size_t operand) const {
  const bool pays = machine_.hasItems || (profile.outerProduct && innerAxis() && follows(operand, *innerAxis()));
  return pays ? trying(1, minor) : Advice{.weight = minor};
}

/// The concatenated axis with the most steps gets them, unless it has too few for the workers.
Advice Advisor::onGroups(std::size_t axis, std::int64_t made) const {
  const std::int64_t wanted = situation_.workers * (machine_.hasItems ? 4 : 1);
  const auto rank = [&](std::size_t each) {
    return std::pair(!isReduced(each) && cuts_[each].steps() >= wanted, cuts_[each].steps());
  };
  bool isBest = made < wanted;
  for (std::size_t other = axis + 1; other < cuts_.size(); ++other)
    isBest &= rank(axis) >= rank(other);
  Advice advice = isBest ? trying((wanted + made - 1) / made, 1.5) : Advice{.weight = minor};
  advice.isCheap = true;
  return advice;
}

} // namespace mdh::codegen

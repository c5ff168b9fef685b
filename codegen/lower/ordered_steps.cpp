// A chunk of a scan is walked twice. The first walk only gathers the total of each run. An exchange of prefixes then
// tells each run its running value, from which the second walk runs the whole function as it is written. A scan whose
// terms read another takes one more walk. A user's reduction needs only the last one, and an exchange after it.
#include "codegen/lower/ordered_steps.h"

#include "codegen/lower/prefetches.h"
#include "codegen/lower/prefixes.h"
#include "ir/slice.h"

namespace mdh::codegen {
namespace {

using namespace ir;

bool isUpdateOf(const Stmt& stmt, const VarSet& components) {
  return stmt.as<Update>() && components.contains(stmt.as<Update>()->result);
}

/// Whether the function reads these running values only once it has made all their updates.
bool readsOnlyAfterUpdates(const Block& function, const VarSet& components) {
  bool hasRead = false;
  return std::ranges::none_of(function, [&](const Stmt& stmt) {
    hasRead =
        hasRead || std::ranges::any_of(readIn({stmt}), [&](const Var& each) { return components.contains(each); });
    return hasRead && anyStmt({stmt}, [&](const Stmt& inner) { return isUpdateOf(inner, components); });
  });
}

class Chunk {
public:
  Chunk(Tiling& tiling, std::size_t axis, const Ranges& ranges, const Accumulators& carried, const ApplyToStep& apply)
      : tiling_(tiling), form_(tiling.form), axis_(axis), ranges_(ranges), carried_(carried), apply_(apply) {}

  Block build() {
    Accumulators starts = allocate("_from", [](const Reduction&) { return false; });
    Block function = form_.body.block;
    VarSet results;
    for (int level = 1; level <= form_.scanLevels(); ++level) {
      const auto isOfLevel = [&](const Reduction& each) { return each.scanLevel == level; };
      VarSet components;
      for (const Reduction& reduction : form_.reductions)
        if (isOfLevel(reduction))
          components.insert(reduction.components.begin(), reduction.components.end());
      results.insert(components.begin(), components.end());
      const Accumulators parts = walk(updatesOf(function, results), isOfLevel, starts);
      const Accumulators before = allocate("_from", isOfLevel);
      // An inclusive scan of runs of one can take its values from the exchange, and need not compute its terms again.
      const bool isInclusive = isNumber(ranges_[axis_].spacing, 1) && readsOnlyAfterUpdates(function, components);
      append(block_, exchangePrefixes(tiling_, axis_, parts, &before, isInclusive));
      function = replaceStmts(function, [&](const Stmt& stmt) {
        return isInclusive && isUpdateOf(stmt, components) ? std::optional(Block()) : std::nullopt;
      });
      append(block_, before.forEach(tiling_, [&](std::size_t at, const Point& point) {
        return mergeBefore(form_.reductions[at], carried_.at(tiling_, at, point), before.at(tiling_, at, point));
      }));
      carry(parts);
      starts = starts.completedBy(before);
    }
    const auto isUsersReduction = [](const Reduction& each) { return each.isOrdered() && each.scanLevel == 0; };
    const Accumulators parts = walk(function, isUsersReduction, starts);
    if (std::ranges::any_of(form_.reductions, isUsersReduction)) {
      append(block_, exchangePrefixes(tiling_, axis_, parts, nullptr));
      carry(parts);
    }
    return std::move(block_);
  }

private:
  Accumulators allocate(std::string_view suffix, const Accumulators::Filter& keeps) {
    return Accumulators::allocate(tiling_, carried_.axes, suffix, block_, keeps);
  }

  /// Returns the totals of each run for the reductions that `gathers` names. The scans in `starts` run from there.
  Accumulators walk(const Block& function, const Accumulators::Filter& gathers, const Accumulators& starts) {
    Accumulators parts = allocate("_run", gathers);
    const Accumulators running = allocate(
        "_running", [&](const Reduction& each) { return !starts.arrays[&each - form_.reductions.data()].empty(); });
    append(block_, joined(resetAccumulators(tiling_, parts), copyAccumulators(tiling_, running, starts)));
    const Accumulators all = parts.completedBy(running).completedBy(carried_);
    const Expr length = ranges_[axis_].spacing;
    if (isNumber(length, 1)) {
      append(block_, apply_(ranges_, function, all));
      return parts;
    }
    const Var turn = indexVar("u" + tiling_.nameOf(axis_));
    Ranges inner = ranges_;
    inner[axis_].begin = inner[axis_].begin + turn;
    block_.emplace_back(countTo(turn, length, apply_(inner, function, all), tiling_.machine.hasItems));
    return parts;
  }

  void carry(const Accumulators& parts) {
    append(block_, parts.forEach(tiling_, [&](std::size_t at, const Point& point) {
      return mergeInto(form_.reductions[at], carried_.at(tiling_, at, point), parts.at(tiling_, at, point));
    }));
  }

  Tiling& tiling_;
  const Form& form_;
  std::size_t axis_;
  const Ranges& ranges_;
  const Accumulators& carried_;
  const ApplyToStep& apply_;
  Block block_;
};

} // namespace

Block orderedSteps(Tiling& tiling, const ScheduledLoop& loop, const Range& range, const Ranges& ranges,
                   const Accumulators& accumulators, const ApplyToStep& apply) {
  const std::string& name = tiling.nameOf(loop.axis);
  const Expr width = tiling.schedule.stepOf(loop.axis), length = width * loop.size;
  const auto chunkAt = [&](const Expr& first, Edge edge, const Expr& run) {
    Ranges inner = ranges;
    inner[loop.axis] = {.begin = first, .end = range.end, .edge = edge, .isStep = true, .spacing = run};
    return Chunk(tiling, loop.axis, inner, accumulators, apply).build();
  };
  const Var first = indexVar(name + "_chunk");
  if (tiling.machine.hasItems) // An item tests its bound for almost nothing, and barriers stay out of branches.
    return {For{first, range.begin, range.end, length, chunkAt(first, Edge::Skip, loop.size)}};
  Block block, last;
  const Expr rest = named(block, name + "_rest", range.end - (range.end - range.begin) % length);
  block.emplace_back(For{first, range.begin, rest, length,
                         joined(readAhead(tiling, ranges, loop.axis, first), chunkAt(first, Edge::None, loop.size))});
  const Expr run = isNumber(loop.size, 1) ? loop.size : named(last, name + "_run", divideUp(range.end - rest, width));
  append(last, chunkAt(rest, Edge::Skip, run));
  return joined(block, branch(less(rest, range.end), std::move(last)));
}

} // namespace mdh::codegen

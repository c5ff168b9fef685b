// Default schedules for scatters on GPUs. Integers take atomics. For all else the order of the updates must be fixed,
// so groups get copies of the bins as far as the scratch allows, and beyond that ranges of them.
#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/profile.h"
#include "codegen/schedule/scatters.h"

namespace mdh::codegen {
namespace {

using Axes = std::vector<std::size_t>;
using enum Binning::Home;
using enum Binning::Method;

constexpr std::int64_t groupSize = 256;
constexpr std::int64_t teamSize = 64; ///< Each item reads the whole list, so a step's cost grows with the square.
constexpr std::int64_t localBins = 4096;
constexpr std::int64_t groupsPerUnit = 8;

class GpuScatters {
public:
  explicit GpuScatters(const Form& form) : form_(form), profile_(form), rows_(conflictFreeDimensionOf(form)) {}

  std::vector<Schedule> variants() const {
    if (profile_.reduced.empty())
      return {itemPerRow()};
    std::vector<Schedule> all;
    if (takesAtomics(form_)) {
      all = {atomic("local_bins", Local), atomic("atomic", Target)};
    } else {
      all = {inOrder("private_bins", Scratch)};
      if (hasTeams())
        all.push_back(inOrder("ranges", Target));
    }
    all.push_back(itemPerRow());
    std::erase_if(all, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    return all;
  }

private:
  static Expr enoughGroups() { return deviceFacts().workers * number(groupsPerUnit); }
  bool hasTeams() const { return rows_ || (hasFlatUpdates(form_) && !form_.scansBins()); }

  struct Layout {
    Axes concatenated, reduced;
  };

  Layout layOut(ScheduleBuilder& builder, bool fusesReduced) const {
    Layout layout;
    if (!profile_.concatenated.empty())
      layout.concatenated.push_back(builder.axis(profile_.concatenated));
    if (fusesReduced)
      layout.reduced.push_back(builder.axis(profile_.reduced));
    for (std::size_t dimension : fusesReduced ? Dimensions() : profile_.reduced)
      layout.reduced.push_back(builder.axis({dimension}));
    for (std::size_t axis : joined(layout.concatenated, layout.reduced))
      builder.steps(axis);
    return layout;
  }

  Schedule atomic(std::string name, Binning::Home home) const {
    ScheduleBuilder builder(form_, std::move(name));
    const std::int64_t capacity = localBins / std::ssize(form_.scatters);
    builder.bin(home, Atomic, capacity);
    const Layout layout = layOut(builder, true);
    builder.items(layout.reduced.front(), groupSize);
    builder.registers(layout.reduced.front(), number(4));
    builder.cacheAllInRegisters();
    Expr& when = builder.schedule.when = lessEqual(number(warpSize), form_.pointsWhere(true));
    Expr wanted = enoughGroups();
    if (home == Local) { // Each group adds all its bins to the target, so it should see many more terms.
      wanted = minOf(wanted, form_.points() / (number(8) * binCountOf(form_) + number(1)));
      when = both(when, less(number(0), wanted));
      for (const Scatter& scatter : form_.scatters)
        when = both(when, lessEqual(scatter.bins.extent, number(capacity)));
    }
    builder.spreadGroups(joined(layout.concatenated, layout.reduced), wanted);
    return builder.finish();
  }

  Schedule inOrder(std::string name, Binning::Home home) const {
    ScheduleBuilder builder(form_, std::move(name));
    builder.bin(home, hasTeams() && !rows_ ? Listed : Plain);
    const Layout layout = layOut(builder, hasTeams() && !rows_);
    if (hasTeams())
      builder.items(layout.reduced.back(), teamSize);
    const Expr copies = affordableCopiesOf(form_);
    const Expr groups = home == Scratch
                            ? builder.spreadGroupsWithin(layout.reduced, minOf(copies, enoughGroups() * number(4)))
                            : builder.spreadGroups(layout.concatenated, enoughGroups());
    if (hasTeams())
      builder.binRanges(minOf(deviceFacts().workers * number(2) / groups, form_.points() / number(4096)));
    builder.schedule.when = home == Scratch ? both(lessEqual(number(2), copies), less(form_.pointsWhere(false), copies))
                                            : lessEqual(number(warpSize), form_.pointsWhere(true));
    return builder.finish();
  }

  Schedule itemPerRow() const {
    ScheduleBuilder builder(form_, "item_per_row");
    builder.bin(Target, Plain);
    for (std::size_t axis : layOut(builder, false).concatenated) {
      builder.items(axis, teamSize);
      builder.groupForEachStep(axis);
    }
    return builder.finish();
  }

  const Form& form_;
  Profile profile_;
  std::optional<std::size_t> rows_;
};

} // namespace

std::vector<Schedule> gpuScatterSchedules(const Form& form) { return GpuScatters(form).variants(); }

} // namespace mdh::codegen

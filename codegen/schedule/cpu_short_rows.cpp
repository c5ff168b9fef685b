// Default schedules on a CPU for reductions along many short rows, where the work at a row's end outweighs its terms.
#include "codegen/schedule/cpu_family.h"
#include "codegen/schedule/cpu_maps.h"
#include "codegen/schedule/dense_rows.h"

namespace mdh::codegen {
namespace {

constexpr std::int64_t mostDenseTerms = 4, mostFoldedTerms = 400;
constexpr std::int64_t operationsPerRow = 32; ///< What a row costs beside its terms, in the lanes that they would fill.

class CpuShortRows : CpuFamily {
public:
  explicit CpuShortRows(const Form& form) : CpuFamily(form, Role::Main) {}

  std::vector<Schedule> variants() const {
    if (profile_.concatenated.empty() || !canFoldRows(form_) || profile_.accumulators != 1 ||
        profile_.operations > lightFunction)
      return {};
    std::vector<Schedule> variants{dense(), folded()};
    std::erase_if(variants, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    return variants;
  }

private:
  Expr length() const { return form_.pointsWhere(true); }

  Schedule dense() const {
    ScheduleBuilder builder(form_, "dense_rows");
    const Axes rows = axesFor(builder, profile_.concatenated);
    builder.lanes(rows.back());
    for (std::size_t axis : joined(rows, axesFor(builder, profile_.reduced)))
      builder.steps(axis);
    builder.spreadGroups(rows, threads());
    builder.schedule.walksRows = true;
    builder.schedule.denseTerms = mostDenseTerms;
    builder.schedule.when = both(both(lessEqual(length(), number(mostDenseTerms)), hasManyRows()),
                                 hasDenseRows(form_, profile_.concatenated.back(), profile_.reduced.front()));
    return builder.finish();
  }

  Schedule folded() const {
    ScheduleBuilder builder(form_, "short_rows");
    const Axes rows = axesFor(builder, profile_.concatenated), terms = axesFor(builder, profile_.reduced);
    builder.lanes(terms.front());
    builder.schedule.loops.push_back({rows.back(), Layer::Registers, builder.schedule.totalOf(Layer::Lanes)});
    for (std::size_t axis : joined(rows, terms))
      builder.steps(axis);
    const Expr work = operations() + form_.pointsWhere(false) * number(operationsPerRow);
    builder.spreadGroups(rows, threadsFor(work, deviceFacts().workers));
    builder.schedule.foldsRows = true;
    builder.schedule.when = both(lessEqual(length(), number(mostFoldedTerms)), hasManyRows());
    return builder.finish();
  }

  Expr hasManyRows() const { return lessEqual(number(16), form_.dimensions[profile_.concatenated.back()].extent); }
};

} // namespace

std::vector<Schedule> cpuShortRowSchedules(const Form& form) { return CpuShortRows(form).variants(); }

} // namespace mdh::codegen

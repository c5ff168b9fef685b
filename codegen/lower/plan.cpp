#include "codegen/lower/plan.h"

namespace mdh::codegen {
namespace {

Stage stageFor(const Form& form, const Machine& machine, const std::string& prefix,
               const std::vector<PlannedSchedule>& schedules) {
  Stage stage{form, {}};
  for (const auto& [schedule, device] : schedules)
    stage.variants.push_back({prefix + schedule.name, schedule, lower(stage.form, schedule, machine), device});
  return stage;
}

Stage stageBefore(const Stage& main, Form form, const Machine& machine, const std::string& prefix) {
  Stage stage{std::move(form), {}};
  for (const Variant& variant : main.variants) {
    if (isNumber(keptPartsOf(main.form, variant.schedule), main.form.scatters.empty() ? 1 : 0))
      continue;
    const Schedule schedule = scheduleOfTotals(stage.form, variant.schedule);
    stage.variants.push_back({prefix + schedule.name, schedule, lower(stage.form, schedule, machine), variant.device});
  }
  return stage;
}

} // namespace

std::vector<const Stage*> HomPlan::stages() const {
  std::vector<const Stage*> all;
  for (const Stage& stage : totals)
    all.push_back(&stage);
  all.push_back(&main);
  if (recomposition)
    all.push_back(&*recomposition);
  return all;
}

std::vector<const Stage*> Plan::stages() const {
  std::vector<const Stage*> all;
  for (const HomPlan& hom : homs)
    all = joined(all, hom.stages());
  return all;
}

Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine, const Scheduler& scheduler) {
  Plan plan{&machine, {}};
  for (std::size_t at = 0; at < forms.size(); ++at) {
    const std::string prefix =
        std::string(machine.name) + (forms.size() > 1 ? "_hom" + std::to_string(at + 1) : "") + '_';
    HomPlan hom{&nest.homs[at], {}, stageFor(forms[at], machine, prefix, scheduler(at, forms[at], Role::Main)), {}};
    for (Form& form : totalsOf(forms[at])) {
      const std::string level = hom.totals.empty() ? "" : std::to_string(hom.totals.size() + 1);
      hom.totals.push_back(stageBefore(hom.main, std::move(form), machine, prefix + "totals" + level + '_'));
    }
    if (const std::optional<Form> form = recompositionOf(forms[at]))
      hom.recomposition =
          stageFor(*form, machine, prefix + "combine_",
                   scheduler(at, *form, forms[at].scatters.empty() ? Role::Recomposition : Role::Merge));
    plan.homs.push_back(std::move(hom));
  }
  return plan;
}

} // namespace mdh::codegen

#include "codegen/lower/plan.h"

#include "codegen/schedule/defaults.h"

namespace mdh::codegen {
namespace {

Stage stageFor(Form form, const Machine& machine, Role role, const std::string& prefix, std::mt19937_64* random) {
  std::vector<Schedule> schedules;
  if (random)
    schedules = {randomSchedule(form, machine, role, *random)};
  else
    schedules = machine.hasItems ? gpuSchedules(form, machine, role) : cpuSchedules(form, role);
  Stage stage{std::move(form), {}};
  for (const Schedule& schedule : schedules)
    stage.variants.push_back({prefix + schedule.name, schedule, lower(stage.form, schedule, machine)});
  return stage;
}

Stage stageBefore(const Stage& main, Form form, const Machine& machine, const std::string& prefix) {
  Stage stage{std::move(form), {}};
  for (const Variant& variant : main.variants) {
    if (isNumber(keptPartsOf(main.form, variant.schedule), main.form.scatters.empty() ? 1 : 0))
      continue;
    const Schedule schedule = scheduleOfTotals(stage.form, variant.schedule);
    stage.variants.push_back({prefix + schedule.name, schedule, lower(stage.form, schedule, machine)});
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

Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine, std::uint64_t seed) {
  std::mt19937_64 generator(seed);
  std::mt19937_64* random = seed ? &generator : nullptr;
  Plan plan{&machine, {}};
  for (std::size_t at = 0; at < forms.size(); ++at) {
    const std::string prefix =
        std::string(machine.name) + (forms.size() > 1 ? "_hom" + std::to_string(at + 1) : "") + '_';
    HomPlan hom{&nest.homs[at], {}, stageFor(forms[at], machine, Role::Main, prefix, random), {}};
    for (Form& form : totalsOf(forms[at])) {
      const std::string level = hom.totals.empty() ? "" : std::to_string(hom.totals.size() + 1);
      hom.totals.push_back(stageBefore(hom.main, std::move(form), machine, prefix + "totals" + level + '_'));
    }
    if (std::optional<Form> form = recompositionOf(forms[at]))
      hom.recomposition =
          stageFor(std::move(*form), machine, forms[at].scatters.empty() ? Role::Recomposition : Role::Merge,
                   prefix + "combine_", random);
    plan.homs.push_back(std::move(hom));
  }
  return plan;
}

} // namespace mdh::codegen

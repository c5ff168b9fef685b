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

} // namespace

std::vector<const Stage*> Plan::stages() const {
  std::vector<const Stage*> all;
  for (const HomPlan& hom : homs) {
    all.push_back(&hom.main);
    if (hom.recomposition)
      all.push_back(&*hom.recomposition);
  }
  return all;
}

Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine, std::uint64_t seed) {
  std::mt19937_64 generator(seed);
  std::mt19937_64* random = seed ? &generator : nullptr;
  Plan plan{&machine, {}};
  for (std::size_t at = 0; at < forms.size(); ++at) {
    const std::string prefix =
        std::string(machine.name) + (forms.size() > 1 ? "_hom" + std::to_string(at + 1) : "") + '_';
    HomPlan hom{&nest.homs[at], stageFor(forms[at], machine, Role::Main, prefix, random), {}};
    if (!forms[at].dimensionsWhere(true).empty())
      hom.recomposition =
          stageFor(recompositionOf(forms[at]), machine, Role::Recomposition, prefix + "combine_", random);
    plan.homs.push_back(std::move(hom));
  }
  return plan;
}

} // namespace mdh::codegen

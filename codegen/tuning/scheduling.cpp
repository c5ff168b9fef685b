#include "codegen/tuning/scheduling.h"

#include "codegen/schedule/matrix_schedules.h"
#include "codegen/schedule/scatters.h"
#include "codegen/tuning/tunable.h"

namespace mdh::codegen {
namespace {

/// From the tuner's space, for a made-up call and a small device. Half of the values are the usual ones, or the first
/// parameters would use up all the room.
Schedule drawnConfiguration(const Form& form, const Machine& machine, std::mt19937_64& random) {
  constexpr std::int64_t manyBins = 1 << 20;
  Situation situation{{}, form.scatters.empty() ? 0 : asInteger(binCountOf(form)).value_or(manyBins), 32, 2, 16 << 10,
                      64};
  for (std::size_t at = 0; at < form.dimensions.size(); ++at)
    situation.extents.push_back(static_cast<std::int64_t>(2 + random() % (form.usesTensorCores ? 200 : 40)));
  situation.matrixLocalBytes = form.usesTensorCores ? 64 << 10 : 0;
  return configuredSchedule(form, machine, situation, "drawn", [&](const Choice& choice) {
    if (choice.name == matrixParameter)
      return Value(1);
    return random() % 2 == 0 ? valueFrom({}, choice) : drawValue(choice, random);
  });
}

Plan drawnPlan(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine,
               const Scheduling& scheduling) {
  std::mt19937_64 random(scheduling.seed);
  return planFor(nest, forms, machine, [&](std::size_t, const Form& form, Role role) {
    std::vector<PlannedSchedule> variants;
    if (scheduling.drawsConfigurations && role == Role::Main)
      variants.push_back({drawnConfiguration(form, machine, random)});
    if (variants.empty() || variants.front().schedule.multipliesMatrices()) // That may not apply to a call.
      variants.push_back({randomSchedule(form, machine, role, random)});
    return variants;
  });
}

} // namespace

Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine,
             const Scheduling& scheduling) {
  if (scheduling.seed != 0)
    return drawnPlan(nest, forms, machine, scheduling);
  const TunedDevice* only = scheduling.isTrial ? &scheduling.tunings.front()->device : nullptr;
  if (only && &machineOf(*only) != &machine)
    return {&machine, {}};
  return planFor(nest, forms, machine, [&](std::size_t hom, const Form& form, Role role) {
    std::vector<PlannedSchedule> variants;
    for (std::int64_t at = 0; at < std::ssize(scheduling.tunings) && role == Role::Main; ++at) {
      const Tuning& tuning = *scheduling.tunings[at];
      if (!tuning.configuration || &machineOf(tuning.device) != &machine)
        continue;
      std::optional<Schedule> schedule = Tunable(nest, forms).schedule(hom, tuning, "tuned" + std::to_string(at + 1));
      if (schedule && !only)
        schedule->when = both(equal(scheduling.selected, number(at + 1)), schedule->when);
      if (schedule)
        variants.push_back({std::move(*schedule), &tuning.device});
    }
    if (!only || variants.empty())
      for (Schedule& schedule : defaultSchedules(form, machine, role))
        variants.push_back({std::move(schedule), only});
    return variants;
  });
}

} // namespace mdh::codegen

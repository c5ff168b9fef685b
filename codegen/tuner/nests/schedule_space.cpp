#include "codegen/tuner/nests/schedule_space.h"

#include "codegen/schedule/defaults.h"
#include "codegen/schedule/matrix_schedules.h"
#include "codegen/tuning/tunable.h"

namespace mdh::tuner {
namespace {

using namespace codegen;

static_assert(static_cast<int>(Api::Cpu) == MDH_API_CPU && static_cast<int>(Api::OpenCl) == MDH_API_OPENCL &&
              static_cast<int>(Api::Cuda) == MDH_API_CUDA);

/// The one that applies comes first.
std::vector<Configuration> variantsOf(const Form& form, const Machine& machine, const std::string& prefix,
                                      bool hasTensorCores, ir::Evaluator& evaluator) {
  std::vector<Configuration> variants;
  std::vector<Schedule> schedules = defaultSchedules(form, machine, Role::Main);
  if (const Result<MatrixProduct> product = matrixProductOf(form); product && !form.usesTensorCores)
    schedules = joined(schedules, matrixSchedules(form, *product));
  bool hasChosen = false;
  for (const Schedule& schedule : schedules) {
    if (schedule.multipliesMatrices() && !hasTensorCores)
      continue;
    const bool applies = evaluator.holds(schedule.when);
    for (const Parameter& parameter : schedule.parameters)
      evaluator[parameter.var] = evaluator.evaluate(parameter.value);
    Configuration& variant = *variants.emplace(applies && !hasChosen ? variants.begin() : variants.end());
    hasChosen |= applies;
    for (const auto& [name, value] :
         configurationOf(schedule, form, [&](const Expr& expr) { return evaluator.integer(expr); }))
      variant[prefix + name] = value;
  }
  return variants;
}

} // namespace

TunedDevice tunedDeviceOf(const mdh_device_facts& facts) {
  return {static_cast<Api>(facts.api), facts.is_gpu != 0, facts.vector_bytes,      facts.model, facts.workers,
          facts.local_bytes,           facts.group_items, facts.matrix_local_bytes};
}

Space scheduleSpaceOf(const Workload& workload, const TunedDevice& device) {
  return Space([&workload, device, tunable = Tunable(workload.nest, workload.forms)](const Chooser& choose) {
    for (std::size_t hom = 0; hom < workload.forms.size(); ++hom)
      tunable.schedule(hom, device, workload.sizes, "", choose);
    return std::optional<DeadEnd>();
  });
}

std::vector<Configuration> defaultConfigurationsOf(const Workload& workload, const mdh_device_facts& facts) {
  ir::Evaluator evaluator;
  workload.bindUniforms(evaluator);
  const DeviceFacts& known = deviceFacts();
  for (const auto& [fact, value] : {std::pair<Var, std::int64_t>{known.vectorBytes, facts.vector_bytes},
                                    {known.workers, facts.workers},
                                    {known.cacheBytes, facts.cache_bytes},
                                    {known.localBytes, facts.local_bytes},
                                    {known.groupItems, facts.group_items}})
    evaluator[fact].integer = value;

  const Tunable tunable(workload.nest, workload.forms);
  std::vector<std::vector<Configuration>> homs;
  for (std::size_t hom = 0; hom < workload.forms.size(); ++hom)
    if (tunable.hasWork(hom, workload.sizes))
      homs.push_back(variantsOf(workload.forms[hom], machineOf(tunedDeviceOf(facts)), tunable.prefixOf(hom),
                                facts.matrix_local_bytes > 0, evaluator));
  const auto withVariant = [&](std::size_t changed, std::size_t variant) {
    Configuration all;
    for (std::size_t hom = 0; hom < homs.size(); ++hom)
      all.merge(Configuration(homs[hom][hom == changed ? variant : 0]));
    return all;
  };
  std::vector<Configuration> configurations{withVariant(0, 0)};
  for (std::size_t hom = 0; hom < homs.size(); ++hom)
    for (std::size_t variant = 1; variant < homs[hom].size(); ++variant)
      configurations.push_back(withVariant(hom, variant));
  return configurations;
}

} // namespace mdh::tuner

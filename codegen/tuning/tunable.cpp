#include "codegen/tuning/tunable.h"

#include "codegen/schedule/promotion.h"
#include "codegen/schedule/scatters.h"

namespace mdh::codegen {
namespace {

constexpr const char* binsName = "#bins"; ///< No dimension has this name.

} // namespace

const Machine& machineOf(const TunedDevice& device) {
  return !device.isGpu ? cpuMachine : device.api == Api::Cuda ? cudaMachine : gpuMachine;
}

std::vector<Form> formsOf(const ir::Nest& nest) {
  std::vector<Form> forms;
  for (const ir::Hom& hom : nest.homs) {
    Form& form = forms.emplace_back(formOf(hom));
    form.aliases = Aliases(nest);
    form.usesTensorCores = nest.usesTensorCores;
    form.allowsTf32 = nest.allowsTf32;
    form.body.block = promoteElements(form.body.block, form.aliases);
  }
  return forms;
}

Tunable::Tunable(const ir::Nest& nest, const std::vector<Form>& forms) : forms_(forms) {
  for (std::size_t hom = 0; hom < forms.size(); ++hom) {
    const Form& form = forms[hom];
    const Vocabulary words(form);
    const std::vector<std::pair<Var, Expr>> whole = form.wholeValues();
    const auto add = [&](const std::string& name, const Expr& ofPiece) {
      const Expr size = substitute(ofPiece, {whole.begin(), whole.end()});
      sizes_[prefixOf(hom) + name] = nest.homs[hom].when ? select(nest.homs[hom].when, size, number(0)) : size;
    };
    for (std::size_t at = 0; at < form.dimensions.size(); ++at)
      add(words.dimension(at), form.dimensions[at].extent);
    if (!form.scatters.empty())
      add(binsName, binCountOf(form));
  }
}

std::string Tunable::prefixOf(std::size_t hom) const { return forms_.size() > 1 ? std::to_string(hom + 1) + '.' : ""; }

bool Tunable::hasWork(std::size_t hom, const Sizes& sizes) const {
  return !forms_[hom].dimensions.empty() && std::ranges::none_of(sizes, [&](const auto& size) {
    return size.first.starts_with(prefixOf(hom)) && size.second == 0;
  });
}

std::optional<Schedule> Tunable::schedule(std::size_t hom, const TunedDevice& device, const Sizes& sizes,
                                          const std::string& name, const Chooser& choose) const {
  if (!hasWork(hom, sizes))
    return std::nullopt;
  const Form& form = forms_[hom];
  const std::string prefix = prefixOf(hom);
  const Vocabulary words(form);
  Situation situation{{},
                      form.scatters.empty() ? 0 : sizes.at(prefix + binsName),
                      device.vectorBytes,
                      device.workers,
                      device.localBytes,
                      device.groupItems,
                      device.matrixLocalBytes};
  for (std::size_t at = 0; at < form.dimensions.size(); ++at)
    situation.extents.push_back(sizes.at(prefix + words.dimension(at)));
  return configuredSchedule(form, machineOf(device), situation, name, [&](Choice choice) {
    choice.name.insert(0, prefix);
    return choose(choice);
  });
}

std::optional<Schedule> Tunable::schedule(std::size_t hom, const Tuning& tuning, const std::string& name) const {
  return schedule(hom, tuning.device, tuning.sizes, name,
                  [&](const Choice& choice) { return valueFrom(*tuning.configuration, choice); });
}

} // namespace mdh::codegen

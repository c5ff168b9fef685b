#include "codegen/tuning/tuning.h"

#include "codegen/print/text.h"
#include "codegen/tuning/tunable.h"
#include "ir/text.h"

namespace mdh::codegen {
namespace {

constexpr double mostPoints = 0x1p56; ///< Leaves room for the products that a schedule forms.

std::string validValuesOf(const Choice& choice) {
  std::vector<std::string> options;
  for (const Value& option : choice.options)
    options.push_back(textOf(option));
  if (choice.kind == Choice::Kind::Order)
    return "the words \"" + join(options, " ") + "\" in any order";
  if (choice.highest != 0)
    return "a whole number from " + options.front() + " to " + std::to_string(choice.highest);
  return "one of " + join(options);
}

std::optional<TuningFault> checkSizes(const Tunable& tunable, const Sizes& sizes, std::size_t homs) {
  std::vector<std::string> names;
  for (const auto& [name, size] : tunable.sizes())
    names.push_back(name);
  for (const auto& [name, size] : sizes)
    if (!contains(names, name))
      return TuningFault{"sizes", name, "the nest has no size '" + name + "'; it has " + join(names)};
  for (const std::string& name : names)
    if (!sizes.contains(name))
      return TuningFault{"sizes", "", "the size '" + name + "' is missing; add it"};
  for (std::size_t hom = 0; hom < homs; ++hom) {
    double points = 1;
    for (const auto& [name, size] : sizes)
      points *= name.starts_with(tunable.prefixOf(hom) + '#') || !name.starts_with(tunable.prefixOf(hom))
                    ? 1
                    : static_cast<double>(size);
    if (points > mostPoints)
      return TuningFault{"sizes", "", "these sizes make more than 2^56 points; give those of a real call"};
  }
  return std::nullopt;
}

} // namespace

std::string hashOfText(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325; // FNV-1a
  for (const char byte : text)
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4)
    digits += "0123456789abcdef"[hash >> shift & 15];
  return digits;
}

std::string hashOf(const ir::Nest& nest) {
  ir::Nest anonymous = nest;
  anonymous.name = anonymous.location = "";
  anonymous.usesTensorCores = false;
  return hashOfText(ir::print(anonymous));
}

std::optional<TuningFault> checkTuning(const ir::Nest& nest, const Tuning& tuning) {
  const std::vector<Form> forms = formsOf(nest);
  const Tunable tunable(nest, forms);
  std::optional<TuningFault> fault = checkSizes(tunable, tuning.sizes, forms.size());
  if (fault || !tuning.configuration)
    return fault;
  const Configuration& configuration = *tuning.configuration;
  std::vector<std::string> asked;
  for (std::size_t hom = 0; hom < forms.size(); ++hom)
    tunable.schedule(hom, tuning.device, tuning.sizes, "", [&](const Choice& choice) {
      asked.push_back(choice.name);
      const auto given = configuration.find(choice.name);
      if (!fault && given != configuration.end() && !allows(choice, given->second))
        fault = {"configuration", choice.name,
                 choice.name + " cannot be " +
                     (std::holds_alternative<std::string>(given->second) ? stringLiteral(textOf(given->second))
                                                                         : textOf(given->second)) +
                     " beside the other values; give " + validValuesOf(choice)};
      return valueFrom(configuration, choice);
    });
  for (const auto& [name, value] : configuration)
    if (!fault && !contains(asked, name))
      fault = {"configuration", name,
               "this schedule has no parameter '" + name + "'; remove it, or use one of " + join(asked)};
  return fault;
}

} // namespace mdh::codegen

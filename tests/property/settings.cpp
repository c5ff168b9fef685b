#include "tests/property/settings.h"

#include <getopt.h>

#include <array>
#include <charconv>
#include <cstring>

namespace mdh::property {

std::optional<Settings> parseSettings(int count, char** words) {
  Settings settings;
  const std::array numbers{&settings.seed, &settings.count, &settings.schedules, &settings.calls, &settings.points};
  const std::array texts{&settings.compiler, &settings.oclgrind, &settings.keep};
  const std::array flags{&settings.printsNests,  &settings.printsCuda,          &settings.hasWideIndex,
                         &settings.hasOperators, &settings.drawsConfigurations, &settings.hasRows,
                         &settings.triesLanes,   &settings.runsSlices,          &settings.isTight,
                         &settings.hasProducts};
  const option options[] = {{"seed", 1, nullptr, 0},
                            {"count", 1, nullptr, 0},
                            {"schedules", 1, nullptr, 0},
                            {"calls", 1, nullptr, 0},
                            {"points", 1, nullptr, 0},
                            {"cc", 1, nullptr, 0},
                            {"oclgrind", 1, nullptr, 0},
                            {"keep", 1, nullptr, 0},
                            {"print", 0, nullptr, 0},
                            {"print-cuda", 0, nullptr, 0},
                            {"wide-index", 0, nullptr, 0},
                            {"operators", 0, nullptr, 0},
                            {"configurations", 0, nullptr, 0},
                            {"rows", 0, nullptr, 0},
                            {"lanes", 0, nullptr, 0},
                            {"slices", 0, nullptr, 0},
                            {"tight", 0, nullptr, 0},
                            {"products", 0, nullptr, 0},
                            {}};
  for (int found = 0, code = 0; (code = getopt_long(count, words, "", options, &found)) != -1;) {
    const auto which = static_cast<std::size_t>(found);
    if (code != 0)
      return std::nullopt;
    if (optarg == nullptr)
      *flags.at(which - numbers.size() - texts.size()) = true;
    else if (which >= numbers.size())
      *texts.at(which - numbers.size()) = optarg;
    else if (const auto [end, error] = std::from_chars(optarg, optarg + std::strlen(optarg), *numbers.at(which));
             error != std::errc() || *end != '\0')
      return std::nullopt;
  }
  return optind == count && settings.points <= mostPoints ? std::optional(settings) : std::nullopt;
}

} // namespace mdh::property

#include "codegen/print/kernels.h"
#include "codegen/schedule/questions.h"
#include "codegen/tuner/space.h"
#include "codegen/tuning/tunable.h"
#include "tests/property/problem.h"

#include <gtest/gtest.h>

namespace mdh::tuner {
namespace {

using namespace codegen;

const std::array devices{TunedDevice{Api::Cpu, false, 32, "", 8, 1 << 20, 1},
                         TunedDevice{Api::OpenCl, true, 16, "", 16, 16 << 10, 256},
                         TunedDevice{Api::Cuda, true, 16, "", 132, 48 << 10, 1024}};

/// A drawn nest at made-up sizes.
struct Drawn {
  Drawn(std::uint64_t seed, const TunedDevice& device)
      : nest(property::drawProblem(seed, seed % 2 == 0 ? property::Family::Basic : property::Family::Operators).nest),
        forms(formsOf(nest)), tunable(nest, forms), random(seed), tuning{hashOf(nest), device, {}} {
    for (const auto& [name, size] : tunable.sizes())
      tuning.sizes[name] = asInteger(size).value_or(1 + random.below(300));
  }

  Space space() const {
    return Space([this](const Chooser& choose) {
      for (std::size_t hom = 0; hom < forms.size(); ++hom)
        tunable.schedule(hom, tuning.device, tuning.sizes, "", choose);
      return std::optional<DeadEnd>();
    });
  }

  ir::Nest nest;
  std::vector<Form> forms;
  Tunable tunable;
  Random random;
  Tuning tuning;
};

std::int64_t valueIn(const Schedule& schedule, const Expr& expr) {
  ir::Substitution values;
  for (const Parameter& parameter : schedule.parameters)
    values[parameter.var] = substitute(parameter.value, values);
  return asInteger(substitute(expr, values)).value_or(1);
}

// `lower` stops the test at a schedule that breaks a rule. The property tests check the results.
TEST(ScheduleSpace, EveryPointIsValidAndFitsItsDevice) {
  for (std::uint64_t seed = 1; seed <= 240; ++seed) {
    Drawn drawn(seed, devices[seed / 2 % devices.size()]);
    const TunedDevice& device = drawn.tuning.device;
    drawn.tuning.configuration = drawn.space().sample(drawn.random).value().configuration;
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + textOf(*drawn.tuning.configuration));
    EXPECT_FALSE(checkTuning(drawn.nest, drawn.tuning));
    for (std::size_t hom = 0; hom < drawn.forms.size(); ++hom)
      if (const std::optional<Schedule> schedule = drawn.tunable.schedule(hom, drawn.tuning, "tuned")) {
        EXPECT_LE(valueIn(*schedule, localBytesOf(lower(drawn.forms[hom], *schedule, machineOf(device)))),
                  device.localBytes);
        EXPECT_LE(valueIn(*schedule, schedule->itemsPerGroup()), device.groupItems);
      }
  }
}

/// Without the numbers of groups, which need a call's sizes, and the orders that leave no trace in some schedules.
std::string structureOf(const Point& point) {
  Configuration values;
  for (const Point::Coordinate& coordinate : point.coordinates)
    if (!coordinate.name.starts_with("GROUPS") && coordinate.name != "DIMENSIONS" && coordinate.name != "ITEM_ORDER" &&
        coordinate.value != Value(0))
      values[coordinate.name] = coordinate.value;
  return textOf(values);
}

TEST(ScheduleSpace, ASchedulesParametersLeadBackToIt) {
  for (std::uint64_t seed = 1; seed <= 240; ++seed) {
    Drawn drawn(seed, devices[seed / 2 % devices.size()]);
    if (drawn.forms.size() != 1 || !drawn.tunable.hasWork(0, drawn.tuning.sizes))
      continue;
    const Point point = drawn.space().sample(drawn.random).value();
    if (textOf(point.configuration).find("=-") != std::string::npos) // A copy found no room.
      continue;
    drawn.tuning.configuration = point.configuration;
    const Schedule schedule = drawn.tunable.schedule(0, drawn.tuning, "tuned").value();
    const Configuration back =
        configurationOf(schedule, drawn.forms[0], [&](const Expr& expr) { return valueIn(schedule, expr); });
    EXPECT_EQ(structureOf(drawn.space().nearest(back).value()), structureOf(point)) << "seed " << seed;
  }
}

TEST(ScheduleSpace, OffersNothingAboveTheHighestValidValue) {
  const Chooser last = [](const Choice& choice) { return choice.options.back(); };
  EXPECT_EQ(Questions(last).number("UNROLL_J", ladder(256), 1, 200), 192);
}

TEST(ScheduleSpace, MayHaveMoreThanAQuadrillionPoints) {
  double largest = 0;
  for (std::uint64_t seed = 2; seed <= 20; seed += 2)
    largest = std::max(largest, Drawn(seed, devices[0]).space().size());
  EXPECT_GT(largest, 1e15);
}

} // namespace
} // namespace mdh::tuner

#include "codegen/tuner/report/overview.h"

#include "codegen/tuner/report/text.h"

#include <algorithm>

namespace mdh::tuner {
namespace {

std::string totalOfFailures(const Summary& summary) {
  const auto total = summary.trials.size() - std::ranges::count(summary.trials, Outcome::Measured, &Trial::outcome);
  return total > 0 ? std::to_string(total) : "";
}

std::string failuresByKind(const Summary& summary) {
  std::array<std::size_t, outcomeNames.size()> counts{};
  for (const Trial& trial : summary.trials)
    counts[static_cast<std::size_t>(trial.outcome)] += trial.outcome != Outcome::Measured;
  std::string text;
  for (std::size_t outcome = 0; outcome < counts.size(); ++outcome)
    if (counts[outcome] > 0)
      text += (text.empty() ? "" : ", ") + std::to_string(counts[outcome]) + ' ' + std::string(outcomeNames[outcome]);
  return text;
}

std::string shareOf(const Summary& summary) {
  if (summary.share <= 0)
    return {};
  return summary.share < 0.001 ? "<0.1%" : formatFixed(100 * summary.share, 1) + '%';
}

std::string costOf(const Summary& summary, std::optional<double> cost) {
  return cost ? formatCost(*cost, summary.identity.costIsSeconds) : "";
}

/// Amdahl's law: the nests without a winner take as long as before.
std::optional<double> speedUpOfAll(std::span<const Summary> summaries) {
  double tunedShare = 0, tunedTime = 0;
  for (const Summary& summary : summaries)
    if (const auto ratio = speedUpOf(summary.defaultCost, tunedCostOf(summary));
        ratio && summary.winner && summary.identity.costIsSeconds) {
      tunedShare += summary.share;
      tunedTime += summary.share / *ratio;
    }
  return tunedShare > 0 ? speedUpOf(1, std::max(1 - tunedShare, 0.0) + tunedTime) : std::nullopt;
}

} // namespace

Overview overviewOf(std::span<const Summary> summaries, Failures failures) {
  Overview overview{.columns = {}, .device = {}, .speedUp = speedUpOfAll(summaries)};
  const auto add = [&](Column column, std::string (*cellOf)(const Summary&)) {
    for (const Summary& summary : summaries)
      column.cells.push_back(printable(cellOf(summary)));
    if (!std::ranges::all_of(column.cells, &std::string::empty))
      overview.columns.push_back(std::move(column));
  };
  add({"name"}, [](const Summary& row) { return nameOf(row.identity); });
  add({"location", false, 1}, [](const Summary& row) { return row.identity.location; });
  add({"sizes", false, 2}, [](const Summary& row) { return row.identity.sizes; });
  if (std::ranges::any_of(summaries,
                          [&](const Summary& row) { return row.identity.device != summaries[0].identity.device; }))
    add({"device", false, 3}, [](const Summary& row) { return row.identity.device; });
  else if (!summaries.empty())
    overview.device = printable(summaries[0].identity.device);
  add({"calls", true}, [](const Summary& row) { return row.calls > 0 ? std::to_string(row.calls) : ""; });
  add({"share", true}, shareOf);
  add({"trials", true}, [](const Summary& row) { return row.trials.empty() ? "" : std::to_string(row.trials.size()); });
  if (failures == Failures::ByKind)
    add({"failed", false, 4}, failuresByKind);
  else
    add({"failed", true}, totalOfFailures);
  add({"default", true}, [](const Summary& row) { return costOf(row, row.defaultCost); });
  add({"tuned", true}, [](const Summary& row) { return costOf(row, tunedCostOf(row)); });
  add({"speed-up", true}, [](const Summary& row) {
    const auto ratio = speedUpOf(row.defaultCost, tunedCostOf(row));
    return ratio ? formatSpeedUp(*ratio) : "";
  });
  add({"remark", false, 5}, [](const Summary& row) { return row.remark; });
  return overview;
}

std::optional<double> speedUpOf(std::optional<double> before, std::optional<double> after) {
  return before > 0.0 && after > 0.0 ? std::optional(*before / *after) : std::nullopt;
}

std::optional<double> tunedCostOf(const Summary& summary) {
  if (summary.winner)
    return summary.winnerCost;
  return summary.isDecided ? summary.defaultCost : std::nullopt;
}

std::string nameOf(const Identity& identity) { return identity.name.empty() ? "(unnamed)" : printable(identity.name); }

std::vector<std::string> settingsOf(const codegen::Configuration& configuration) {
  if (configuration.empty())
    return {"(the usual values)"};
  std::vector<std::string> settings;
  for (const auto& parameter : configuration)
    settings.push_back(printable(codegen::textOf(codegen::Configuration{parameter})));
  return settings;
}

} // namespace mdh::tuner

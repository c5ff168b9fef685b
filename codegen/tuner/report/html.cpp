#include "codegen/tuner/report/html.h"

#include "codegen/tuner/report/markup.h"
#include "codegen/tuner/report/overview.h"
#include "codegen/tuner/report/plot.h"
#include "codegen/tuner/report/style_sheet.h"
#include "codegen/tuner/report/text.h"

#include <algorithm>

namespace mdh::tuner {
namespace {

constexpr std::size_t mostCauses = 50, mostCandidates = 20;

std::string anchorOf(std::size_t subject) { return "subject-" + std::to_string(subject + 1); }

/// Of markup. Empty parts are left out.
std::string paragraphOf(std::initializer_list<std::string> parts) {
  std::string html;
  for (const std::string& part : parts)
    if (!part.empty())
      html += (html.empty() ? "" : " · ") + part;
  return html.empty() ? "" : element("p", {}, html);
}

/// The cells hold markup.
std::string htmlTableOf(std::span<const Column> columns, std::string_view kind) {
  std::string headings, rows;
  for (const Column& column : columns)
    headings += element("th", {{"class", column.isNumber ? "number" : ""}}, column.heading);
  for (std::size_t row = 0; row < columns.front().cells.size(); ++row) {
    std::string cells;
    for (const Column& column : columns)
      cells += element("td", {{"class", column.isNumber ? "number" : ""}, {"data-heading", column.heading}},
                       column.cells[row]);
    rows += element("tr", {}, cells) + '\n';
  }
  return element("div", {{"class", "scrolls"}},
                 element("table", {{"class", kind}},
                         element("thead", {}, element("tr", {}, headings)) + element("tbody", {}, rows)));
}

std::string overviewTable(std::vector<Column> columns, std::span<const Summary> summaries) {
  for (Column& column : columns)
    for (std::string& cell : column.cells)
      cell = column.isNumber ? typeset(cell) : escaped(cell);
  for (std::size_t row = 0; row < summaries.size(); ++row)
    if (std::string& name = columns.front().cells[row]; !summaries[row].trials.empty())
      name = element("a", {{"href", '#' + anchorOf(row)}}, name);
  return element("section", {}, htmlTableOf(columns, "overview"));
}

std::string costOf(const Summary& summary, double cost) {
  return typeset(formatCost(cost, summary.identity.costIsSeconds));
}

std::string verdictOf(const Summary& summary) {
  if (!summary.winner)
    return summary.isDecided && summary.defaultCost ? "The default stays" : "";
  const auto ratio = speedUpOf(summary.defaultCost, summary.winnerCost);
  return (summary.defaultCost ? costOf(summary, *summary.defaultCost) + " → " : "Best: ") +
         costOf(summary, summary.winnerCost) +
         (ratio ? " · " + element("strong", {}, typeset(formatSpeedUp(*ratio))) : "");
}

std::string pointsOf(double count) {
  const std::string text = formatNumber(count, count < 1e6 ? 6 : 2);
  const std::size_t power = text.find("e+");
  if (power == std::string::npos)
    return text + (count == 1 ? " point" : " points");
  const std::string exponent = text.substr(text.find_first_not_of('0', power + 2));
  return text.substr(0, power) + "×10" + element("sup", {}, exponent) + " points";
}

std::string headerOf(const Summary& summary, bool namesDevice) {
  const Identity& identity = summary.identity;
  std::string trials = countOf(summary.trials.size(), "trial");
  if (summary.resumedTrials > 0)
    trials += " (" + std::to_string(summary.resumedTrials) + " from the log)";
  if (summary.spaceSize > 0)
    trials += " in a space of " + pointsOf(summary.spaceSize);
  return element("header", {}, element("h2", {}, escaped(nameOf(identity))) + element("div", {}, verdictOf(summary))) +
         paragraphOf({escaped(identity.location), escaped(identity.sizes), namesDevice ? escaped(identity.device) : "",
                      trials, escaped(summary.remark)});
}

std::string techniquesOf(const Summary& summary, const Convergence& convergence) {
  Column names{"technique"}, trials{"trials", true}, improvements{"improved", true}, best{"best", true};
  for (const auto& [name, technique] : convergence.techniques) {
    names.cells.push_back(element("i", {{"class", "key record " + technique.colour}}) + escaped(name));
    trials.cells.push_back(std::to_string(technique.trials));
    improvements.cells.push_back(std::to_string(technique.improvements));
    best.cells.push_back(technique.best ? costOf(summary, *technique.best) : "");
  }
  return element("div", {},
                 element("h3", {}, "What found the improvements") +
                     htmlTableOf(std::array{names, trials, improvements, best}, "techniques"));
}

std::string configurationOf(const std::string& heading, const codegen::Configuration& configuration) {
  std::string settings;
  for (const std::string& setting : settingsOf(configuration))
    settings += element("code", {}, escaped(setting)) + ' ';
  return element("div", {}, element("h3", {}, heading) + element("div", {{"class", "settings"}}, settings));
}

std::string bestOf(const Summary& summary, const Convergence& convergence) {
  if (summary.winner)
    return configurationOf("The winner", *summary.winner);
  if (convergence.records.empty())
    return {};
  return configurationOf("The best trial, not confirmed as a winner",
                         summary.trials[convergence.records.back()].configuration);
}

/// Of the trials at `positions`, which all failed in the same way.
std::string causeOf(const Summary& summary, std::span<const std::size_t> positions) {
  const Trial& first = summary.trials[positions.front()];
  const std::string_view outcome = outcomeNames[static_cast<std::size_t>(first.outcome)];
  std::string html = element("summary", {},
                             element("b", {}, std::to_string(positions.size()) + " × " + std::string(outcome)) +
                                 (first.problem.empty() ? "" : " · " + escaped(first.problem)));
  for (const std::size_t position : positions.first(std::min(positions.size(), mostCandidates))) {
    std::string settings;
    for (const std::string& setting : settingsOf(summary.trials[position].configuration))
      settings += ' ' + escaped(setting);
    html += element("p", {}, "Trial " + std::to_string(position + 1) + ':' + element("code", {}, settings));
  }
  if (positions.size() > mostCandidates)
    html += element("p", {}, "The log has " + std::to_string(positions.size() - mostCandidates) + " more.");
  return element("details", {}, html) + '\n';
}

std::string failuresOf(const Summary& summary) {
  std::map<std::pair<Outcome, std::string>, std::vector<std::size_t>> byCause;
  for (std::size_t position = 0; position < summary.trials.size(); ++position)
    if (const Trial& trial = summary.trials[position]; trial.outcome != Outcome::Measured)
      byCause[{trial.outcome, trial.problem}].push_back(position);
  if (byCause.empty())
    return {};
  std::multimap<std::size_t, std::span<const std::size_t>, std::greater<>> byCount;
  for (const auto& [cause, positions] : byCause)
    byCount.emplace(positions.size(), positions);
  std::string html = element("h3", {}, "Failed candidates");
  std::size_t listed = 0;
  for (const auto& [count, positions] : byCount)
    if (listed++ < mostCauses)
      html += causeOf(summary, positions);
  if (listed > mostCauses)
    html += element("p", {}, "The log has " + countOf(listed - mostCauses, "more cause") + '.');
  return html;
}

} // namespace

std::string htmlOf(std::span<const Summary> summaries) {
  const Overview overview = overviewOf(summaries, Failures::AsTotal);
  const std::string speedUp = overview.speedUp ? "Expected speed-up of the time in nests: " +
                                                     element("strong", {}, typeset(formatSpeedUp(*overview.speedUp)))
                                               : "";
  std::string body = element("h1", {}, "Tuning report") + paragraphOf({escaped(overview.device), speedUp}) + '\n';
  body += summaries.empty() ? element("p", {}, "Nothing was tuned.") : overviewTable(overview.columns, summaries);
  const std::vector<Convergence> convergences = convergenceOf(summaries);
  for (std::size_t subject = 0; subject < summaries.size(); ++subject) {
    const Summary& summary = summaries[subject];
    const Convergence& convergence = convergences[subject];
    if (summary.trials.empty())
      continue;
    const std::string halves = techniquesOf(summary, convergence) + bestOf(summary, convergence);
    body += '\n' + element("section", {{"id", anchorOf(subject)}},
                           headerOf(summary, overview.device.empty()) + plotOf(summary, convergence) +
                               element("div", {{"class", "halves"}}, halves) + failuresOf(summary));
  }
  const std::string head = R"(<meta charset="utf-8"><meta name="viewport" content="width=device-width">)" +
                           element("title", {}, "mdh-tune report") + element("style", {}, styleSheet);
  return "<!DOCTYPE html>\n" +
         element("html", {{"lang", "en"}}, element("head", {}, head) + '\n' + element("body", {}, body)) + '\n';
}

} // namespace mdh::tuner

// Positions are percentages of the SVG element, which has no view box. So the plot stretches to any screen, and its
// text and dots keep their size.
#include "codegen/tuner/report/plot.h"

#include "codegen/tuner/report/axis.h"
#include "codegen/tuner/report/markup.h"
#include "codegen/tuner/report/overview.h"
#include "codegen/tuner/report/text.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner {
namespace {

constexpr std::size_t mostMarks = 10'000, colourCount = 7;

bool hasCost(const Trial& trial) { return trial.outcome == Outcome::Measured && std::isfinite(trial.cost); }

std::string percent(double position) { return formatFixed(position, 2) + '%'; }

/// They never fall, although the trials of two tuners that shared a log each have a clock of their own.
std::vector<double> timesOf(const Summary& summary) {
  std::vector<double> times;
  double latest = 0;
  for (const Trial& trial : summary.trials) {
    if (std::isfinite(trial.elapsedSeconds))
      latest = std::max(latest, trial.elapsedSeconds);
    times.push_back(latest);
  }
  return times;
}

/// Without ticks if there is no cost at all.
PlotAxis costAxisOf(const Summary& summary) {
  std::vector<double> costs;
  if (summary.defaultCost && std::isfinite(*summary.defaultCost))
    costs.push_back(*summary.defaultCost);
  for (const Trial& trial : summary.trials)
    if (hasCost(trial))
      costs.push_back(trial.cost);
  if (costs.empty())
    return {};
  return costAxis(std::ranges::min(costs), std::ranges::max(costs), summary.identity.costIsSeconds);
}

class Plot {
public:
  Plot(const Summary& summary, const Convergence& convergence)
      : summary_(summary), convergence_(convergence), times_(timesOf(summary)), elapsed_(elapsedAxis(times_.back())),
        cost_(costAxisOf(summary)), stride_((times_.size() + mostMarks - 1) / mostMarks) {}

  std::string figure() const {
    std::size_t labelWidth = 0;
    for (const PlotAxis::Tick& tick : cost_.ticks)
      labelWidth = std::max(labelWidth, tick.label.size());
    const std::string costTitle = std::string(summary_.identity.costIsSeconds ? "Run time" : "Cost") +
                                  (cost_.isLogarithmic ? " (log scale)" : "") + ", lower is better";
    const std::string description = "The best cost over time for " + nameOf(summary_.identity);
    const std::string drawing = element(
        "svg", {{"class", cost_.ticks.empty() ? "plot bare" : "plot"}, {"role", "img"}, {"aria-label", description}},
        grid() + trials() + defaultLine() + bestLine() + records());
    return element("figure", {{"style", "--labels:" + std::to_string(labelWidth) + "ch"}},
                   element("div", {{"class", "y-title"}}, costTitle) + drawing +
                       element("div", {{"class", "x-title"}}, "Time spent tuning") + legend());
  }

private:
  double x(long double seconds) const { return 100 * elapsed_.fractionAt(seconds); }
  double y(long double cost) const { return 100 * (1 - cost_.fractionAt(cost)); }
  std::string costText(double cost) const { return typeset(formatCost(cost, summary_.identity.costIsSeconds)); }
  bool hasDefault() const { return summary_.defaultCost && std::isfinite(*summary_.defaultCost); }

  static std::string across(std::string_view kind, double height) {
    return element("line", {{"class", kind}, {"x2", "100%"}, {"y1", percent(height)}, {"y2", percent(height)}});
  }

  std::string grid() const {
    std::string svg;
    for (const auto& [value, label] : cost_.ticks)
      svg += across("grid", y(value)) +
             element("text", {{"class", "y"}, {"x", "-8"}, {"y", percent(y(value))}}, typeset(label));
    std::string times;
    for (const auto& [value, label] : elapsed_.ticks) {
      const std::string at = percent(x(value));
      times += element("line", {{"class", "grid"}, {"x1", at}, {"x2", at}, {"y2", "100%"}}) +
               element("text", {{"x", at}, {"y", "100%"}, {"dy", "18"}}, value == 0 ? "0" : typeset(label));
    }
    svg += element("g", {{"class", "x"}}, times);
    if (convergence_.records.empty())
      svg += element("text", {{"class", "x"}, {"x", "50%"}, {"y", "35%"}}, "No candidate was measured");
    return svg + across("base", 100) + '\n';
  }

  std::string tooltip(std::size_t position) const {
    const Trial& trial = summary_.trials[position];
    std::string text = "Trial " + std::to_string(position + 1);
    if (!trial.technique.empty())
      text += " (" + escaped(trial.technique) + ')';
    text += ": " + (hasCost(trial) ? costText(trial.cost)
                                   : std::string(outcomeNames[static_cast<std::size_t>(trial.outcome)]));
    if (!trial.problem.empty())
      text += '\n' + escaped(trial.problem);
    return element("title", {}, text + '\n' + escaped(codegen::textOf(trial.configuration)));
  }

  std::string dot(std::size_t position, std::string_view kind, std::string_view radius) const {
    const std::string cx = percent(x(times_[position])), cy = percent(y(summary_.trials[position].cost));
    return element("circle", {{"class", kind}, {"cx", cx}, {"cy", cy}, {"r", radius}}, tooltip(position)) + '\n';
  }

  std::string trials() const {
    const bool isCrowded = times_.size() > 600;
    std::string svg;
    for (std::size_t position = 0; position < times_.size(); position += stride_)
      if (!hasCost(summary_.trials[position])) {
        const std::string at = percent(x(times_[position]));
        svg += element("line", {{"class", "failure"}, {"x1", at}, {"x2", at}, {"y1", "-12"}, {"y2", "-3"}},
                       tooltip(position));
      } else if (!std::ranges::binary_search(convergence_.records, position)) {
        svg += dot(position, "", isCrowded ? "1.8" : "3");
      }
    return element("g", {{"class", isCrowded ? "trials crowded" : "trials"}}, svg);
  }

  std::string records() const {
    std::string svg;
    for (const std::size_t position : convergence_.records)
      svg += dot(position, "record " + convergence_.techniques.at(summary_.trials[position].technique).colour, "4.5");
    return svg;
  }

  std::string defaultLine() const { return hasDefault() ? across("default", y(*summary_.defaultCost)) : ""; }

  /// A path cannot have percentages, so it gets a view box of its own.
  std::string bestLine() const {
    if (convergence_.records.empty())
      return {};
    std::string path;
    for (const std::size_t position : convergence_.records) {
      const std::string right = formatFixed(x(times_[position]), 2);
      path +=
          (path.empty() ? 'M' + right + ' ' : 'H' + right + 'V') + formatFixed(y(summary_.trials[position].cost), 2);
    }
    return element("svg", {{"viewBox", "0 0 100 100"}, {"preserveAspectRatio", "none"}},
                   element("path", {{"class", "best"}, {"d", path + "H100"}}));
  }

  std::string legend() const {
    const auto entry = [](const std::string& kind, const std::string& text) {
      return element("span", {}, element("i", {{"class", "key " + kind}}) + text);
    };
    std::string html;
    if (!convergence_.records.empty())
      html += entry("best", "best so far") + entry("trial", "trial");
    if (hasDefault())
      html += entry("default", "default, " + costText(*summary_.defaultCost));
    if (!std::ranges::all_of(summary_.trials, hasCost))
      html += entry("failure", "failed");
    if (stride_ > 1)
      html += element("span", {}, "One trial in " + std::to_string(stride_) + " is drawn.");
    return element("figcaption", {}, html);
  }

  const Summary& summary_;
  const Convergence& convergence_;
  std::vector<double> times_;
  PlotAxis elapsed_, cost_;
  std::size_t stride_;
};

} // namespace

std::vector<Convergence> convergenceOf(std::span<const Summary> summaries) {
  std::map<std::string, std::size_t> numbers;
  std::vector<Convergence> all;
  for (const Summary& summary : summaries) {
    auto& [records, techniques] = all.emplace_back();
    for (std::size_t position = 0; position < summary.trials.size(); ++position) {
      const Trial& trial = summary.trials[position];
      const std::size_t number = numbers.try_emplace(trial.technique, numbers.size()).first->second;
      TechniqueTally& technique = techniques[trial.technique];
      technique.colour = 'c' + std::to_string(number % colourCount);
      ++technique.trials;
      if (!hasCost(trial))
        continue;
      technique.best = std::min(trial.cost, technique.best.value_or(trial.cost));
      if (records.empty() || trial.cost < summary.trials[records.back()].cost) {
        technique.improvements += records.empty() ? 0 : 1;
        records.push_back(position);
      }
    }
  }
  return all;
}

std::string plotOf(const Summary& summary, const Convergence& convergence) {
  return Plot(summary, convergence).figure();
}

} // namespace mdh::tuner

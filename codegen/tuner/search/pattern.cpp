// Pattern search (Hooke and Jeeves 1961) around the best point: one parameter at a time, with steps that shrink when
// they fail and are repeated when they gain. A trial is too dear to poll every parameter in turn, so the next one is
// drawn by its weight, and less often the more it has failed.
#include "codegen/tuner/search/moves.h"
#include "codegen/tuner/search/technique.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mdh::tuner {
namespace {

constexpr double realGain = 0.02, largeGain = 0.1;
constexpr double promiseBonus = 4, unusualBonus = 2;
constexpr int triesOfAnOrder = 8;

class Pattern final : public Technique {
public:
  std::optional<Proposal> propose(Knowledge& knowledge) override {
    if (knowledge.ranking.empty())
      return std::nullopt;
    const Finding& best = knowledge.ranking.front();
    // A move that gained while another one became the best may add to that.
    while (!gains_.empty()) {
      const auto gain = gains_.extract(gains_.begin());
      if (std::optional<Point> point = moved(knowledge.space, best.point, {{gain.key(), moveTo(gain.mapped())}});
          knowledge.isNew(point))
        return proposal(std::move(*point), gain.key(), 0, best.cost);
    }
    for (std::set<std::string> spent;
         const Point::Coordinate* coordinate = drawCoordinate(best.point, knowledge.random, [&](const auto& each) {
           return spent.contains(each.name) ? 0 : weightOf(each, best.point);
         });) {
      if (std::optional<Proposal> found = poll(knowledge, best, *coordinate))
        return found;
      spent.insert(coordinate->name);
    }
    return std::nullopt;
  }

private:
  struct Record {
    std::int64_t step = 0; ///< With the direction to try first.
    double failures = 0;
    bool hasTriedPromise = false;
  };

  bool isPromising(const Point::Coordinate& coordinate) {
    return !coordinate.promising.empty() && std::ranges::count(coordinate.promising, coordinate.value) == 0 &&
           !records_[coordinate.name].hasTriedPromise;
  }

  double weightOf(const Point::Coordinate& coordinate, const Point& point) {
    // A parameter with many options needs more tries before it counts as settled.
    const double failures = records_[coordinate.name].failures / std::min(3.0, std::log2(coordinate.optionCount));
    return coordinate.weight * (coordinate.isCheap ? std::sqrt(efforts_[0] / efforts_[1]) : 1) *
           (point.configuration.contains(coordinate.name) ? unusualBonus : 1) *
           (isPromising(coordinate) ? promiseBonus : 1) / std::pow(1 + failures, 3);
  }

  std::optional<Proposal> poll(Knowledge& knowledge, const Finding& best, const Point::Coordinate& coordinate) {
    std::vector<std::pair<Move, std::int64_t>> moves;
    Record& record = records_[coordinate.name];
    if (isPromising(coordinate))
      moves.emplace_back(moveTo(coordinate.promising.front()), 0);
    record.hasTriedPromise |= !coordinate.promising.empty();
    if (coordinate.kind == Choice::Kind::Scale) {
      if (record.step == 0)
        record.step = std::max<std::int64_t>(1, std::llround(coordinate.optionCount / 5));
      for (std::int64_t step = record.step; step != 0; step /= 2)
        moves.insert(moves.end(), {{moveBy(step), step}, {moveBy(-step), -step}});
    } else {
      moves.insert(moves.end(), triesOfAnOrder, {moveAtRandom(knowledge.random), 0});
    }
    for (const auto& [move, step] : moves)
      if (std::optional<Point> point = moved(knowledge.space, best.point, {{coordinate.name, move}});
          knowledge.isNew(point))
        return proposal(std::move(*point), coordinate.name, step, best.cost);
    return std::nullopt;
  }

  Proposal proposal(Point point, const std::string& name, std::int64_t step, double before) {
    records_[name].failures += 1; // Until it is known to have gained, so that the next proposal takes another.
    return {std::move(point), "pattern", [=, this](const Finding& finding, double effort) {
              Record& record = records_[name];
              const double gain = -excessOf(finding.cost, before);
              const auto own = std::ranges::find(finding.point.coordinates, name, &Point::Coordinate::name);
              if (own == finding.point.coordinates.end())
                return;
              efforts_[own->isCheap] += (std::max(effort, 1e-3) - efforts_[own->isCheap]) / 4;
              if (step != 0)
                record.step = gain > 0 ? step : -step;
              if (gain <= 0)
                return;
              record.failures = gain < realGain ? record.failures / 2 : 0;
              if (gain >= realGain)
                gains_[name] = own->value;
              // Once the worst obstacle is gone, what made no difference may make one.
              for (auto& [other, each] : records_)
                each.failures *= gain < largeGain ? 0.9 : 0.5;
            }};
  }

  std::map<std::string, Record> records_;
  std::map<std::string, Value> gains_;
  std::array<double, 2> efforts_{1, 1}; ///< Of recent dear and cheap moves.
};

} // namespace

std::unique_ptr<Technique> makePattern() { return std::make_unique<Pattern>(); }

} // namespace mdh::tuner

// Simulated annealing in short rounds, since the number of trials is not known beforehand. Each round starts from one
// of the best points. A step may move several parameters, which gets out of the valleys where pattern search stops.
#include "codegen/tuner/search/moves.h"
#include "codegen/tuner/search/technique.h"

#include <cmath>

namespace mdh::tuner {
namespace {

constexpr double firstTemperature = 0.15, lastTemperature = 0.01, cooling = 0.85; ///< As shares of the cost.
constexpr double farBehind = 0.4;
constexpr std::size_t mostTries = 60;

class Annealing final : public Technique {
public:
  std::optional<Proposal> propose(Knowledge& knowledge) override {
    const std::vector<Finding>& ranking = knowledge.ranking;
    Random& random = knowledge.random;
    if (ranking.empty())
      return std::nullopt;
    if (!current_ || temperature_ < lastTemperature || excessOf(current_->cost, ranking.front().cost) > farBehind) {
      const Finding& drawn = ranking[std::min(random.below(ranking.size()), random.below(ranking.size()))];
      current_ = excessOf(drawn.cost, ranking.front().cost) > farBehind ? ranking.front() : drawn;
      temperature_ = firstTemperature;
    }
    for (std::size_t tries = 0; tries < mostTries; ++tries) {
      std::map<std::string, Move> moves;
      for (std::size_t count = 1 + random.below(2 + tries / 10) + random.below(2); count > 0; --count)
        if (const auto* coordinate = drawCoordinate(current_->point, random, &Point::Coordinate::weight))
          moves[coordinate->name] = moveAtRandom(random);
      if (std::optional<Point> point = moved(knowledge.space, current_->point, moves); knowledge.isNew(point))
        return Proposal{std::move(*point), "annealing",
                        [this, chance = random.fraction()](const Finding& finding, double) {
                          if (chance < std::exp(-excessOf(finding.cost, current_->cost) / temperature_))
                            current_ = finding;
                          temperature_ *= cooling;
                        }};
    }
    temperature_ = lastTemperature / 2;
    return std::nullopt;
  }

private:
  std::optional<Finding> current_;
  double temperature_ = firstTemperature;
};

} // namespace

std::unique_ptr<Technique> makeAnnealing() { return std::make_unique<Annealing>(); }

} // namespace mdh::tuner

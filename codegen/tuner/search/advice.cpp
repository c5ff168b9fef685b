// Takes the space's advice on all parameters at once, which reaches points that no single move would lead to. Where
// the advice names several values, each gets a point of its own.
#include "codegen/tuner/search/technique.h"

#include <deque>

namespace mdh::tuner {
namespace {

class Advice final : public Technique {
public:
  std::optional<Proposal> propose(Knowledge& knowledge) override {
    while (!departures_.empty()) {
      const Configuration departure = std::move(departures_.front());
      departures_.pop_front();
      bool isAdvised = false;
      std::optional<Point> point = knowledge.space.follow([&](const Choice& choice) {
        isAdvised |= !choice.promising.empty();
        return departure.contains(choice.name) || choice.promising.empty() ? valueFrom(departure, choice)
                                                                           : choice.promising.front();
      });
      if (!point || !isAdvised)
        continue;
      for (const Point::Coordinate& coordinate : point->coordinates)
        for (std::size_t other = 1; departure.empty() && other < coordinate.promising.size(); ++other)
          departures_.push_back({{coordinate.name, coordinate.promising[other]}});
      if (knowledge.isNew(point))
        return Proposal{std::move(*point), "advice"};
    }
    return std::nullopt;
  }

private:
  std::deque<Configuration> departures_{1}; ///< From the first advice.
};

} // namespace

std::unique_ptr<Technique> makeAdvice() { return std::make_unique<Advice>(); }

} // namespace mdh::tuner

// The interface between a search and its techniques.
#pragma once

#include "codegen/tuner/space.h"

#include <memory>
#include <set>

namespace mdh::tuner {

struct Finding {
  Point point;
  double cost = 0; ///< Infinite for a failure.
};

/// What all techniques of one search know.
struct Knowledge {
  const Space& space;
  Random random;
  std::set<Configuration> known = {}; ///< Tried, or under way.
  std::vector<Finding> ranking = {};  ///< The best few, the best first.

  bool isNew(const std::optional<Point>& point) const { return point && !known.contains(point->configuration); }
};

struct Proposal {
  Point point;
  std::string_view technique;
  /// Gets the point with its cost, and what it took to find that out. Other proposals may come in between.
  std::function<void(const Finding&, double effort)> learn = {};
};

class Technique {
public:
  virtual ~Technique() = default;
  /// A point that is not known yet. None if it has no idea for now.
  virtual std::optional<Proposal> propose(Knowledge& knowledge) = 0;
};

std::unique_ptr<Technique> makeExhaustive();
std::unique_ptr<Technique> makeRandom();
std::unique_ptr<Technique> makeAnnealing();
std::unique_ptr<Technique> makePattern();
std::unique_ptr<Technique> makeAdvice();
std::unique_ptr<Technique> makeBandit();

/// By what share `cost` is above `reference`. Costs may have any sign.
double excessOf(double cost, double reference);

} // namespace mdh::tuner

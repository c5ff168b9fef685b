// Picks the points to try. It never gives one twice, and ends only when none is left.
#pragma once

#include "codegen/tuner/search/technique.h"

#include <array>
#include <deque>

namespace mdh::tuner {

inline constexpr std::array<std::string_view, 5> techniqueNames{"bandit", "pattern", "annealing", "random",
                                                                "exhaustive"};

class Search {
public:
  /// `technique` is one of the names above. The `starts` come first, each as its nearest point.
  Search(const Space& space, std::string_view technique, std::uint64_t seed, std::vector<Configuration> starts);

  struct Candidate {
    Configuration configuration;
    std::string_view technique;
  };
  std::optional<Candidate> next();
  /// Also takes what an earlier run has found. A failure has an infinite cost. `effort` is in any unit.
  void tell(const Configuration& configuration, double cost, double effort = 1);

  const std::vector<Finding>& ranking() const { return knowledge_.ranking; }

private:
  std::optional<Proposal> propose();

  Knowledge knowledge_;
  std::deque<Configuration> starts_;
  std::vector<std::unique_ptr<Technique>> techniques_; ///< Each steps in when those before it have no idea.
  std::map<Configuration, Proposal> underWay_;
};

} // namespace mdh::tuner

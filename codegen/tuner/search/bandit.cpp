// A bandit over the other techniques, as in OpenTuner (Ansel et al. 2014): one that has lately found a new best gets
// more turns. Here the arms share out time and not trials, since a poor candidate can take a hundred times as long.
#include "codegen/tuner/search/technique.h"

#include <algorithm>
#include <array>

namespace mdh::tuner {
namespace {

constexpr double memory = 0.85;    ///< What is left of an arm's credit after each of its trials.
constexpr double creditWeight = 2; ///< An arm that always gains gets this much, beside its prior.

class Bandit final : public Technique {
public:
  std::optional<Proposal> propose(Knowledge& knowledge) override {
    std::vector<Arm*> order;
    for (Arm& arm : arms_)
      order.push_back(&arm);
    std::ranges::sort(order, {}, [](const Arm* arm) { return std::pair(arm->debt + 1 / arm->weight(), arm); });
    for (Arm* arm : order) {
      std::optional<Proposal> proposal = arm->technique->propose(knowledge);
      if (!proposal)
        continue;
      // An arm that had no idea for a while has no claim to all the turns since.
      for (Arm& other : arms_)
        other.debt = std::max(other.debt, arm->debt - 1 / other.weight());
      const double weight = arm->weight();
      arm->debt += 1 / weight;
      proposal->learn = [this, arm, weight, &knowledge, own = std::move(proposal->learn)](const Finding& finding,
                                                                                          double effort) {
        if (own)
          own(finding, effort);
        efforts_ += effort;
        ++trials_;
        arm->debt += ((efforts_ > 0 ? effort * trials_ / efforts_ : 1) - 1) / weight;
        const bool gains = !knowledge.ranking.empty() && excessOf(finding.cost, knowledge.ranking.front().cost) < -0.01;
        arm->credit = memory * arm->credit + (gains ? 1 - memory : 0);
      };
      return proposal;
    }
    return std::nullopt;
  }

private:
  struct Arm {
    std::unique_ptr<Technique> technique;
    double prior;
    double credit = 0;
    double debt = 0; ///< The effort of its trials, in average trials, each divided by the weight that it had then.

    double weight() const { return prior + creditWeight * credit; }
  };

  std::array<Arm, 5> arms_{
      {{makeAdvice(), 4}, {makePattern(), 1}, {makeAnnealing(), 0.4}, {makeRandom(), 0.05}, {makeExhaustive(), 0.005}}};
  double efforts_ = 0, trials_ = 0;
};

} // namespace

std::unique_ptr<Technique> makeBandit() { return std::make_unique<Bandit>(); }

} // namespace mdh::tuner
